package cli

import (
	"context"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/importer"
)

// A portable conversation has all that `reins import` needs to make it again.
type portable struct {
	// Path is that of a subagent.
	Path string `json:"path,omitzero"`
	render.Conversation
	importer.Extras
	Subagents []portable `json:"subagents,omitzero"`
}

// portable adds to the session's conversation, and to those of its subagents.
func (s *session) portable(ctx context.Context, c render.Conversation) (p portable, err error) {
	p.Conversation, p.Version = c, importer.Version
	if p.Events, err = s.asides(ctx, len(c.Messages)); err != nil {
		return p, err
	}
	files := append([]event.Attachment(nil), c.Artifacts...)
	for _, m := range c.Messages {
		files = append(files, m.Attachments...)
	}
	if len(files) > 0 {
		p.Files = map[string][]byte{}
	}
	for _, file := range files {
		if p.Files[file.Blob], err = s.Attachment(ctx, file); err != nil {
			return p, err
		}
	}
	for _, below := range c.Subagents {
		child, err := findSession(ctx, s.rt, below.Session.ID)
		if err != nil {
			return p, err
		}
		q, err := child.portable(ctx, below.Conversation)
		if err != nil {
			return p, err
		}
		q.Path = below.Path
		p.Subagents = append(p.Subagents, q)
	}
	return p, nil
}

// asides returns the events that travel beside the first so many messages. A
// run that has said more since then is left without its end.
func (s *session) asides(ctx context.Context, messages int) (asides []importer.Aside, _ error) {
	var thought strings.Builder // of the last aside
	after := 0
	for e, err := range s.Events(ctx, 0) {
		switch e.Data.(type) {
		case event.MessageUser, event.MessageCompleted, event.ToolCompleted, event.ToolFailed:
			if after++; after > messages {
				return asides, nil
			}
		}
		if err == nil && importer.Travels(e.Data) {
			e, err = s.Expand(ctx, e)
		} else if err == nil {
			continue
		}
		if err != nil {
			return nil, err
		}
		switch d := e.Data.(type) {
		case event.RunCompleted:
			d.Text = "" // its last message has that
			e.Data = d
		case event.ThoughtDelta:
			if last := len(asides) - 1; last >= 0 && continues(asides[last].Event, d) {
				thought.WriteString(d.Text)
				asides[last].Event.Data = event.ThoughtDelta{ID: d.ID, Text: thought.String()}
				continue
			}
			thought.Reset()
			thought.WriteString(d.Text)
		}
		asides = append(asides, importer.Aside{After: after, Event: e})
	}
	return asides, nil
}

func continues(earlier event.Event, d event.ThoughtDelta) bool {
	thought, ok := earlier.Data.(event.ThoughtDelta)
	return ok && thought.ID == d.ID
}
