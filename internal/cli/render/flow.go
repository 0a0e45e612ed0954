package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// showFlow reports whether it has seen to one of a flow's own events. Every line
// begins with its step, so that steps that run together can be told apart.
func (t *Transcript) showFlow(e event.Event) bool {
	switch d := e.Data.(type) {
	case event.RunStarted:
		t.started, t.block = e.Time, block{}
		t.heading = " · " + d.Permission
	case event.FlowStarted:
		if t.Replay {
			t.Activity.Gap()
		}
		if d.Node != "" {
			t.heading += " · on " + console.OneLine(d.Node)
		}
		if d.Resumed {
			t.heading += " · resumed"
		}
		t.Activity.Line(console.Cyan(console.OneLine(d.Name)), console.Dim(" · "+e.Session+t.heading))
	case event.MessageUser: // which only names the flow
	case event.StepStarted:
		t.stepStarted(e, d)
	case event.StepFinished:
		t.stepFinished(e, d)
	case event.AgentFinished: // the end of its step follows
		delete(t.agents, d.Run)
	default:
		return false
	}
	return true
}

// stepOf turns the path of a flow's agent, or of a subagent of that, into its step's.
func (t *Transcript) stepOf(agent string) string {
	if _, isStep := t.begun[agent]; isStep && strings.Contains(agent, "/") {
		return agent
	}
	top, _, _ := strings.Cut(agent, "/")
	return cmp.Or(t.playing[top], top) + agent[len(top):]
}

func (t *Transcript) stepStarted(e event.Event, d event.StepStarted) {
	if t.begun[d.Path] = e.Time; d.Agent != "" {
		t.playing[d.Agent] = d.Path
	}
	if d.Attempt > 1 && d.Kind != event.StepApproval {
		t.step(d.Path, console.Yellow("↻ "), fmt.Sprint("attempt ", d.Attempt))
	}
	switch {
	case d.Command != nil:
		t.step(d.Path, console.Cyan("$ "), Command(d.Command))
	case d.Label != "":
		t.step(d.Path, console.Cyan("▸ "), d.Label)
	}
}

func (t *Transcript) stepFinished(e event.Event, d event.StepFinished) {
	took := Took(e.Time.Sub(t.begun[d.Path]))
	switch {
	case d.Outcome == event.OutcomeSkipped:
		t.step(d.Path, console.Dim("- "), "skipped")
	case d.Outcome == event.OutcomeFailed:
		if d.Kind == event.StepCommand && d.Text != "" {
			t.enter(block{kind: toolCall, agent: d.Path})
			for _, line := range tail(d.Text) {
				t.Activity.Line(stepLabel(d.Path), console.Dim("│ "), line)
			}
		}
		t.enter(block{kind: toolCall, agent: d.Path})
		t.Activity.Line(stepLabel(d.Path), console.Red("✗ "), console.Plain(console.OneLine(d.Error)))
	case d.Kind == event.StepApproval: // its answer has been shown
	case d.Attempt > 0 && d.Kind == event.StepTurn:
		t.step(d.Path, console.Green("✓ "), took+" · "+cmp.Or(string(d.Output), d.Text, "done"))
	case d.Attempt > 0 || d.Label == "":
		t.step(d.Path, console.Green("✓ "), took)
	}
}

func stepLabel(path string) console.Span { return console.Cyan("  " + console.OneLine(path) + " ") }

func (t *Transcript) step(path string, mark console.Span, text string) {
	t.enter(block{kind: toolCall, agent: path})
	label := stepLabel(path)
	room := max(t.Activity.Width()-console.Width(label.Text+mark.Text), narrowest)
	t.Activity.Line(label, mark, console.Dim(console.Clip(console.OneLine(text), room)))
}

// stepRequest titles a question or a plan in a flow, where a plan may be an approval step's.
func (t *Transcript) stepRequest(r event.RequestOpened, title string) string {
	if r.Kind == event.Plan {
		title = "Approval"
	}
	return title + " for step " + console.OneLine(t.stepOf(r.Agent))
}

// Command words a program and its arguments as a shell would take them.
func Command(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = console.Quote(arg)
	}
	return strings.Join(words, " ")
}
