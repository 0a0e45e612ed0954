// Package render shows a session's events to a person.
package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// A Transcript shows events as they come.
type Transcript struct {
	// Answers gets the model's messages, and Activity all else.
	Answers, Activity *console.Stream
	// Dir is the workspace, from which paths are given.
	Dir string
	// Replay also shows the prompts and the failures, which a live run leaves
	// to the person who typed them and to its caller.
	Replay bool
	// Scripted leaves out tokens and cost, which a scripted model makes up.
	Scripted bool
	// Session is how a suggested command names the session.
	Session string
	// Flow is set for the session of a flow, whose subagents are its steps.
	Flow bool
	// Terse heads a run with its harness and settings only if they have changed.
	Terse bool
	// Layout, if set, makes lines of a prompt, a notice or a plan's Markdown.
	Layout func(text string, markdown bool, columns int) [][]console.Span

	started time.Time
	heading string
	// block is the message, thought or call that the last output belongs to.
	block block
	// speaking is the message that Answers had last.
	speaking string
	calls    map[block]*call
	// requests are those that are open, by id.
	requests map[string]*request
	// agents has the runs of the subagents that are working.
	agents map[string]bool
	steps  []event.PlanStep
	// begun has when each of a flow's steps began its attempt, by path.
	begun map[string]time.Time
	// playing has the path of the step that each of a flow's agents is doing.
	playing map[string]string
}

type block struct {
	kind blockKind
	// agent is the path of the subagent whose block it is, if any.
	agent, id string
}

type blockKind int

const (
	remark blockKind = iota
	message
	thought
	toolCall
	asking
)

func (t *Transcript) init() {
	if t.calls == nil {
		t.calls, t.requests, t.agents = map[block]*call{}, map[string]*request{}, map[string]bool{}
		t.begun, t.playing = map[string]time.Time{}, map[string]string{}
	}
}

// Show renders one event of a run's tree.
func (t *Transcript) Show(e event.Event) {
	if t.init(); t.agents[e.Run] {
		t.showChild(e)
		return
	}
	if t.Flow && t.showFlow(e) {
		return
	}
	switch d := e.Data.(type) {
	case event.RunStarted:
		t.started, t.block, t.calls, t.steps = e.Time, block{}, nil, nil
		t.head(e.Source.Harness, " · "+setting(e.Source, d))
	case event.MessageUser:
		t.prompt(d)
	case event.MessageDelta:
		// What a subagent does in mid-message must add no line break to a piped answer.
		if t.enter(block{kind: message, id: d.ID}); t.speaking != d.ID {
			t.speaking = d.ID
			t.Answers.EndLine()
		}
		_ = t.Answers.Data(d.Text) // the console keeps the error
	case event.MessageCompleted:
		if t.speaking == d.ID {
			t.Answers.EndLine()
		}
	case event.ThoughtDelta:
		t.enter(block{kind: thought, id: d.ID})
		t.Activity.Print(console.Dim(d.Text))
	case event.ToolStarted:
		t.start("", event.Tool(d))
	case event.ToolCompleted:
		t.finish(event.Tool(d), false)
	case event.ToolFailed:
		t.finish(event.Tool(d), true)
	case event.RequestOpened:
		t.requests[d.ID] = &request{RequestOpened: d}
	case event.RequestResolved:
		t.verdict(d)
	case event.PlanUpdated:
		t.plan(d)
	case event.AgentStarted:
		t.agentStarted(e, d)
	case event.AgentFinished:
		t.agentFinished(e, d)
	case event.ArtifactCreated:
		t.artifact("", d.File)
	case event.FilesChanged:
		t.remark(console.Cyan("± "), console.Dim("Changed "+sumOf(d.Files)))
	case event.FilesRestored:
		t.remark(console.Cyan("↶ "), console.Dim(restored(d)))
	case event.HarnessSwitched:
		t.remark(console.Cyan("⇄ "), console.Plain(switched(d)))
	case event.ContextCompacted:
		t.remark(console.Dim(compacted(d)))
	case event.Progress:
		t.remark(console.Dim("… " + console.OneLine(d.Text)))
	case event.Notice:
		t.hang(console.Yellow("! "), console.Dim, d.Text)
	case event.RunCompleted:
		t.close(e, console.Green("✓ "), "Done in", d.Usage)
	case event.RunCancelled:
		t.close(e, console.Yellow("■ "), "Cancelled after", d.Usage)
	case event.RunFailed:
		if t.close(e, console.Red("✗ "), "Failed after", d.Usage); t.Replay {
			t.hang(console.Plain("  "), console.Plain, d.Message)
		}
	}
}

func (t *Transcript) head(harness, setting string) {
	if t.Replay {
		t.Activity.Gap()
	}
	if !t.Terse || t.heading != harness+setting {
		t.Activity.Line(console.Cyan(harness), console.Dim(setting))
	}
	t.heading = harness + setting
}

// lines lays out text that is to follow a margin.
func (t *Transcript) lines(text string, markdown bool, margin int) (lines [][]console.Span) {
	if t.Layout != nil {
		return t.Layout(text, markdown, t.Activity.Width()-margin)
	}
	for line := range strings.SplitSeq(console.Clean(text), "\n") {
		lines = append(lines, []console.Span{console.Plain(line)})
	}
	return lines
}

// enter reports whether b is a new block, and if so sets it off from the last.
func (t *Transcript) enter(b block) bool {
	last := t.block
	if t.block = b; b == last {
		return false
	}
	if t.Activity.EndLine(); (t.Replay || t.Answers.Terminal()) && (b.kind != last.kind || b.kind != toolCall) {
		t.Activity.Gap()
	}
	return true
}

func (t *Transcript) remark(spans ...console.Span) {
	t.enter(block{})
	t.Activity.Line(spans...)
}

// hang remarks on text after a mark of two columns, and indents its other lines as far.
func (t *Transcript) hang(mark console.Span, style func(string) console.Span, text string) {
	for _, line := range t.lines(strings.TrimSpace(text), false, 2) {
		t.remark(mark, style(console.Text(line...)))
		mark = console.Plain("  ")
	}
}

func setting(source event.Source, d event.RunStarted) string {
	text := d.Permission
	if d.Mode != "agent" {
		text = d.Mode + " mode"
	}
	if source.Model != "" {
		text = source.Model + " · " + text
	}
	return text
}

func (t *Transcript) prompt(d event.MessageUser) {
	if !t.Replay {
		return
	}
	t.hang(console.Bold("› "), console.Bold, d.Text)
	for _, a := range d.Attachments {
		t.remark(console.Dim("  attached " + console.OneLine(a.Name)))
	}
}

// plan shows the steps whole when they are new, and after that those that have moved on.
func (t *Transcript) plan(d event.PlanUpdated) {
	before := t.steps
	t.steps = d.Steps
	known := slices.EqualFunc(before, d.Steps, func(a, b event.PlanStep) bool { return a.Text == b.Text })
	for i, step := range d.Steps {
		if known && step == before[i] {
			continue
		}
		switch text := console.OneLine(step.Text); step.Status {
		case "completed":
			t.remark(console.Dim("[x] " + text))
		case "in_progress":
			t.remark(console.Bold("[>] " + text))
		default:
			t.remark(console.Plain("[ ] " + text))
		}
	}
}

var causes = map[event.Code]string{
	event.CodeRateLimited: "is rate limited",
	event.CodeOverloaded:  "is overloaded",
	event.CodeNeedsLogin:  "needs a login",
}

func switched(d event.HarnessSwitched) string {
	text := fmt.Sprintf("%s → %s: handed over %s", d.From, d.To, console.Count(d.Turns, "turn"))
	if cause, ok := causes[d.Cause]; ok {
		text = fmt.Sprintf("%s %s, so %s carries on: handed over %s", d.From, cause, d.To, console.Count(d.Turns, "turn"))
	}
	if d.Omitted > 0 {
		text += fmt.Sprintf(", %d of them cut short", d.Omitted)
	}
	if d.Resumed {
		text += "; it resumed its own session"
	}
	return text
}

func compacted(d event.ContextCompacted) string {
	if d.Before > 0 && d.After > 0 {
		return fmt.Sprintf("Compacted the context from %s to %s tokens.", Short(d.Before), Short(d.After))
	}
	return "Compacted the context."
}

func (t *Transcript) close(e event.Event, mark console.Span, outcome string, u event.Usage) {
	if t.Scripted {
		u = event.Usage{}
	}
	parts := append([]string{outcome + " " + Took(e.Time.Sub(t.started))}, Usage(u)...)
	t.remark(mark, console.Dim(strings.Join(parts, " · ")))
}

// Took words a length of time.
func Took(d time.Duration) string {
	if d >= time.Second {
		d = d.Round(100 * time.Millisecond)
	}
	return d.Round(time.Millisecond).String()
}
