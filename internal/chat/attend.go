package chat

import (
	"context"
	"errors"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/parse"
)

// quiet is how long a request must be in sight, with no key pressed, before it
// takes an answer. What is typed sooner was meant for something else.
const quiet = 400 * time.Millisecond

// attend turns to the oldest request that is open.
func (m *model) attend() {
	t := m.talk
	if t.ask != nil && len(t.requests) > 0 && t.ask.ID == t.requests[0].ID {
		return
	}
	if a := t.ask; a != nil && !a.sent {
		t.overtaken = true
		if strings.Contains(strings.TrimSpace(a.input.Text()), " ") { // in mid-sentence
			m.giveBack(a.input.Text())
		}
	}
	if t.ask = nil; len(t.requests) == 0 {
		return
	}
	r := t.requests[0]
	verb, object := t.log.Describe(r.Tool)
	t.ask = newAsk(r, verb+" "+object)
	if r.Kind != event.Question || !t.ask.fits(m.page.Width()) {
		t.log.settle()
		t.log.Request(r)
	}
}

// answering reports whether the keys go to a request.
func (m *model) answering() bool {
	a := m.talk.ask
	return a != nil && a.focused && !a.sent && m.picker == nil
}

// sighted starts the wait for quiet, once a request has been drawn.
func (m *model) sighted(a *ask) {
	seen := time.Now()
	a.seen = seen
	var look next
	look = func() {
		if m.talk.ask != a || a.seen != seen {
			return
		}
		if wait := quiet - time.Since(m.lastKey); wait > 0 {
			m.after(wait, look)
			return
		}
		// A half-written message keeps the keys, however long its writer thinks.
		a.ready, a.focused = true, m.draft.Empty() && m.picker == nil
	}
	m.after(quiet, look)
}

// refuseStrayAnswer keeps a "y" that came too soon or too late from being sent as a message.
func (m *model) refuseStrayAnswer() bool {
	t, word := m.talk, strings.TrimSpace(m.draft.Text())
	_, verdict := parse.Verdict(word, true)
	switch {
	case strings.Contains(word, " ") || !verdict && len(word) != 1:
		t.overtaken = t.overtaken && word == ""
		return false
	case t.ask != nil:
		m.draft.Set("")
		m.hint = "That was typed too soon to be an answer. Type it again."
	case t.overtaken:
		t.overtaken, m.hint = false, "The request is no longer open. Enter sends this as a message."
	default:
		return false
	}
	return true
}

func (m *model) pressInAsk(key tea.KeyPressMsg) {
	a := m.talk.ask
	switch name := key.Keystroke(); {
	case name == "tab":
		if _, verdict := parse.Verdict(a.input.Text(), true); a.Kind != event.Question && !verdict && m.draft.Empty() {
			m.draft.Set(a.input.Text()) // it was a message all along
			a.input.Set("")
		}
		a.blur()
	case name == "esc":
		m.stop((*reins.Run).Cancel)
	case name == "shift+tab":
		a.back()
	case direction(name) != 0:
		a.choices.move(direction(name))
	case name == "space" && a.input.Empty():
		a.toggle()
	case name == "enter":
		if reply, err := a.confirm(); err != nil {
			m.hint = err.Error()
		} else if reply != nil {
			m.answer(a, *reply)
		}
	default:
		a.input.Press(key)
		a.edited()
	}
}

func (m *model) answer(a *ask, reply reins.Reply) {
	s := m.talk.session
	a.sent = true
	m.aside(func(ctx context.Context) (next, error) {
		switch err := s.Answer(ctx, a.ID, reply); {
		case errors.Is(err, reins.ErrAnswered), errors.Is(err, reins.ErrNotFound):
			return func() { m.page.warn("That answer came too late: the request was settled already.") }, nil
		case err != nil:
			return func() { a.sent = false }, err
		}
		return m.refresh, nil
	})
}
