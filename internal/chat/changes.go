package chat

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/render"
)

// patchShown keeps a large change from burying the conversation, in bytes.
const patchShown = 64 << 10

func (m *model) diff(string) {
	t := m.talk
	m.do(func(ctx context.Context) (next, error) {
		d, err := t.session.Diff(ctx, reins.DiffOptions{MaxPatchBytes: patchShown})
		if err != nil {
			return nil, err
		}
		return func() {
			if len(d.Files) == 0 {
				m.page.tell("No files have changed.")
				return
			}
			m.page.Gap()
			render.Patch(m.page.Stream, d.Patch)
			m.page.Gap()
			render.Stat(m.page.Stream, d.Files)
			if m.page.Gap(); d.Truncated {
				m.page.tell("For the rest of the patch: reins diff " + t.log.Session)
			}
		}, nil
	})
}

// undo says nothing of a success, which the log shows.
func (m *model) undo(word string) {
	if word != "" && word != "force" {
		m.page.fail(errors.New("/undo takes only the word force; to go further back, use reins undo --run"))
		return
	}
	t := m.talk
	m.do(func(ctx context.Context) (next, error) {
		_, err := t.session.Undo(ctx, reins.UndoOptions{Force: word == "force"})
		if _, conflict := errors.AsType[*reins.ConflictError](err); conflict {
			err = fmt.Errorf("%w; /undo force overwrites them, which another /undo takes back", err)
		}
		return nil, err
	})
}
