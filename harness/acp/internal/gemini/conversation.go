package gemini

import (
	"slices"

	"github.com/reins/reins/internal/transcript"
)

// A conversation is what a transcript's records come to.
//
// Gemini CLI keeps there what the model is to see. So when it compacts, it adds a
// summary, an answer to that and copies of the latest messages, and removes all
// else. A history keeps the originals instead.
type conversation struct {
	file    *transcript.File
	entries []entry
	// places has the index of each id's entry. For a copy, it is the original's.
	places map[string]int
	// copies are those of a compaction that is being read, and nil otherwise.
	copies []entry
}

type entry struct {
	span
	id      string
	byUser  bool
	summary bool
}

// thanks is the answer that Gemini CLI puts after a summary.
const thanks = "Got it. Thanks for the additional context!"

func (c *conversation) apply(r *record) bool {
	switch {
	case r.ID != "":
		c.add(r)
	case c.copies != nil:
		c.matchCopies()
	case r.RewindTo != "":
		if at, ok := c.places[r.RewindTo]; ok && at >= 0 {
			c.cut(at)
		}
	case r.Patch != nil:
		c.rollBack(func(id string) bool { return slices.Contains(r.Patch.Removed, id) })
	case r.Set != nil && r.Set.Messages != nil:
		kept := -1
		for _, m := range r.Set.Messages {
			if at, ok := c.places[m.ID]; ok {
				kept = max(kept, at)
			}
		}
		c.cut(kept + 1)
	case r.Set == nil && r.Session == "" && r.Kind == "":
		c.file.Unknown(r.Type)
	}
	return true
}

func (c *conversation) add(r *record) {
	e := entry{span: r.span, id: r.ID, byUser: r.Type == "user"}
	at, known := c.places[r.ID]
	switch last := len(c.entries) - 1; {
	case r.Type != "user" && r.Type != "gemini":
		if !slices.Contains([]string{"info", "warning", "error"}, r.Type) {
			c.file.Unknown(r.Type)
		}
	case known:
		if at >= 0 && c.entries[at].id == r.ID {
			c.entries[at].span = r.span
		}
	case c.copies != nil:
		c.copies = append(c.copies, e)
	case !e.byUser && last >= 0 && c.entries[last].byUser && isThanks(c.file, r.span):
		c.entries[last].summary, c.places[r.ID], c.copies = true, -1, []entry{}
	default:
		c.places[r.ID], c.entries = len(c.entries), append(c.entries, e)
	}
}

func isThanks(f *transcript.File, s span) bool {
	const longest = 400 // with its id and time
	return s.end-s.start < longest && s.load(f).Content == thanks
}

// matchCopies pairs the copies of prompts with their originals, from the end, as
// the user may rewind to one.
func (c *conversation) matchCopies() {
	isPrompt := func(e entry) bool { return e.byUser && !e.summary && e.load(c.file).prompt() != "" }
	at := len(c.entries)
	for _, e := range slices.Backward(c.copies) {
		if c.places[e.id] = -1; isPrompt(e) {
			for at--; at >= 0 && !isPrompt(c.entries[at]); {
				at--
			}
			c.places[e.id] = at
		}
	}
	c.copies = nil
}

// rollBack drops the last messages if they are removed. Earlier ones were said and
// answered, and go only because the model is not to see them again.
func (c *conversation) rollBack(removed func(id string) bool) {
	end := len(c.entries)
	for end > 0 && removed(c.entries[end-1].id) {
		end--
	}
	c.cut(end)
}

func (c *conversation) cut(end int) {
	if end >= len(c.entries) {
		return
	}
	c.entries = c.entries[:end]
	for id, at := range c.places {
		if at >= end {
			delete(c.places, id)
		}
	}
}
