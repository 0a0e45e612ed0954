//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

const shipFlow = `
inputs:
  task: {type: string}
steps:
  plan:
    harness: claude
    prompt: "Plan this: ${{ inputs.task }}"
  work:
    needs: [plan]
    loop: {until: steps.review.output.approved, max: 3}
    steps:
      implement:
        harness: codex
        prompt: "Follow the plan: ${{ steps.plan.text }} The review said: ${{ round > 1 ? previous.review.output.feedback : 'nothing yet' }}"
      test:
        needs: [implement]
        command: [grep, "42", answer.txt]
      review:
        needs: [test]
        harness: gemini
        prompt: "Review this: ${{ steps.test.text }}"
        schema:
          type: object
          required: [approved, feedback]
          properties: {approved: {type: boolean}, feedback: {type: string}}
  signoff:
    needs: [work]
    approval: "Ship it? The review says: ${{ steps.work.steps.review.output.feedback }}"
`

func TestFlowTakesThreeRealHarnessesACommandAndAPerson(t *testing.T) {
	verdict := func(approved bool, feedback string) reinstest.Step {
		return reinstest.Answer(map[string]any{"approved": approved, "feedback": feedback})
	}
	scripts := map[string][]reinstest.Step{
		"claude": {reinstest.Say("Put the number in answer.txt.")},
		"codex": {
			reinstest.Write("answer.txt", "42\n"), reinstest.Say("Written."),
			reinstest.Edit("answer.txt", "42", "42 exactly"), reinstest.Say("Reworded."),
		},
		"gemini": {verdict(false, "Say how exact it is."), verdict(true, "Good now.")},
	}
	u, models := newUser(t), map[string]*reinstest.Server{}
	var config strings.Builder
	for _, d := range builtIn() {
		about := d.Describe()
		if scripts[about.Name] == nil {
			continue
		}
		testbed.Real(t, d)
		model := reinstest.NewServer()
		t.Cleanup(model.Close)
		model.Script(scripts[about.Name]...)
		models[about.Name] = model
		fmt.Fprintf(&config, "[harness.%s]\nendpoint = { url = %q }\nmodel = %q\n", about.Name, model.URL, about.ScriptedModel)
	}
	t.Parallel()
	u.configure(config.String())
	u.WriteFile(".reins/flows/ship.yaml", shipFlow)

	c := u.start("flow", "run", "ship", "--input", "task=find the answer", "--trust", "--allow", "edit", "--format", "json")
	request := await[event.RequestOpened](c)
	var first event.Event
	line, _, _ := strings.Cut(c.shown.String(), "\n")
	must(t, first.UnmarshalJSON([]byte(line)))
	id := first.Session
	mentions(t, u.start("answer", id).exits(0).stdout, "Ship it? The review says: Good now.")
	mentions(t, u.start("flow", "show", id).exits(0).stdout, "waiting", "claude", "codex", "gemini", request.ID)
	u.start("answer", id, "accept").exits(0)
	o := c.exits(0)
	u.AwaitNoProcesses()

	// One tree tells who did what, and a step keeps its session from round to round.
	var turns, sessions []string
	for line := range strings.Lines(o.stdout) {
		var e event.Event
		must(t, e.UnmarshalJSON([]byte(line)))
		if done, ok := e.Data.(event.RunCompleted); ok && e.Parent.Session == id {
			turns, sessions = append(turns, e.Source.Harness+": "+outputOrText(done)), append(sessions, e.Session)
		}
	}
	if diff := cmp.Diff([]string{
		"claude: Put the number in answer.txt.",
		"codex: Written.", `gemini: {"approved":false,"feedback":"Say how exact it is."}`,
		"codex: Reworded.", `gemini: {"approved":true,"feedback":"Good now."}`,
	}, turns); diff != "" {
		t.Fatalf("the turns differ:\n%s\n%s", diff, o)
	}
	if slices.Sort(sessions); len(slices.Compact(sessions)) != 3 {
		t.Errorf("got the sessions %q, want one for each step", sessions)
	}
	mentions(t, models["claude"].Requests()[0].Prompt, "find the answer")
	mentions(t, models["codex"].Requests()[2].Prompt, "Put the number in answer.txt.", "Say how exact it is.")
	mentions(t, models["gemini"].Requests()[1].Prompt, "42 exactly")

	mentions(t, u.start("diff", id).exits(0).stdout, "+42 exactly")
	mentions(t, u.start("usage", "--session", id, "--by", "harness").exits(0).stdout, "claude", "codex", "gemini")
}

func outputOrText(result event.RunCompleted) string {
	if result.Output != nil {
		return string(result.Output)
	}
	return result.Text
}
