package harness_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// plantedID is that of the first session that a bed plants.
const plantedID = "00000001-0000-4000-8000-000000000000"

// offline opens a runtime in which no harness is installed.
func offline(t testing.TB, opts reins.Options) *rig.Rig {
	bed := testbed.New(t)
	bed.Setenv("PATH=" + bed.Mkdir("empty"))
	opts.Drivers = drivers(append([]string{"cursor"}, readOffline...)...)
	return rig.Open(t, bed, opts)
}

// plant returns the file of a new session.
func plant(t testing.TB, r *rig.Rig, name string, turns int) (path string) {
	r.Bed.PlantSessions(name, 1, turns)
	for path := range contents(t, r.Bed.Home) {
		if strings.Contains(path, name) && filepath.Base(path) != ".project_root" {
			return path
		}
	}
	t.Fatal("nothing was planted")
	return ""
}

// lines returns a transcript that is written here with indents, and DIR for the workspace.
func lines(r *rig.Rig, text string) string {
	return strings.NewReplacer("\n\t\t", "\n", "DIR", fmt.Sprintf("%q", r.Bed.Dir), "$ID", plantedID).Replace(text) + "\n"
}

func TestAllHarnessesAreListedWithoutTheirPrograms(t *testing.T) {
	r := offline(t, reins.Options{Harnesses: map[string]reins.Harness{"twin": {Driver: "claude"}}})
	var want []string
	for _, name := range readOffline {
		r.Bed.PlantSessions(name, 1, 1)
		want = append(want, name+": question 1")
	}
	list := func(dir string) (got []string, _ error) {
		sessions, err := r.NativeSessions(r.Ctx, "", dir)
		for _, s := range sessions {
			got = append(got, s.Harness+": "+s.Title)
		}
		return slices.Sorted(slices.Values(got)), err
	}
	if got, err := list(r.Bed.Dir); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	if got, err := list(r.Bed.Home); err != nil || len(got) > 0 {
		t.Errorf("another folder has %q (%v)", got, err)
	}
	r.Bed.WriteFile(filepath.Join(r.Bed.Home, ".local/share/opencode/opencode.db"), strings.Repeat("not a database", 100))
	if got, err := list(r.Bed.Dir); len(got) != len(want)-1 || !strings.Contains(fmt.Sprint(err), "opencode: cannot read") {
		t.Errorf("with one harness broken, got %q and %v", got, err)
	}
}

func TestAFileCutAnywhereGivesTheStartOfItsHistory(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "pi"} {
		t.Run(name, func(t *testing.T) {
			r := offline(t, reins.Options{})
			path := plant(t, r, name, 3)
			text, whole := r.Bed.ReadFile(path), history(t, r, name, plantedID)
			if len(whole) != 9 {
				t.Fatalf("got %q", outline(whole))
			}
			first := strings.LastIndex(text, "question 1")
			for _, end := range regexp.MustCompile("\n").FindAllStringIndex(text[first:], -1)[1:] {
				for short, notices := range map[int]int{0: 0, 5: 1} {
					r.Bed.WriteFile(path, text[:first+end[1]-short])
					got := history(t, r, name, plantedID)
					told := len(got) - notices
					if _, noticed := got[len(got)-1].Data.(event.Notice); noticed != (notices == 1) || !cmp.Equal(got[:told], whole[:told]) {
						t.Errorf("cut at %d, got %.40q", first+end[1]-short, outline(got))
					}
				}
			}

			odd := strings.Repeat(`{"type":"novel"}`+"\n\x00\x00\n\n", 1000)
			r.Bed.WriteFile(path, "\ufeff"+strings.ReplaceAll(text+odd, "\n", "\r\n"))
			wantLines(t, outline(history(t, r, name, plantedID)),
				append(outline(whole), `notice: 1000 cut short or damaged, and 1000 of a kind that Reins does not know ("novel").`)...)
		})
	}
}

// keptHistories are transcripts as [lines] takes them.
var keptHistories = []struct {
	name, harness, text, title string
	want                       []string
}{
	{
		"what is said in the user's name", "claude",
		`{"type":"user","uuid":"1","cwd":DIR,"message":{"content":"<command-name>/model</command-name>"}}
		{"type":"user","uuid":"2","parentUuid":"1","message":{"content":"<local-command-stdout>Set</local-command-stdout>"}}
		{"type":"user","uuid":"3","parentUuid":"2","message":{"content":"<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>it</command-args>"}}
		{"type":"user","uuid":"4","parentUuid":"3","isMeta":true,"message":{"content":"the command's text"}}
		{"type":"assistant","uuid":"s","isSidechain":true,"message":{"content":"a subagent's"}}
		{"type":"assistant","uuid":"5","parentUuid":"4","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"sleep 9"}}]}}
		{"type":"user","uuid":"6","parentUuid":"5","message":{"content":[{"type":"text","text":"[Request interrupted by user]"}]}}
		{"type":"user","uuid":"7","parentUuid":"6","message":{"content":[{"type":"text","text":"<system-reminder>x</system-reminder>"},{"type":"text","text":"go on"}]}}
		{"type":"user","uuid":"8","parentUuid":"7","message":{"content":"<bash-input>pwd</bash-input>"}}
		{"type":"user","uuid":"9","parentUuid":"8","message":{"content":"<bash-stdout>/w</bash-stdout><bash-stderr></bash-stderr>"}}
		{"type":"system","subtype":"compact_boundary","uuid":"10","logicalParentUuid":"9"}
		{"type":"user","uuid":"11","parentUuid":"10","isCompactSummary":true,"message":{"content":"summary"}}
		{"type":"user","uuid":"7","parentUuid":"11","message":{"content":"go on"}}
		{"type":"custom-title","customTitle":"Named"}
		{"type":"ai-title","aiTitle":"Made up"}`, "Named",
		[]string{"> /fix it", "failed shell sleep 9: The session has no result for this call.", "> go on", "shell pwd: /w", "context.compacted"},
	},
	{
		"a legacy rollout", "codex",
		`{"type":"session_meta","payload":{"id":"$ID","cwd":DIR,"source":"cli"}}
		{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>"}]}}
		{"type":"event_msg","payload":{"type":"user_message","message":"one"}}
		{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make\"}","call_id":"a"}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"Chunk ID: 1\nWall time: 0 seconds\nProcess exited with code 2\nOutput:\nno rule\n"}}
		{"type":"response_item","payload":{"type":"function_call","name":"shell","arguments":"{\"command\":[\"bash\",\"-lc\",\"ls\"]}","call_id":"b"}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"b","output":"{\"output\":\"f\",\"metadata\":{\"exit_code\":0}}"}}
		{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"c","name":"apply_patch","input":"*** Begin Patch\n*** Add File: f\n+x\n*** End Patch\n"}}
		{"type":"event_msg","payload":{"type":"patch_apply_end","call_id":"c","success":true,"changes":{"/f":{"type":"add","content":"x\n"}}}}
		{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"c","output":"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."}}
		{"type":"response_item","payload":{"type":"custom_tool_call","call_id":"d","name":"apply_patch","input":"*** Begin Patch\n*** Add File: g\n+y\n*** End Patch\n"}}
		{"type":"response_item","payload":{"type":"custom_tool_call_output","call_id":"d","output":"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess."}}
		{"type":"event_msg","payload":{"type":"user_message","message":"taken back"}}
		{"type":"event_msg","payload":{"type":"agent_message","message":"also taken back"}}
		{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":1}}
		{"type":"event_msg","payload":{"type":"user_message","message":"two","images":["data:"]}}
		{"type":"compacted","payload":{"message":"summary"}}
		{"type":"event_msg","payload":{"type":"agent_message","message":"said"}}`, "one",
		[]string{"> one", "failed shell make (2): no rule", "shell ls: f", "edit f: +x", "edit g: +y", "> two\n[image]", "context.compacted", "said"},
	},
	{
		"a command that outlives its call", "codex",
		`{"type":"session_meta","payload":{"id":"$ID","cwd":DIR,"source":"cli","history_mode":"paginated"}}
		{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","id":"1","content":[{"type":"text","text":"one"}]}}}
		{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make\"}","call_id":"a"}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"Wall time: 10 seconds\nProcess running with session ID 1\nOutput:\nso far"}}
		{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"a","command":["sh","-c","make"],"aggregated_output":"all","exit_code":0}}}
		{"type":"response_item","payload":{"type":"function_call","name":"update_plan","arguments":"{}","call_id":"b"}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"b","output":"Plan updated"}}`, "one",
		[]string{"> one", "shell make: all", "other update_plan: Plan updated"},
	},
	{
		"a compaction, and a rewind to a copy", "gemini",
		`{"sessionId":"$ID"}
		{"id":"1","type":"user","content":[{"text":"see @f"},{"text":"all of f"}],"displayContent":[{"text":"see @f"}]}
		{"id":"2","type":"gemini","content":"seen"}
		{"id":"3","type":"user","content":[{"text":"taken back"}]}
		{"id":"4","type":"gemini","content":"also taken back"}
		{"id":"5","type":"user","content":[{"text":"<state_snapshot>"}]}
		{"id":"6","type":"gemini","content":[{"text":"Got it. Thanks for the additional context!"}]}
		{"id":"7","type":"user","content":[{"text":"taken back"}]}
		{"id":"8","type":"gemini","content":[{"text":"also taken back"}]}
		{"$patch":{"removeIds":["1","2","3","4"]}}
		{"$rewindTo":"7"}
		{"id":"9","type":"user","content":[{"text":"/tmp is full"},{"text":"<hook_context>x</hook_context>"}]}
		{"id":"10","type":"gemini","content":"so it is"}
		{"id":"11","type":"user","content":[{"text":"interrupted"}]}
		{"$patch":{"removeIds":["9","11"]}}
		{"$set":{"summary":"Named"}}`, "Named",
		[]string{"> see @f", "seen", "> /tmp is full", "so it is"},
	},
	{
		"a compaction that replaces all messages", "gemini",
		`{"sessionId":"$ID"}
		{"$set":{"messages":[{"id":"1","type":"user","content":"one"},{"id":"2","type":"gemini","content":"said"},{"id":"x","type":"user","content":"failed"}]}}
		{"$set":{"messages":[{"id":"1","type":"user","content":"one"},{"id":"2","type":"gemini","content":"said"}]}}
		{"$set":{"messages":[{"id":"3","type":"user","content":"summary"},{"id":"4","type":"gemini","content":"Got it. Thanks for the additional context!"},{"id":"5","type":"gemini","content":"said"}]}}
		{"id":"6","type":"user","content":"two"}`, "one",
		[]string{"> one", "said", "context.compacted", "> two"},
	},
}

func TestHistoryIsWhatWasKeptAndNoMore(t *testing.T) {
	for _, c := range keptHistories {
		t.Run(c.harness+"/"+c.name, func(t *testing.T) {
			r := offline(t, reins.Options{})
			r.Bed.WriteFile(plant(t, r, c.harness, 0), lines(r, c.text))
			if s := onlySession(t, r); s.Title != c.title {
				t.Errorf("got the title %q, want %q", s.Title, c.title)
			}
			wantLines(t, outline(history(t, r, c.harness, plantedID)), c.want...)
		})
	}
}

func TestGeminiReadsTheOldestFormat(t *testing.T) {
	r := offline(t, reins.Options{})
	path := plant(t, r, "gemini", 0)
	r.Bed.WriteFile(strings.TrimSuffix(path, "l"), lines(r, `{
		  "sessionId": "$ID",
		  "messages": [
		    {"id": "1", "type": "user", "content": "one"},
		    {"id": "2", "type": "gemini", "content": "said"},
		    {"id": "3", "type": "us`))
	wantLines(t, outline(history(t, r, "gemini", onlySession(t, r).ID)), "> one", "said", "notice: 1 cut short or damaged.")
}

func TestCodexFollowsRewindsAndForksAcrossFiles(t *testing.T) {
	r := offline(t, reins.Options{})
	write := func(name, base string, first int, prompts ...string) string {
		thread, _, _ := strings.Cut(name, "_")
		text := fmt.Appendf(nil, `{"ordinal":%d,"type":"session_meta","payload":{"id":%q,"cwd":DIR,"history_mode":"paginated",`+
			`"history_base":{"thread_id":%q,"end_ordinal_exclusive":%[1]d}}}`, first, thread, base)
		for i, prompt := range prompts {
			text = fmt.Appendf(text, "\n"+`{"ordinal":%d,"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":%q}}}`, first+1+i, prompt)
		}
		return r.Bed.WriteFile(filepath.Join(r.Bed.Home, ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-"+name+".jsonl"), lines(r, string(text)))
	}
	first := write("a", "", 0, "one", "taken back")
	write("a_b", "a", 2, "two", "after the fork")
	write("c", "b", 4, "in the fork")
	r.Bed.WriteFile(filepath.Join(r.Bed.Home, ".codex/session_index.jsonl"), `{"id":"a","thread_name":"Named"}`)

	sessions, err := r.NativeSessions(r.Ctx, "codex", r.Bed.Dir)
	titles := map[string]string{}
	for _, s := range sessions {
		titles[s.ID] = s.Title
	}
	if err != nil || !cmp.Equal(titles, map[string]string{"a": "Named", "c": "one"}) {
		t.Errorf("got %v and %v", sessions, err)
	}
	wantLines(t, outline(history(t, r, "codex", "a")), "> one", "> two", "> after the fork")
	wantLines(t, outline(history(t, r, "codex", "c")), "> one", "> two", "> in the fork")
	if err := os.Remove(first); err != nil {
		t.Fatal(err)
	}
	if got := outline(history(t, r, "codex", "c")); len(got) != 3 || !strings.Contains(got[2], "rollout a, which cannot be read") {
		t.Errorf("without the first file, got %q", got)
	}
}

func TestOpenCodeIsReadWhileItWorks(t *testing.T) {
	r := offline(t, reins.Options{})
	path := plant(t, r, "opencode", 2)
	whole := outline(history(t, r, "opencode", plantedID))
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, step := range []struct {
		change string
		want   []string
	}{
		{`UPDATE message SET data = json_remove(data, '$.time.completed') WHERE id = (SELECT max(id) FROM message)`, whole[:5]},
		{`UPDATE part SET data = json_set(data, '$.state.status', 'running') WHERE message_id = (SELECT max(id) FROM message)`, whole[:4]},
		{`UPDATE session SET revert = json_object('messageID', (SELECT id FROM message ORDER BY id LIMIT 1 OFFSET 2))`, whole[:3]},
		{
			`UPDATE part SET data = '{"cut' WHERE id = (SELECT min(id) FROM part)`,
			append(whole[1:3:3], "notice: they are damaged, or of a kind that Reins does not know."),
		},
	} {
		if _, err := db.ExecContext(t.Context(), step.change); err != nil {
			t.Fatal(err)
		}
		wantLines(t, outline(history(t, r, "opencode", onlySession(t, r).ID)), step.want...)
	}

	// What a crash leaves: a log that no process has open.
	crashed := offline(t, reins.Options{})
	for _, suffix := range []string{"", "-wal", "-shm"} {
		crashed.Bed.WriteFile(strings.Replace(path, r.Bed.Home, crashed.Bed.Home, 1)+suffix, r.Bed.ReadFile(path+suffix))
	}
	crashed.Bed.Dir = r.Bed.Dir
	before := contents(t, crashed.Bed.Home)
	if got := outline(history(t, crashed, "opencode", plantedID)); len(got) != 3 || !cmp.Equal(before, contents(t, crashed.Bed.Home)) {
		t.Errorf("after a crash, got %.40q, or changed the files", got)
	}
}

func TestNativeCommandHasPlacesButNoSecrets(t *testing.T) {
	other := t.TempDir() + "/it's mine"
	r := offline(t, reins.Options{Harnesses: map[string]reins.Harness{"work": {Driver: "claude", Env: map[string]string{
		"CLAUDE_CONFIG_DIR": other, "ANTHROPIC_API_KEY": "secret", "ANTHROPIC_CUSTOM_HEADERS": "secret", "MY_DB": "pg://me:secret@db",
	}}}})
	path := plant(t, r, "claude", 1)
	r.Bed.WriteFile(strings.Replace(path, filepath.Join(r.Bed.Home, ".claude"), other, 1), r.Bed.ReadFile(path))
	command, err := r.NativeCommand(r.Ctx, "work", r.Bed.Dir, plantedID)
	if want := fmt.Sprintf(`cd %s && CLAUDE_CONFIG_DIR="%s" claude --resume %s`, r.Bed.Dir, other, plantedID); err != nil || command.String() != want {
		t.Errorf("got %s and %v, want %s", command, err, want)
	}
	for _, name := range readOffline {
		if _, err := r.NativeCommand(r.Ctx, name, r.Bed.Dir, "gone"); !errors.Is(err, reins.ErrInvalid) {
			t.Errorf("%s: a session that is gone gave %v", name, err)
		}
	}
	_, err = r.NativeCommand(r.Ctx, "cursor", r.Bed.Dir, "any")
	if e, ok := errors.AsType[*reins.Error](err); !ok || e.Code != event.CodeUnsupported {
		t.Errorf("a harness with no command gave %v", err)
	}
}
