//go:build linux

package endurance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wellformed"
)

// A ledger is all that is stored of a session and its subagents.
type ledger struct {
	lines map[string]bool
	runs  map[string][]event.Event
	// order has the ids of the session's own runs.
	order []string
}

// audit reads a session and its subagents, and holds them against the guarantees of the log.
func audit(read func(session string) ([]string, error), session string, shown []string) (*ledger, error) {
	l := &ledger{lines: map[string]bool{}, runs: map[string][]event.Event{}}
	if err := l.add(read, session, map[string]bool{}); err != nil {
		return nil, err
	}
	for id, events := range l.runs {
		if err := wellformed.Run(events); err != nil {
			return nil, fmt.Errorf("run %s: %w", id, err)
		}
	}
	for _, line := range shown {
		if !l.lines[line] {
			return nil, fmt.Errorf("shown but not stored: %.300s", line)
		}
	}
	return l, nil
}

func (l *ledger) add(read func(session string) ([]string, error), session string, added map[string]bool) error {
	top := len(added) == 0
	added[session] = true
	lines, err := read(session)
	if err != nil {
		return err
	}
	for i, line := range lines {
		var e event.Event
		if err := e.UnmarshalJSON([]byte(line)); err != nil {
			return err
		}
		if e.Seq != int64(i+1) {
			return fmt.Errorf("%s has a gap: event %d has the seq %d", session, i+1, e.Seq)
		}
		if l.lines[line] = true; e.Run == "" {
			continue
		}
		if top && l.runs[e.Run] == nil {
			l.order = append(l.order, e.Run)
		}
		l.runs[e.Run] = append(l.runs[e.Run], e)
		if child, ok := e.Data.(event.AgentStarted); ok && !added[child.Session] {
			if err := l.add(read, child.Session, added); err != nil {
				return err
			}
		}
	}
	return nil
}

// once returns an error unless a reader was shown each event of a session in turn.
func once(shown []string) error {
	last := map[string]int64{}
	for _, line := range shown {
		var e event.Event
		if err := e.UnmarshalJSON([]byte(line)); err != nil {
			return err
		}
		// A subagent's requests are shown only as its parent's copies.
		if before, ok := last[e.Session]; ok && (e.Seq <= before || e.Seq > before+1 && e.Parent.Session == "") {
			return fmt.Errorf("the reader got event %d after %d", e.Seq, before)
		}
		last[e.Session] = e.Seq
	}
	return nil
}

func TestTheAuditFindsEachKindOfDamage(t *testing.T) {
	log := func(session string, data ...event.Data) (lines []string) {
		for i, d := range data {
			line, err := event.Event{Session: session, Run: "run_" + session, Seq: int64(i + 1), Data: d}.MarshalJSON()
			must(t, err)
			lines = append(lines, string(line))
		}
		return lines
	}
	start, end := event.RunStarted{}, event.RunCompleted{}
	delta, whole := event.MessageDelta{ID: "m", Text: "a"}, event.MessageCompleted{ID: "m", Text: "a"}
	sound := log("top", start, delta, whole, end)
	child := event.AgentStarted{Session: "child", Run: "run_child"}

	for want, c := range map[string]struct{ stored, shown []string }{
		"":                      {sound, sound},
		"not stored":            {log("top", start, end), sound[:2]},
		"has a gap":             {slices.Delete(slices.Clone(sound), 1, 2), nil},
		"message.completed: an": {sound[:3], nil},
		"run.completed: an":     {log("top", start, end, event.RunCancelled{}), nil},
		"closed: message":       {log("top", start, delta, end), nil},
		"closed: tool":          {log("top", start, event.ToolStarted{ID: "t"}, end), nil},
		"closed: request":       {log("top", start, event.RequestOpened{ID: "r"}, end), nil},
		"run run_child":         {log("top", start, child, event.AgentFinished{Run: child.Run}, end), nil},
		"event 3 after 1":       {sound, []string{sound[0], sound[2]}},
		"event 2 after 2":       {sound, []string{sound[1], sound[1]}},
	} {
		logs := map[string][]string{"top": c.stored, "child": log("child", start)}
		_, err := audit(func(session string) ([]string, error) { return logs[session], nil }, "top", c.shown)
		if err = errors.Join(err, once(c.shown)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
