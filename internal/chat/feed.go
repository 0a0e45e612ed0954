package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

const (
	// recapRuns is how many of a session's latest runs are shown when it is opened.
	recapRuns = 10
	// batch is the most events that are taken between two keys.
	batch = 256
)

// open returns the work of turning the chat to a session.
func (m *model) open(t *talk) work {
	return func(ctx context.Context) (next, error) {
		info, err := t.session.Info(ctx)
		if err != nil {
			return nil, err
		}
		past, after, err := render.Recap(ctx, t.session, recapRuns)
		if err != nil {
			return nil, err
		}
		return func() {
			if left := m.talk; left != t {
				left.log.settle()
				m.do(func(ctx context.Context) (next, error) {
					left.leave(ctx)
					return nil, nil
				})
			}
			m.talk, t.info = t, info
			t.log.Dir, t.log.Session = info.Dir, m.opts.Reference(info)
			m.greet(info)
			take := t.take
			if t.origin == forked {
				take = t.track
			} else if len(past) > 0 && past[0].Seq > 1 {
				m.page.tell("Earlier turns: reins sessions show " + t.log.Session + " --limit 0")
			}
			for _, e := range past {
				take(e)
			}
			m.listen(t, follow(t.ctx, t.session, after))
			m.refresh()
			m.warm()
		}, nil
	}
}

func (m *model) greet(info reins.SessionInfo) {
	dir := info.Dir
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(dir, home+string(filepath.Separator)); ok {
			dir = filepath.Join("~", rest)
		}
	}
	title := "Reins"
	if info.Name != "" {
		title = "Session " + info.Name
	}
	m.page.Gap()
	m.page.lines(layout.Wrap(console.Span{}, m.page.Width(), console.Bold(title), console.Dim(" in "+dir)))
	m.page.Gap()
}

// A reading is an event, or why there are no more.
type reading struct {
	event event.Event
	err   error
}

// follow reads a little ahead of the screen. When that is slow, the rest waits in the log.
func follow(ctx context.Context, s *reins.Session, after int64) <-chan reading {
	feed := make(chan reading, batch)
	go func() {
		defer close(feed)
		for e, err := range render.Follow(ctx, s, after) {
			if err == nil {
				e, err = render.Whole(ctx, s, e)
			}
			select {
			case feed <- reading{e, err}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return feed
}

// listen takes what has arrived on a feed, again and again.
func (m *model) listen(t *talk, feed <-chan reading) {
	m.start(func() tea.Msg {
		first, open := <-feed
		if !open {
			return nil
		}
		readings := []reading{first}
		for range len(feed) {
			readings = append(readings, <-feed)
		}
		return next(func() {
			if m.talk == t {
				m.take(readings)
				m.listen(t, feed)
			}
		})
	})
}

func (m *model) take(readings []reading) {
	t := m.talk
	for _, r := range readings {
		switch _, starts := r.event.Data.(event.RunStarted); {
		case errors.Is(r.err, reins.ErrNotFound), errors.Is(r.err, context.Canceled): // a refresh will tell
		case r.err != nil:
			m.abandon(fmt.Errorf("reading the session: %w", r.err))
		case starts:
			t.queued = slices.DeleteFunc(t.queued, func(q reins.QueuedRun) bool { return q.ID == r.event.Run })
			m.refresh() // its prompt may have changed the settings
			fallthrough
		default:
			t.take(r.event)
		}
	}
	if m.attend(); t.stale {
		m.refresh()
	}
}

// refresh reads what the log does not hold, which any process may have changed.
func (m *model) refresh() {
	t := m.talk
	if t.refreshing {
		return
	}
	t.refreshing = true
	m.queue(func() {
		stale, spent := t.stale, t.spent
		if t.refreshing, t.stale = false, false; m.talk != t {
			return
		}
		m.do(func(ctx context.Context) (next, error) {
			info, err := t.session.Info(ctx)
			if errors.Is(err, reins.ErrNotFound) {
				return m.replaceDeleted, nil
			} else if err != nil {
				return nil, err
			}
			queued, err := t.session.Queued(ctx)
			if stale && err == nil {
				spent, err = t.session.Usage(ctx)
			}
			return func() {
				t.queued, t.spent = queued, spent
				m.adopt(info)
			}, err
		})
	})
}

func (m *model) replaceDeleted() {
	m.talk.refreshing = true // for good
	m.page.warn("The session has been deleted. This is a new one.")
	m.newSession("")
}
