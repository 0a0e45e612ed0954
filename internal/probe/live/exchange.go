package live

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// patience bounds what one prompt can spend.
const patience = 3 * time.Minute

// An exchange is one prompt, and what came of it.
type exchange struct {
	reins.Prompt
	// session is the id of the one to continue, or with fork to copy. Empty begins one.
	session string
	fork    bool
	// person answers requests. Without one, they are denied.
	person func(event.RequestOpened) reins.Reply
	// stopAt, if set, cancels the run at the first payload that it accepts.
	stopAt func(event.Data) bool

	// The rest is set once the run has ended.
	events    []event.Data
	result    reins.Result
	cancelled bool
}

// withRuntime calls work with one that is closed afterwards, so that no harness
// stays warm and each prompt meets a new process.
func (t *trial) withRuntime(work func(*reins.Runtime)) {
	rt, err := reins.Open(t.ctx, reins.Options{
		Drivers: []driver.Driver{t.Driver}, Harnesses: map[string]reins.Harness{t.Name: t.Harness},
		Home: t.home, Env: t.Env, Limits: t.Limits, Tools: t.tools,
	})
	t.must(err)
	defer func() { t.err = cmp.Or(t.err, rt.Close()) }()
	work(rt)
}

// ask sends a prompt in a new session.
func (t *trial) ask(text string) *exchange {
	return t.send(&exchange{Prompt: reins.Prompt{Text: text}})
}

// send carries out an exchange, and ends the trial if its run fails.
func (t *trial) send(x *exchange) *exchange {
	t.withRuntime(func(rt *reins.Runtime) {
		s, err := t.sessionFor(rt, x)
		t.must(err)
		x.session, x.Wait, x.Timeout = s.ID(), true, patience
		run, err := s.Submit(t.ctx, x.Prompt)
		t.must(err)
		for e, err := range run.Events(t.ctx) {
			t.must(err)
			t.model = cmp.Or(t.model, e.Source.Model)
			t.attend(s, run, x, e.Data)
		}
		x.result, err = run.Result(t.ctx)
		if x.cancelled = errors.Is(err, reins.ErrCancelled); !x.cancelled {
			t.must(err)
		}
		t.answered = true
	})
	return x
}

func (t *trial) sessionFor(rt *reins.Runtime, x *exchange) (s *reins.Session, err error) {
	if x.session == "" {
		return rt.NewSession(t.ctx, reins.SessionOptions{Dir: t.work, Settings: reins.Settings{Harness: t.Name}})
	}
	if s, err = rt.Session(t.ctx, x.session); err == nil && x.fork {
		return s.Fork(t.ctx, reins.ForkOptions{})
	}
	return s, err
}

func (t *trial) attend(s *reins.Session, run *reins.Run, x *exchange, data event.Data) {
	x.events = append(x.events, data)
	if request, ok := data.(event.RequestOpened); ok {
		reply := refusal()
		if x.person != nil {
			reply = x.person(request)
		}
		_ = s.Answer(t.ctx, request.ID, reply) // the harness may have withdrawn it
	}
	if x.stopAt != nil && x.stopAt(data) {
		x.stopAt = nil
		_ = run.Cancel(t.ctx) // it may have just ended
	}
}

func refusal() reins.Reply {
	return reins.Reply{Decision: event.Deny, Reason: "This is a test of refusals. Do not try another way."}
}

// said reports whether the model's messages hold the word.
func (x *exchange) said(word string) bool {
	return slices.ContainsFunc(all[event.MessageCompleted](x), func(m event.MessageCompleted) bool {
		return strings.Contains(strings.ToLower(m.Text), word)
	})
}

// called reports whether the run shows a call of one of the hub's tools.
func (x *exchange) called(name string) bool {
	return slices.ContainsFunc(all[event.ToolStarted](x), func(c event.ToolStarted) bool { return c.Name == name })
}

// noticed reports whether the run has a notice on the topic.
func (x *exchange) noticed(topic string) bool {
	return slices.ContainsFunc(all[event.Notice](x), func(n event.Notice) bool { return n.Topic == topic })
}

// all returns a run's payloads of type T.
func all[T event.Data](x *exchange) (found []T) {
	for _, data := range x.events {
		if payload, ok := data.(T); ok {
			found = append(found, payload)
		}
	}
	return found
}
