//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func needReal(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		drivers := builtIn()
		testbed.Real(t, drivers[slices.IndexFunc(drivers, func(d driver.Driver) bool { return d.Describe().Name == name })])
	}
}

// hideAllBut takes the other real harnesses off PATH, since a listing starts some of them.
func (u *user) hideAllBut(programs ...string) {
	u.Setenv("PATH=" + strings.Join(slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return strings.Contains(dir, "node_modules") && !slices.ContainsFunc(programs, func(name string) bool { return u.Exists(filepath.Join(dir, name)) })
	}), ":"))
}

// printed runs a command with --format json, which must succeed, and decodes its output.
func printed[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	must(u.t, json.Unmarshal([]byte(u.start(append(args, "--format", "json")...).exits(0).stdout), &value))
	return value
}

type importOutcome struct {
	ID      string
	Runs    int
	Notices []string
}

// heard requires that the model's last request holds each text once.
func heard(t *testing.T, model *reinstest.Server, texts ...string) {
	t.Helper()
	requests := model.Requests()
	last := requests[len(requests)-1]
	for _, text := range texts {
		if n := last.Count(text); n != 1 {
			t.Errorf("the last request holds %q %d times, want once:\n%+v", text, n, last.Messages)
		}
	}
}

// A conversation goes from a CLI to another harness, back to the first through
// Reins, on in that CLI again, and once more to the other.
func TestASessionOfARealCLIIsContinuedInAnother(t *testing.T) {
	t.Parallel()
	for from, to := range map[string]string{"claude": "codex", "codex": "pi", "pi": "claude", "gemini": "codex", "opencode": "pi"} {
		t.Run(from, func(t *testing.T) {
			needReal(t, from, to)
			t.Parallel()
			u, model := withModel(t)
			u.hideAllBut(from, to)
			cli := u.CLI(from, model.URL)
			model.Script(reinstest.Run("printf 'the-%s' output"), reinstest.Say("the-first-answer"))
			cli.Ask("the-first-prompt")
			listed := printed[[]reins.Importable](u, "import")
			if len(listed) != 1 || listed[0].Harness != from || listed[0].Session != "" {
				t.Fatalf("got the list %+v, want one session of %s that is not in yet", listed, from)
			}

			model.Script(reinstest.Say("the-second-answer"))
			u.start("continue", to, "--session", session, "the-second-prompt").exits(0)
			heard(t, model, "the-first-prompt", "printf 'the-%s' output", "the-output", "the-first-answer", "the-second-prompt")
			if from == "gemini" || from == "opencode" { // which are slow to start
				return
			}

			model.Script(reinstest.Say("the-third-answer"))
			resumed := only[event.HarnessSwitched](u.complete("--harness", from, "the-third-prompt")).Resumed
			heard(t, model, "the-first-prompt", "the-second-answer", "the-third-prompt")
			if from == "codex" { // which resumes no thread on another provider, and gets a handover
				return
			} else if !resumed {
				t.Error("the native session was not resumed")
			}

			model.Script(reinstest.Say("the-fourth-answer"))
			cli.Ask("the-fourth-prompt", printed[reins.NativeCommand](u, "sessions", "native", session).Args[1:]...)
			heard(t, model, "the-first-answer", "the-third-answer")

			model.Script(reinstest.Say("the-fifth-answer"))
			u.start("continue", to, "the-fifth-prompt").exits(0)
			heard(t, model, "the-first-prompt", "the-second-prompt", "the-third-prompt", "the-fourth-prompt", "the-fourth-answer")
			if again := printed[importOutcome](u, "import", listed[0].ID); again.Runs != 0 || len(all[event.MessageUser](u.log())) != 5 {
				t.Errorf("importing again gave %+v, want five turns in all\n%s", again, u.log())
			}
		})
	}
}

// nativeFile returns the one transcript that Claude Code has in the bed.
func (u *user) nativeFile() string {
	files, err := filepath.Glob(filepath.Join(u.Home, ".claude/projects/*/*.jsonl"))
	if err != nil || len(files) != 1 {
		u.t.Fatalf("got the transcripts %q (%v), want one", files, err)
	}
	return files[0]
}

func TestImportOnlyReadsAndSkipsWhatItCannot(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	u.hideAllBut()
	id := u.PlantSessions("claude", 1, 3)[0]
	u.WriteFile(u.nativeFile(), u.ReadFile(u.nativeFile())+`{"type":"user","mess`)
	before := testbed.Snapshot(t, u.Home)

	o := u.start("import", id[:8]).exits(0)
	mentions(t, o.stderr, "Skipped 1", "Imported 3 turns")
	mentions(t, u.start("import").exits(0).stdout, id, strings.TrimSpace(o.stdout))
	mentions(t, u.start("import", "claude:"+id).exits(0).stderr, "has all of")
	mentions(t, u.start("continue", "load").exits(0).stdout, "<reins-history>", "Carry on")
	if diff := cmp.Diff(before, testbed.Snapshot(t, u.Home)); diff != "" {
		t.Errorf("the home has changed:\n%s", diff)
	}

	for want, args := range map[string][]string{
		`no session "nothing"`: {"import", "nothing"},
		"no such file":         {"import", "absent.json"},
		"HARNESS is missing":   {"continue"},
		`"fix it"`:             {"continue", "fix it"},
		"that pi keeps":        {"continue", "load", "--from", "pi", "hi"},
	} {
		mentions(t, u.start(args...).exits(2).stderr, want)
	}
}

func TestAKilledImportIsCompletedByTheNext(t *testing.T) {
	t.Parallel()
	const turns = 1200
	u := withLoadagent(t)
	id := u.PlantSessions("claude", 1, turns)[0]
	u.start("sessions").exits(0)
	c := u.start("import", id, "--name", session)
	testbed.Await(t, "the first commit", func() bool {
		info, err := os.Stat(filepath.Join(u.ReinsHome, "reins.db")) // which grows once the WAL is full
		return err == nil && info.Size() > 1<<20
	})
	_ = c.Process.Kill() // it may just have ended
	c.wait()

	u.start("import", id).exits(0)
	log := u.log()
	if prompts, ends := len(all[event.MessageUser](log)), len(all[event.RunCompleted](log)); prompts != turns || ends != turns {
		t.Errorf("got %d prompts and %d ends, want %d of each", prompts, ends, turns)
	}
}

func TestAnExportImportsWholeOnAnotherMachine(t *testing.T) {
	needReal(t, "codex")
	t.Parallel()
	here, model := withModel(t)
	long := strings.Repeat("long ", 60_000)
	model.Script(
		reinstest.Delegate(reinstest.Task{Prompt: "the-task", Harness: "codex"}, reinstest.Say("the-report")),
		reinstest.Think("a thought", long),
	)
	here.complete("--harness", "codex", "--permission", "no-shell", "--attach", here.WriteFile("notes.txt", "the-notes"), "the-question")
	export := func(u *user) string {
		return u.start("sessions", "export", session, "--format", "json").exits(0).stdout
	}
	first := export(here)
	if own := printed[importOutcome](here, "import", here.WriteFile("own.json", first)); own.Runs != 0 {
		t.Errorf("importing it where it was made gave %+v", own)
	}

	there := withLoadagent(t)
	there.start("import", there.WriteFile("fix.json", first)).exits(0)
	// What names a thing, or is a right, belongs to its machine.
	local := regexp.MustCompile(`"(id|run|session|call|parent\w*|dir|created|updated|permission|model)":"[^"]*"|"(last_)?seq":\d+|blob_\w+|,`)
	if diff := cmp.Diff(local.ReplaceAllString(first, ""), local.ReplaceAllString(export(there), "")); diff != "" {
		t.Errorf("the copy exports differently:\n%.3000s", diff)
	}
	mentions(t, there.start("sessions", "show", session).exits(0).String(), "long long")

	model.Script(reinstest.Say("the-last-answer"))
	here.complete("the-last-question")
	if again := there.pipe(strings.NewReader(export(here)), "import", "-").exits(0); !strings.Contains(again.stderr, "Added 1 new turn") {
		t.Errorf("importing the longer export gave\n%s", again)
	}
	told := there.complete("--harness", "load", "what now?").streamed()
	mentions(t, told, "the-question", "the-last-answer")
	path := regexp.MustCompile(`Read it at (\S+notes.txt)`).FindStringSubmatch(told)
	if path == nil || there.ReadFile(path[1]) != "the-notes" {
		t.Errorf("the attachment did not arrive: %q", path)
	}
}
