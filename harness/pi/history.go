package pi

import (
	"context"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/transcript"
)

// History implements [driver.HistoryReader]. A session is a tree, of which this
// reads the branch that Pi would go on from.
func (c *conn) History(ctx context.Context, nativeID string, tell func(event.Event)) error {
	emit := func(data event.Data) { tell(event.Event{Data: data}) }
	path, err := c.locate(ctx, nativeID)
	if err != nil {
		return err
	}
	abandoned, err := abandonedEntries(ctx, path)
	if err != nil {
		return err
	}
	r := replay{at: place{c.cfg.Dir, vet.Home(c.cfg.Harness)}, emit: emit}
	defer r.closeCalls()
	return transcript.Read(ctx, path, emit, func(e *entry) bool {
		switch {
		case abandoned[e.ID]:
		case e.Type == "message":
			r.message(e.ID, e.Message)
		case e.Type == "compaction":
			emit(event.ContextCompacted{Before: e.Before})
		}
		return true
	})
}

// abandonedEntries returns the ids of those that do not lead to the last. The
// oldest files are plain lists, with no ids.
func abandonedEntries(ctx context.Context, path string) (map[string]bool, error) {
	type node struct {
		ID     string `json:"id"`
		Parent string `json:"parentId"`
	}
	abandoned, parents, last := map[string]bool{}, map[string]string{}, ""
	err := transcript.Read(ctx, path, nil, func(n *node) bool {
		if n.Parent != "" && !abandoned[n.Parent] { // the parent's line is damaged
			n.Parent = last
		}
		if n.ID != "" {
			abandoned[n.ID], parents[n.ID], last = true, n.Parent, n.ID
		}
		return true
	})
	for id := last; abandoned[id]; id = parents[id] {
		delete(abandoned, id)
	}
	return abandoned, err
}

// A replay turns stored messages into events.
type replay struct {
	at   place
	emit func(event.Data)
	// open are the calls of the latest response that await their results.
	open []call
}

func (r *replay) message(id string, m chatMessage) {
	switch m.Role {
	case "user":
		r.closeCalls()
		r.emit(event.MessageUser{ID: id, Text: m.Content.text()})
	case "assistant":
		r.closeCalls()
		if text := m.Content.text(); text != "" {
			r.emit(event.MessageCompleted{ID: id, Text: text})
		}
		for _, b := range m.Content {
			if b.Type == "toolCall" {
				r.open = append(r.open, b.call)
			}
		}
	case "toolResult":
		made := call{ID: m.CallID, Name: m.Tool}
		if i := slices.IndexFunc(r.open, func(c call) bool { return c.ID == m.CallID }); i >= 0 {
			made = r.open[i]
			r.open = slices.Delete(r.open, i, i+1)
		}
		r.emit(conclude(r.at.describe(made), result{Content: m.Content, Details: m.Details}, m.IsError))
	case "bashExecution":
		tool := event.Tool{ID: id, Name: "bash", Kind: event.Shell, Command: m.Command, Output: m.Output, ExitCode: m.ExitCode}
		if m.ExitCode != nil && *m.ExitCode == 0 {
			r.emit(event.ToolCompleted(tool))
		} else {
			r.emit(event.ToolFailed(tool))
		}
	}
}

func (r *replay) closeCalls() {
	for _, c := range r.open {
		tool := r.at.describe(c)
		tool.Output = "The session has no result for this call."
		r.emit(event.ToolFailed(tool))
	}
	r.open = nil
}
