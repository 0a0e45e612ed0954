package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestHistoryFollowsTheBranchThatWasKept(t *testing.T) {
	const id = "942044bd-2ad2-4b70-8097-a7d9fb8b4916"
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.Home, ".claude/projects/-my-work", id+".jsonl"), strings.Join([]string{
		`{"type":"user","uuid":"1","cwd":"/my/work","message":{"content":"first"}}`,
		`{"type":"assistant","uuid":"2","parentUuid":"1","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"ls"}}]}}`,
		`{"type":"user","uuid":"3","parentUuid":"2","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"off the trunk"}]}}`,
		`{"type":"user","uuid":"4","parentUuid":"2","message":{"content":"taken back"}}`,
		`{"type":"assistant","uuid":"5","parentUuid":"4","message":{"content":"also taken back"}}`,
		`{"type":"system","uuid":"6","logicalParentUuid":"2"}`,
		`{"type":"user","uuid":"7","parentUuid":"6","isCompactSummary":true,"message":{"content":"summary"}}`,
		`{"type":"user","uuid":"8","parentUu`,
		`{"type":"assistant","uuid":"9","parentUuid":"8","message":{"content":"last"}}`,
	}, "\n"))
	in := func(dir string) *conn { return &conn{cfg: driver.Config{Dir: dir, Harness: bed.Harness("claude")}} }

	var got []string
	err := in("/my/work").History(t.Context(), id, func(e event.Event) {
		switch data := e.Data.(type) {
		case event.MessageUser:
			got = append(got, "> "+data.Text)
		case event.MessageCompleted:
			got = append(got, data.Text)
		case event.ToolCompleted:
			got = append(got, data.Command+": "+data.Output)
		default:
			got = append(got, data.Type())
		}
	})
	if want := []string{"> first", "ls: off the trunk", "last", "notice"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	for dir, want := range map[string]int{"/my/work": 1, "/my-work": 0} {
		if sessions, err := in(dir).Sessions(t.Context()); err != nil || len(sessions) != want {
			t.Errorf("%s has the sessions %v (%v), want %d", dir, sessions, err, want)
		}
	}
}

// Claude Code writes its transcript a moment late, so a crash may or may not cost it the turn.
func TestTurnThatEndsInACrashIsHeldOnce(t *testing.T) {
	for _, saved := range []bool{true, false} {
		t.Run(fmt.Sprint("saved=", saved), func(t *testing.T) {
			s := newSite(t, reins.Options{})
			session := s.begin(reins.Settings{Permission: reins.Auto})
			s.Ask(session, "question-0")
			session = s.Restart(session)
			paths, _ := filepath.Glob(filepath.Join(s.Bed.Home, ".claude/projects/*/*.jsonl"))
			before := s.Bed.ReadFile(paths[0])

			crash := fmt.Sprintf("until grep -q 'crashing.question.*uuid' %s; do sleep 0.1; done; sleep 0.3; kill -9 $PPID", paths[0])
			s.Model.Script(reinstest.Run(crash))
			s.wantFailure(s.Do(session, reins.Prompt{Text: "crashing-question"}), event.CodeCrashed, "")
			if !saved {
				if err := os.WriteFile(paths[0], []byte(before), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			s.Ask(session, "question-2")
			requests := s.Model.Requests()
			for _, prompt := range []string{"question-0", "crashing-question"} {
				if n := requests[len(requests)-1].Count(prompt); n != 1 {
					t.Errorf("the model got %s %d times, want once", prompt, n)
				}
			}
		})
	}
}
