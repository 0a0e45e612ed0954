package render

import (
	"cmp"
	"path"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// label begins each line of a subagent's with its path, indented by its depth.
func (t *Transcript) label(agent string) console.Span {
	switch {
	case agent == "":
		return console.Plain("")
	case t.Flow:
		return console.Cyan("  " + console.OneLine(t.stepOf(agent)) + " ")
	}
	return console.Cyan(strings.Repeat("  ", strings.Count(agent, "/")+1) + console.OneLine(agent) + " ")
}

// showChild gives a line to each thing that a subagent does, and none to what it says.
func (t *Transcript) showChild(e event.Event) {
	agent := e.Parent.Path
	switch d := e.Data.(type) {
	case event.ToolStarted:
		t.start(agent, event.Tool(d))
	case event.ToolCompleted:
		delete(t.calls, block{toolCall, agent, d.ID})
	case event.ToolFailed:
		if c := t.call(agent, event.Tool(d)); !c.denied {
			t.aside(agent, console.Red("✗ "), strings.TrimSpace(c.verb+" "+c.object)+" failed")
		}
		delete(t.calls, block{toolCall, agent, d.ID})
	case event.PlanUpdated:
		for _, step := range d.Steps {
			if step.Status == "in_progress" {
				t.aside(agent, console.Bold("[>] "), step.Text)
			}
		}
	case event.AgentStarted:
		t.agentStarted(e, d)
	case event.AgentFinished:
		t.agentFinished(e, d)
	case event.ArtifactCreated:
		t.artifact(agent, d.File)
	case event.Progress:
		t.aside(agent, console.Dim("… "), d.Text)
	case event.Notice: // which may be about its permissions, and so is never cut
		t.enter(block{kind: toolCall, agent: agent})
		t.Activity.Line(t.label(agent), console.Yellow("! "), console.Dim(console.OneLine(d.Text)))
	}
}

func (t *Transcript) aside(agent string, mark console.Span, text string) {
	t.enter(block{kind: toolCall, agent: agent})
	label := t.label(agent)
	room := max(t.Activity.Width()-len(label.Text)-len(mark.Text), narrowest)
	t.Activity.Line(label, mark, console.Dim(console.Clip(console.OneLine(text), room)))
}

func (t *Transcript) agentStarted(e event.Event, d event.AgentStarted) {
	t.agents[d.Run] = true
	text := "on " + d.Harness
	if d.Background {
		text += ", in the background"
	}
	t.aside(path.Join(e.Parent.Path, d.Name), console.Cyan("▸ "), text)
}

func (t *Transcript) agentFinished(e event.Event, d event.AgentFinished) {
	delete(t.agents, d.Run)
	switch agent := path.Join(e.Parent.Path, d.Name); d.Outcome {
	case event.OutcomeCompleted:
		t.aside(agent, console.Green("✓ "), cmp.Or(d.Text, "done"))
	case event.OutcomeCancelled:
		t.aside(agent, console.Yellow("■ "), "cancelled")
	default:
		t.aside(agent, console.Red("✗ "), d.Text)
	}
}
