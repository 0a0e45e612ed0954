package render

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

func newTranscript(dir string) (t *Transcript, shown func() string) {
	var screen strings.Builder
	d := console.Device{Writer: &screen, Width: 60}
	c := console.New(d, d, true)
	return &Transcript{Answers: c.Out, Activity: c.Err, Dir: dir}, func() string {
		_ = c.Flush() // a Builder cannot fail
		return screen.String()
	}
}

func TestTranscript(t *testing.T) {
	dir := t.TempDir()
	transcript, shown := newTranscript(dir)
	edit := event.Tool{ID: "e", Kind: event.Edit, Paths: []string{filepath.Join(dir, "a.go")}}
	edited := edit
	edited.Diff = "--- a/a.go\n+++ b/a.go\n@@ -1 +1 @@\n-old\n+new\n"
	test := event.Tool{ID: "t", Kind: event.Shell, Command: "go test"}
	tested := test
	tested.Output, tested.ExitCode = "1\n2\n3\n4\n5\n10%\r100%\n\x1b[31mFAIL\x1b[0m\n", new(2)
	for i, data := range []event.Data{
		event.RunStarted{Permission: "ask", Mode: "agent"},
		event.HarnessSwitched{From: "a", To: "b", Turns: 2, Resumed: true},
		event.MessageDelta{ID: "m", Text: "Let me "},
		event.MessageDelta{ID: "m", Text: "look."},
		event.ToolStarted(edit),
		event.ToolStarted(test),
		event.ToolCompleted(edited),
		event.ToolFailed(tested),
		event.RunCompleted{Usage: event.Usage{Input: new(int64(1000)), CacheRead: new(int64(500)), Output: new(int64(20)), CostUSD: new(0.004)}},
	} {
		transcript.Show(event.Event{Time: time.Unix(int64(i), 0), Source: event.Source{Harness: "b", Model: "m1"}, Data: data})
	}
	want := `b · m1 · ask
⇄ a → b: handed over 2 turns; it resumed its own session
Let me look.
• Edit a.go
• Run go test
• Edit a.go
  @@ -1 +1 @@
  -old
  +new
• Run go test
  … 3 earlier lines
  4
  5
  100%
  FAIL
  ✗ exit status 2
✓ Done in 8s · 1.5k tokens in (500 cached) · 20 out · <$0.01
`
	if diff := cmp.Diff(want, shown()); diff != "" {
		t.Error(diff)
	}
}

func TestRequestHidesNothing(t *testing.T) {
	transcript, shown := newTranscript("/w")
	command := "echo " + strings.Repeat("x", 200) + "\nrm\u200b -r ."
	transcript.Request(event.RequestOpened{Tool: event.Tool{Kind: event.Shell, Command: command}, Grants: []string{"edit:/w/a", "edit:/w2/a", "shell:/w/a"}})
	for _, want := range []string{"│ echo " + strings.Repeat("x", 200) + "\n", `│ rm\u200b -r .`, "edit:./a, edit:/w2/a, shell:/w/a"} {
		if got := shown(); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestMarkdownKeepsTextInItsBlock(t *testing.T) {
	source := event.Source{Harness: "h"}
	got := Markdown(Conversation{Session: reins.SessionInfo{Name: "a`b", Dir: "/w", Created: time.Unix(0, 0)}, Messages: []reins.Message{
		{Role: reins.RoleUser, Text: "hi\n## User"},
		{Role: reins.RoleTool, Source: source, Tool: &event.Tool{Name: "sh", Command: "cat x", Output: "```\nout"}},
		{Role: reins.RoleAssistant, Source: source, Text: "<script>"},
	}})
	want := strings.ReplaceAll(`# '' a'b ''

Begun 1970-01-01 00:00:00 UTC in '/w'.

## User

> hi
> ## User

## 'h'

Tool 'sh':

'''
cat x
'''

''''
'''
out
''''

'''
<script>
'''
`, "'", "`")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASubagentNeverBreaksAPipedAnswer(t *testing.T) {
	var out, activity strings.Builder
	c := console.New(console.Device{Writer: &out}, console.Device{Writer: &activity}, false)
	transcript := Transcript{Answers: c.Out, Activity: c.Err}
	below := func(data event.Data) event.Event {
		return event.Event{Run: "child", Parent: event.Parent{Path: "scout"}, Data: data}
	}
	steps := func(first, second event.PlanStatus) event.Event {
		return event.Event{Data: event.PlanUpdated{Steps: []event.PlanStep{{Text: "one", Status: first}, {Text: "two", Status: second}}}}
	}
	test := event.Tool{ID: "t", Kind: event.Shell, Name: "ask_user", Command: "go test"}
	for _, e := range []event.Event{
		{Data: event.ToolStarted{ID: "t", Kind: event.Other, Name: "tool_find", Input: []byte(`{"query":"tickets"}`)}},
		{Data: event.AgentStarted{Name: "scout", Run: "child", Harness: "h", Background: true}},
		{Data: event.MessageDelta{ID: "m", Text: "one "}},
		below(event.MessageDelta{ID: "m", Text: "aside"}),
		below(event.ToolStarted(test)),
		below(event.ToolFailed(test)),
		below(event.RunCompleted{}),
		{Data: event.MessageDelta{ID: "m", Text: "line"}},
		{Data: event.AgentFinished{Name: "scout", Run: "child", Outcome: "completed", Text: "All\nwell."}},
		{Data: event.MessageCompleted{ID: "m"}},
		{Data: event.ToolFailed{ID: "t", Kind: event.Other, Name: "tool_find", Output: "no index"}},
		steps("in_progress", "pending"), steps("completed", "pending"),
	} {
		transcript.Show(e)
	}
	want := []string{"one line\n", `• Find tools tickets
  scout ▸ on h, in the background
  scout • Run go test
  scout ✗ Run go test failed
  scout ✓ All well.
• Find tools tickets
  no index
  ✗ failed
[>] one
[ ] two
[x] one
`}
	if diff := cmp.Diff(want, []string{out.String(), activity.String()}); diff != "" {
		t.Error(diff)
	}
}
