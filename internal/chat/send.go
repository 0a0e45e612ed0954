package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/reins/reins"
)

// enter takes the draft. With queue, it never joins the run in progress.
func (m *model) enter(queue bool) {
	text := m.draft.Text()
	if strings.TrimSpace(text) == "" {
		return
	}
	m.draft.Set("")
	if err := m.history.Add(text); err != nil {
		m.hint = "Not kept in the history: " + err.Error()
	}
	text = strings.TrimRight(text, " \t\n")
	if c, argument := findCommand(text); c != nil {
		m.queue(func() { c.run(m, argument) })
	} else {
		m.queue(func() { m.send(text, queue) })
	}
}

// send steers the run in progress if text can be part of it, and otherwise submits a run.
func (m *model) send(text string, queue bool) {
	t := m.talk
	p := reins.Prompt{Text: text, Attachments: m.attachments, Settings: m.overlay, Wait: true}
	if err := m.usable(t.info.Settings.Harness); err != nil {
		m.page.fail(err)
		m.giveBack(text)
		return
	}
	steers := t.joinable() && !queue && len(p.Attachments) == 0 && !strings.HasPrefix(text, "/")
	m.attachments = nil
	m.do(func(ctx context.Context) (next, error) {
		if steers {
			if runs, _ := t.session.Pending(ctx); len(runs) > 0 { // Submit meets the same error
				return func() { m.steer(runs[0], p) }, nil
			}
		}
		if _, err := t.session.Submit(ctx, p); err != nil {
			return func() {
				m.attachments = p.Attachments
				m.giveBack(text)
			}, err
		}
		return m.refresh, nil
	})
}

// steer may wait long for the harness, so it holds up only later steering.
func (m *model) steer(r *reins.Run, p reins.Prompt) {
	t, text := m.talk, p.Text
	earlier, done := t.steered, make(chan struct{})
	t.steering, t.steered = append(t.steering, text), done
	m.aside(func(ctx context.Context) (next, error) {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		_, err := r.Steer(ctx, p)
		return func() {
			i := slices.Index(t.steering, text)
			if t.steering = slices.Delete(t.steering, i, i+1); err != nil {
				m.giveBack(text)
			}
			m.refresh()
		}, err
	})
}

// giveBack returns text that was not sent to the draft, before anything typed since.
func (m *model) giveBack(text string) {
	if !m.draft.Empty() {
		text += "\n" + m.draft.Text()
	}
	m.draft.Set(text)
}

// stop ends the run in progress and those queued behind it.
func (m *model) stop(how func(*reins.Run, context.Context) error) {
	if r := m.talk.run; r != nil {
		r.stopped = true
	}
	m.queue(func() {
		s := m.talk.session
		m.do(func(ctx context.Context) (next, error) {
			runs, err := s.Pending(ctx)
			for _, r := range slices.Backward(runs) { // so that none starts in the place of another
				if err := how(r, ctx); err != nil && !errors.Is(err, reins.ErrNotFound) {
					return nil, err
				}
			}
			return m.refresh, err
		})
	})
}
