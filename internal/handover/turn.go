package handover

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/reins/reins/event"
)

// toolRoom is what one call's command, diff and output may each take. A model
// that needs more can look at the workspace.
const toolRoom = 2000

// A turn is a past run, folded for retelling.
type turn struct {
	parts       []part
	attachments []event.Attachment
	plan        []event.PlanStep
	changed     []string
	commands    []string
	// events counts those that were read, and cut is set if there were more.
	events int
	cut    bool
}

// A part is one thing said or done. Its text is not escaped.
type part struct {
	role role
	text string
}

type role string

const (
	user      role = "user"
	assistant role = "assistant"
	tool      role = "tool"
	note      role = "note"
)

// Transcript returns a turn as plain text, with nothing left out.
func Transcript(events iter.Seq2[event.Event, error]) (string, error) {
	t, err := fold(events, math.MaxInt)
	var text strings.Builder
	for _, p := range t.parts {
		fmt.Fprintf(&text, "[%s] %s\n", p.role, p.text)
	}
	return text.String(), err
}

// fold gives each part of a tool call that much room.
func fold(events iter.Seq2[event.Event, error], toolRoom int) (turn, error) {
	var t turn
	background, asked := map[string]bool{}, map[string][]event.Field{}
	for e, err := range events {
		if err != nil {
			return t, err
		}
		t.events++
		switch d := e.Data.(type) {
		case event.MessageUser:
			lines := []string{d.Text}
			for _, a := range d.Attachments {
				lines = append(lines, "[attached: "+a.Name+"]")
			}
			t.parts = append(t.parts, part{user, strings.Join(lines, "\n")})
			t.attachments = append(t.attachments, d.Attachments...)
		case event.MessageCompleted:
			t.parts = append(t.parts, part{assistant, d.Text})
		case event.ToolCompleted:
			t.addTool(event.Tool(d), true, toolRoom)
		case event.ToolFailed:
			t.addTool(event.Tool(d), false, toolRoom)
		case event.RequestOpened:
			if d.Plan != "" && d.Agent == "" {
				t.parts = append(t.parts, part{assistant, d.Plan})
			}
			asked[d.ID] = d.Fields
		case event.RequestResolved:
			for i, field := range asked[d.ID][:min(len(asked[d.ID]), len(d.Answers))] {
				t.parts = append(t.parts, part{note, fmt.Sprintf("Asked %q, the user answered %q.", field.Text, d.Answers[i])})
			}
		case event.AgentStarted:
			background[d.Run] = d.Background
		case event.AgentFinished:
			if background[d.Run] { // or else its call has the answer
				t.parts = append(t.parts, part{tool, fmt.Sprintf("subagent %s (%s)\n%s", d.Name, d.Outcome, shorten(d.Text, toolRoom))})
			}
		case event.HarnessSwitched:
			if d.Cause != "" && len(t.parts) != 1 { // after the request alone, there was nothing to take over
				t.parts = append(t.parts, part{note, fmt.Sprintf("Here %s had to stop (%s), and %s took over.", d.From, d.Cause, d.To)})
			}
		case event.PlanUpdated:
			t.plan = d.Steps
		case event.RunCompleted:
			if d.Output != nil && !strings.Contains(d.Text, string(d.Output)) {
				t.parts = append(t.parts, part{note, "Structured result: " + string(d.Output)})
			}
		case event.RunFailed:
			t.parts = append(t.parts, part{note, "This turn did not finish: " + string(d.Code) + "."})
		case event.RunCancelled:
			t.parts = append(t.parts, part{note, "The user stopped this turn."})
		}
	}
	return t, nil
}

func (t *turn) addTool(call event.Tool, succeeded bool, toolRoom int) {
	outcome := "done"
	switch {
	case call.ExitCode != nil:
		outcome = fmt.Sprint("exit ", *call.ExitCode)
	case !succeeded:
		outcome = "failed"
	}
	subject := cmp.Or(call.Command, strings.Join(call.Paths, ", "), call.URL, call.Title)
	if call.Kind == event.Other || subject == "" {
		subject = strings.TrimSpace(call.Name + " " + subject)
	}
	subject = shorten(subject, toolRoom)

	lines := []string{fmt.Sprintf("%s: %s (%s)", call.Kind, subject, outcome)}
	for _, detail := range []string{call.Diff, call.Output} {
		if detail != "" {
			lines = append(lines, shorten(detail, toolRoom))
		}
	}
	t.parts = append(t.parts, part{tool, strings.Join(lines, "\n")})

	switch {
	case call.Kind == event.Shell:
		t.commands = append(t.commands, fmt.Sprintf("%s (%s)", shorten(subject, toolRoom/10), outcome))
	case call.Kind == event.Edit && succeeded:
		t.changed = append(t.changed, call.Paths...)
	}
}

// size is the room that parts take once fenced.
func size(parts ...part) (bytes int) {
	for _, p := range parts {
		bytes += len(p.text) + len(wrap(string(p.role), "\n"))
	}
	return bytes
}

// squeeze fits a turn into room. It keeps the request, the end, which says where
// the work stands, and what the user said in between, which still holds.
func (t turn) squeeze(room int) []part {
	if len(t.parts) == 0 {
		return nil
	}
	request, rest := part{t.parts[0].role, shorten(t.parts[0].text, room/2)}, t.parts[1:]
	gap := part{note, "The earlier steps of this turn are left out."}
	room -= size(request, gap)
	reserved := size(remarks(rest, room/2)...)
	room -= reserved
	var end []part
	for i, p := range slices.Backward(rest) {
		if end == nil {
			p.text = shorten(p.text, room-size(part{role: p.role}))
		}
		if size(p) > room {
			end = append(append(end, remarks(rest[:i+1], reserved)...), gap)
			break
		}
		end, room = append(end, p), room-size(p)
	}
	if t.cut && !slices.Contains(end, gap) {
		end = append(end, gap)
	}
	end = append(end, request)
	slices.Reverse(end)
	return end
}

// remarks returns what fits in room of the user's messages and of the notes, which
// hold their answers to questions. The latest is first.
func remarks(parts []part, room int) (kept []part) {
	for _, p := range slices.Backward(parts) {
		if p.role != user && p.role != note {
			continue
		}
		if p.text = shorten(p.text, toolRoom); size(p) <= room {
			kept, room = append(kept, p), room-size(p)
		}
	}
	return kept
}
