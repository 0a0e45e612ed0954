package schedule

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// An asker is a harness that wants to run one command, and says whether it may.
type asker struct {
	stuck   atomic.Bool
	prompts atomic.Int32
}

func (*asker) Describe() driver.Description {
	return driver.Description{Name: "asker", Command: []string{must(os.Executable())}}
}
func (*asker) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}
func (a *asker) New(driver.Config) driver.Conn { return a }

func (a *asker) Open(ctx context.Context, _ string) error {
	if a.stuck.Load() {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (a *asker) Prompt(ctx context.Context, t *driver.Turn) error {
	a.prompts.Add(1)
	if !t.Authorize(ctx, driver.Action{Tool: event.Tool{Kind: event.Shell, Command: "make"}}).Allow {
		return errors.New("not allowed")
	}
	t.Emit(event.MessageCompleted{Text: "made"})
	return nil
}

func stage(t *testing.T, agent *asker, settings reins.Settings) (*rig.Rig, reins.Schedule) {
	bed := testbed.New(t)
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{agent}})
	return r, must(r.AddSchedule(r.Ctx, reins.Schedule{Cron: "@daily", Zone: "UTC", Prompt: "Make it!", Dir: bed.Dir, Settings: settings}))
}

func TestAFiringWaitsForAPersonAndHoldsUpTheNext(t *testing.T) {
	r, s := stage(t, &asker{}, reins.Settings{})
	c := New(r.Runtime)
	latest := func() reins.Firing { return must(r.Schedules(r.Ctx))[0].Firings[0] }
	for _, answer := range []struct {
		decision event.Decision
		want     reins.FiringState
	}{{event.AllowOnce, reins.FiringCompleted}, {event.Deny, reins.FiringFailed}} {
		f := must(c.Fire(r.Ctx, "make-it"))
		session := r.Find(f.Session)
		request := rig.Await[event.RequestOpened](r, session.Run(f.Run))
		equal(t, "state", latest().State, reins.FiringWaiting)
		if _, err := c.Fire(r.Ctx, s.ID); !errors.Is(err, reins.ErrBusy) {
			t.Errorf("a firing beside one that waits: %v", err)
		}
		must(0, session.Answer(r.Ctx, request.ID, reins.Reply{Decision: answer.decision}))
		r.Finish(session.Run(f.Run))
		equal(t, "state", latest().State, answer.want)
	}
	equal(t, "next", must(r.Schedule(r.Ctx, s.ID)).Next, s.Next)
}

func TestAStartThatIsRepeatedPromptsOnce(t *testing.T) {
	for name, lost := range map[string]bool{"after its run": false, "before its prompt was sent": true} {
		t.Run(name, func(t *testing.T) {
			agent := &asker{}
			r, s := stage(t, agent, reins.Settings{Permission: reins.Auto})
			var f reins.Firing
			must(update(r.Ctx, r.Runtime, s.ID, func(s *reins.Schedule) error {
				f = *claim(s, reins.Firing{Due: s.Next}, time.Now())
				return nil
			}))
			agent.stuck.Store(lost)
			dead := r.Another()
			session, run, err := New(dead.Runtime).prompt(r.Ctx, s, f)
			must(0, err)
			if !lost {
				r.Finish(r.Find(session).Run(run))
			}
			must(0, dead.Close())

			agent.stuck.Store(false)
			f = must(New(r.Runtime).start(r.Ctx, s, f))
			equal(t, "answer", r.Finish(r.Find(f.Session).Run(f.Run)).Text, "made")
			equal(t, "prompts", agent.prompts.Load(), 1)
			sessions := must(r.Sessions(r.Ctx, reins.SessionQuery{}))
			equal(t, "sessions", len(sessions), 1)
			equal(t, "the permission left for a follow-up", sessions[0].Settings.Permission, "")
		})
	}
}
