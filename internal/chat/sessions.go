package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins"
)

// sessionsOffered is the most that /resume lists.
const sessionsOffered = 200

// turnTo shows the session that get returns.
func (m *model) turnTo(from origin, get func(context.Context) (*reins.Session, error)) {
	m.do(func(ctx context.Context) (next, error) {
		s, err := get(ctx)
		if err != nil {
			return nil, err
		}
		return func() {
			left := m.talk
			if s.ID() == left.session.ID() {
				return
			}
			left.log.settle()
			if back := "/resume " + cmp.Or(left.info.Name, left.info.ID); left.run != nil {
				m.page.tell("The run goes on in the session that you leave. Back to it: " + back)
			} else if from == forked {
				m.page.tell("What follows is in a fork. Back to the original: " + back)
			}
			m.do(m.open(m.newTalk(s, from)))
		}, nil
	})
}

func (m *model) newSession(name string) {
	opts := reins.SessionOptions{Name: name, Dir: m.talk.info.Dir, Settings: m.talk.info.Settings}
	m.turnTo(created, func(ctx context.Context) (*reins.Session, error) { return m.rt.NewSession(ctx, opts) })
}

func (m *model) fork(name string) {
	t := m.talk
	m.turnTo(forked, func(ctx context.Context) (*reins.Session, error) {
		return t.session.Fork(ctx, reins.ForkOptions{Name: name})
	})
}

func (m *model) resume(name string) {
	if name != "" {
		m.turnTo(resumed, func(ctx context.Context) (*reins.Session, error) {
			s, err := m.rt.Session(ctx, name)
			if errors.Is(err, reins.ErrNotFound) {
				err = fmt.Errorf("there is no session %q; /resume lists those of this folder", name)
			}
			return s, err
		})
		return
	}
	here := m.talk.info
	m.pick("Session", func(ctx context.Context) (items []item, _ error) {
		infos, err := m.rt.Sessions(ctx, reins.SessionQuery{Dir: here.Dir, Limit: sessionsOffered})
		for _, info := range infos {
			about := ago(info.Updated) + " · " + info.Settings.Harness
			if info.State != reins.SessionIdle {
				about += " · " + string(info.State)
			}
			if info.Name != "" && info.Title != "" {
				about += " · " + info.Title
			}
			if info.ID != here.ID {
				items = append(items, item{value: info.ID, label: cmp.Or(info.Name, info.Title), about: about})
			}
		}
		if err == nil && items == nil {
			err = errors.New("this folder has no other session; /resume NAME opens one from anywhere")
		}
		return items, err
	}, m.resume)
}

func ago(t time.Time) string {
	switch since := time.Since(t); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%dm ago", since/time.Minute)
	case since < 48*time.Hour:
		return fmt.Sprintf("%dh ago", since/time.Hour)
	}
	return t.Local().Format(time.DateOnly)
}

func (m *model) rename(name string) {
	if name == "" {
		m.giveBack("/rename ")
		m.hint = "Give the session a name"
		return
	}
	t := m.talk
	m.do(func(ctx context.Context) (next, error) {
		if err := t.session.Rename(ctx, name); err != nil {
			return nil, err
		}
		return func() {
			t.info.Name = name
			m.page.tell("Named " + name + ".")
		}, nil
	})
}
