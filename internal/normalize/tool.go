package normalize

import (
	"cmp"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A call is a tool call of this run.
type call struct {
	event.Tool
	nativeID string
	open     bool
	// ours is set for a call of the hub's, which may outlast the turn.
	ours bool
	// former is set for a call of a harness that the run has left.
	former bool
}

// latest returns the last call that the harness gave this id, or nil.
func (r *Run) latest(nativeID string) *call {
	for _, c := range slices.Backward(r.tools) {
		if c.nativeID == nativeID {
			return c
		}
	}
	return nil
}

// Working reports whether a tool call is open.
func (r *Run) Working() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.tools, func(c *call) bool { return c.open })
}

func (r *Run) openTool(t event.Tool) *call {
	c := r.latest(t.ID)
	if c != nil && c.open && t.ID != "" {
		c.learn(t)
		return c
	}
	r.closeMessage()
	r.thought.id = ""
	nativeID := t.ID
	if t.ID == "" || c != nil { // some models give every call the same id
		t.ID = r.newID("c")
	}
	t.Kind = cmp.Or(t.Kind, event.Other)
	t.Input, t.Output, t.ExitCode = validJSON(t.Input), "", nil
	r.write(event.ToolStarted(t), "")
	t.Input = nil
	c = &call{Tool: t, nativeID: nativeID, open: true}
	r.tools = append(r.tools, c)
	return c
}

// validJSON quotes input that is not JSON, which the log could not hold.
func validJSON(input []byte) []byte {
	switch {
	case len(input) == 0:
		return nil
	case wire.Valid(input):
		return input
	}
	quoted, _ := wire.Marshal(string(input)) // any string can be
	return quoted
}

func (c *call) learn(t event.Tool) {
	c.Kind = cmp.Or(t.Kind, c.Kind)
	c.Name = cmp.Or(t.Name, c.Name)
	c.Title = cmp.Or(t.Title, c.Title)
	c.Command = cmp.Or(t.Command, c.Command)
	c.URL = cmp.Or(t.URL, c.URL)
	c.Diff = cmp.Or(t.Diff, c.Diff)
	c.Output = cmp.Or(t.Output, c.Output)
	c.ExitCode = cmp.Or(t.ExitCode, c.ExitCode)
	if len(t.Paths) > 0 {
		c.Paths = t.Paths
	}
}

func (r *Run) toolDelta(d event.ToolDelta) {
	c := r.latest(d.ID)
	if c == nil || !c.open && c.former {
		c = r.openTool(event.Tool{ID: d.ID})
	}
	if c.open && d.Output != "" {
		r.write(event.ToolDelta{ID: c.ID, Output: valid(d.Output)}, "")
	}
}

func (r *Run) finishTool(t event.Tool, succeeded bool) {
	c := r.latest(t.ID)
	if c == nil || !c.open && (t.ID == "" || c.former) {
		c = r.openTool(t)
	}
	if c.open {
		c.learn(t)
		r.closeTool(c, succeeded)
	}
}

func (r *Run) closeTool(c *call, succeeded bool) {
	if succeeded {
		r.write(event.ToolCompleted(c.Tool), "")
	} else {
		r.write(event.ToolFailed(c.Tool), "")
	}
	*c = call{nativeID: c.nativeID}
}

func (r *Run) closeTools(oursToo bool) {
	for _, c := range r.tools {
		if c.open && (oursToo || !c.ours) {
			c.Output = cmp.Or(c.Output, "The turn ended before this call did.")
			r.closeTool(c, false)
		}
	}
}
