//go:build postgres

package reins_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
	"github.com/reins/reins/internal/testbed/rig"
)

// brief is the lease of a runtime that a test makes lapse.
const brief = 4 * time.Second

// tenant opens a runtime in a new home, on a shared database.
func tenant(t testing.TB, url string, lease time.Duration, puppets ...*puppet) *rig.Rig {
	opts := reins.Options{Database: url, Limits: reins.Limits{Lease: lease}}
	for _, p := range puppets {
		opts.Drivers = append(opts.Drivers, p)
	}
	return rig.Open(t, testbed.New(t), opts)
}

func process(r *rig.Rig) *lease.Process { return backstage.Of(r.Runtime).Process }

func record(r *rig.Rig, s *reins.Session) store.Session {
	return must(backstage.Of(r.Runtime).Store.Session(r.Ctx, s.ID()))
}

func TestSharedRuntimeThatIsCutOffStopsAndComesBack(t *testing.T) {
	t.Parallel()
	url, cutOff := pgtest.URL(t), &puppet{}
	cable := pgtest.NewCable(t, url)
	a, b := tenant(t, cable.URL, brief, cutOff), tenant(t, url, brief*2, &puppet{})
	s, first := a.Begin(reins.Settings{}), process(a).Latest()
	running, queued := a.Submit(s, reins.Prompt{Text: "wait"}), a.Submit(s, reins.Prompt{Text: "never"})
	there := b.Find(s.ID())
	rig.Await[event.MessageDelta](b, there.Run(running.ID()))
	equal(t, "owner", record(b, s).Owner, first.ID)
	must(process(a).Lock(a.Ctx, "door"))

	cable.Pull()
	equal(t, "code", b.Finish(there.Run(running.ID())).Code(), event.CodeInterrupted)
	equal(t, "it gave up before it was given up", first.Lapsed(), true)
	testbed.Await(t, "the release of its harness", func() bool { return len(cutOff.history()) == 2 })
	must(process(b).Lock(b.Ctx, "door"))()
	b.Ask(there, "meanwhile")

	cable.Plug()
	for _, run := range []*reins.Run{running, queued} {
		equal(t, "code", a.Finish(run).Code(), event.CodeInterrupted)
	}
	a.Ask(s, "back")
	holds(t, cutOff.lastTurn().Context, ">meanwhile<")
	equal(t, "prompts sent", len(cutOff.sent()), 2)
	equal(t, "the old id is alive", must(backstage.Of(a.Runtime).Store.Alive(a.Ctx, first.ID)), false)
}

// A machine that was suspended has a clock that stood still.
func TestSharedRuntimeLearnsOfALapseThatItsClockMissed(t *testing.T) {
	t.Parallel()
	url, speak := pgtest.URL(t), make(chan struct{})
	sleeper := &puppet{prompt: acts(func(ctx context.Context, _ *conn, t *driver.Turn) error {
		say(t, "early")
		<-speak
		say(t, "late")
		<-ctx.Done()
		return ctx.Err()
	})}
	a, b := tenant(t, url, 20*time.Second, sleeper), tenant(t, url, 0, &puppet{})
	s, first := a.Begin(reins.Settings{}), process(a).Latest()
	run := a.Submit(s, reins.Prompt{Text: "go"})
	rig.Await[event.MessageDelta](a, run)
	line := must(backstage.Of(b.Runtime).Store.Listen(b.Ctx, time.Minute))
	defer line.Close(b.Ctx)
	testbed.Await(t, "the eviction", func() bool {
		must(0, line.Evict(b.Ctx, []string{first.ID}))
		return !must(backstage.Of(b.Runtime).Store.Alive(b.Ctx, first.ID))
	})
	b.Ask(b.Find(s.ID()), "meanwhile")
	close(speak)

	o := a.Finish(run)
	equal(t, "code", o.Code(), event.CodeInterrupted)
	<-first.Context().Done()
	a.Ask(s, "back")
	lacks(t, a.Finish(run).String(), "late")
}

func TestSharedConductorDoesNothingMoreAfterALapse(t *testing.T) {
	t.Parallel()
	cable, p := pgtest.NewCable(t, pgtest.URL(t)), &puppet{}
	r := tenant(t, cable.URL, brief, p)
	s, lapsed, late := r.Begin(reins.Settings{}), make(chan error, 1), make(chan error, 1)
	run := must(s.Conduct(r.Ctx, reins.Prompt{Text: "go"}, func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
		context.AfterFunc(ctx, func() { lapsed <- context.Cause(ctx) })
		_, _ = c.Delegate(ctx, reins.Task{Agent: "first", Prompt: reins.Prompt{Text: "wait"}})
		must(process(r).Term(r.Ctx))
		_, err := c.Delegate(r.Ctx, reins.Task{Agent: "second", Prompt: reins.Prompt{Text: "too late"}})
		late <- err
		return reins.Result{Text: "all is well"}, nil
	}))
	child := rig.Await[event.AgentStarted](r, run)
	childRun := r.Find(child.Session).Run(child.Run)
	rig.Await[event.MessageDelta](r, childRun)

	cable.Pull()
	is(t, <-lapsed, store.ErrLapsed)
	cable.Plug()
	is(t, <-late, store.ErrLapsed)
	equal(t, "codes", []event.Code{r.Finish(run).Code(), r.Finish(childRun).Code()}, []event.Code{event.CodeInterrupted, event.CodeInterrupted})
	equal(t, "prompts sent", len(p.sent()), 1)
}

func TestSharedCloseDoesNotWaitForADatabaseThatIsGone(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	r := tenant(t, server.URL(t), brief, &puppet{})
	run := must(r.Begin(reins.Settings{}).Conduct(r.Ctx, reins.Prompt{Text: "go"}, delegating(reins.Task{Agent: "a", Prompt: reins.Prompt{Text: "wait"}})))
	rig.Await[event.AgentStarted](r, run)
	server.Stop(t)
	closed := make(chan error, 1)
	go func() { closed <- r.Close() }()
	testbed.Await(t, "the close", func() bool { return len(closed) > 0 })
	_, err := run.Result(r.Ctx)
	is(t, err, reins.ErrClosed)
}

func TestSharedCloseDoesNotWaitForAWriteThatGetsNoAnswer(t *testing.T) {
	t.Parallel()
	cable := pgtest.NewCable(t, pgtest.URL(t))
	r := tenant(t, cable.URL, brief, &puppet{})
	s := r.Begin(reins.Settings{})
	rig.Await[event.MessageDelta](r, r.Submit(s, reins.Prompt{Text: "wait"}))
	cable.Pull()
	renamed, closed := make(chan error, 1), make(chan error, 1)
	go func() { renamed <- s.Rename(context.Background(), "unheard") }()
	go func() { closed <- r.Close() }()
	testbed.Await(t, "the close and the write", func() bool { return len(closed) > 0 && len(renamed) > 0 })
	equal(t, "the write failed", <-renamed != nil, true)
}

func TestSharedLeaseMustBeLongEnough(t *testing.T) {
	_, err := reins.Open(t.Context(), reins.Options{
		Home: t.TempDir(), Database: pgtest.URL(t), Drivers: []driver.Driver{&puppet{}}, Limits: reins.Limits{Lease: time.Millisecond},
	})
	is(t, err, reins.ErrInvalid)
	holds(t, fmt.Sprint(err), "limits.lease")
}

func TestSharedRunOutlastsARestartOfTheDatabase(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := server.URL(t)
	a, b := tenant(t, url, 5*time.Minute, &puppet{prompt: runs}), tenant(t, url, 5*time.Minute, &puppet{})
	s := a.Begin(reins.Settings{})
	for _, stop := range []func(testing.TB){server.Stop, server.Crash} {
		run := a.Submit(s, reins.Prompt{Text: "make", Wait: true})
		there := b.Find(s.ID())
		request := rig.Await[event.RequestOpened](b, there.Run(run.ID()))
		stop(t)
		var answering sync.WaitGroup
		answering.Go(func() { is(t, there.Answer(b.Ctx, request.ID, reins.Reply{Decision: event.AllowOnce}), nil) })
		server.Start(t)
		answering.Wait()
		equal(t, "verdict", b.Finish(there.Run(run.ID())).Text, "true")
	}
}

func TestSharedCloseFreesAllAtOnce(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a, b := tenant(t, url, time.Hour, &puppet{}), tenant(t, url, time.Hour, &puppet{})
	s := a.Begin(reins.Settings{})
	rig.Await[event.MessageDelta](a, a.Submit(s, reins.Prompt{Text: "wait"}))
	must(process(a).Lock(a.Ctx, "door"))
	equal(t, "the lock is held", must(process(b).TryLock(b.Ctx, "door")) == nil, true)
	next, departed := b.Submit(b.Find(s.ID()), reins.Prompt{Text: "next"}), process(b).Heard(lease.Departures)

	is(t, a.Close(), nil)
	<-departed
	is(t, b.Finish(next).Err, nil)
	equal(t, "the lock is free", must(process(b).TryLock(b.Ctx, "door")) != nil, true)
}

func TestSharedLockAdmitsOneAtATime(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	var inside sync.Mutex
	var trying sync.WaitGroup
	for _, r := range []*rig.Rig{tenant(t, url, 0, &puppet{}), tenant(t, url, 0, &puppet{})} {
		for range 8 {
			trying.Go(func() {
				defer must(process(r).Lock(r.Ctx, "door"))()
				if !inside.TryLock() {
					t.Error("two hold the lock")
					return
				}
				defer inside.Unlock()
				must(r.Sessions(r.Ctx, reins.SessionQuery{}))
			})
		}
	}
	trying.Wait()
}

func TestSharedRacingAnswersHaveOneWinner(t *testing.T) {
	t.Parallel()
	url := pgtest.URL(t)
	a, b, c := tenant(t, url, 0, &puppet{prompt: runs}), tenant(t, url, 0, &puppet{}), tenant(t, url, 0, &puppet{})
	s := a.Begin(reins.Settings{})
	for range 10 {
		run := a.Submit(s, reins.Prompt{Text: "make", Wait: true})
		request := rig.Await[event.RequestOpened](a, run)
		won := make(chan event.Decision, 2)
		var racing sync.WaitGroup
		for decision, there := range map[event.Decision]*reins.Session{event.AllowOnce: b.Find(s.ID()), event.Deny: c.Find(s.ID())} {
			racing.Go(func() {
				if err := there.Answer(a.Ctx, request.ID, reins.Reply{Decision: decision}); err == nil {
					won <- decision
				} else if !errors.Is(err, reins.ErrAnswered) {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		equal(t, "winners", len(won), 1)
		equal(t, "decision", rig.Await[event.RequestResolved](a, run).Decision, <-won)
		a.Finish(run)
	}
}

// BenchmarkSharedWaitingSessions has 1000 runs wait for an approval, each with a
// reader, and reports what they ask of the database meanwhile.
func BenchmarkSharedWaitingSessions(b *testing.B) {
	cable := pgtest.NewCable(b, pgtest.URL(b))
	r := tenant(b, cable.URL, 0, &puppet{prompt: func(ctx context.Context, _ *conn, t *driver.Turn) error {
		say(t, fmt.Sprint(t.Authorize(ctx, driver.Action{Tool: event.Tool{ID: "t", Kind: event.Fetch}}).Allow))
		return nil
	}})
	dir := b.TempDir()
	for range 1000 {
		run := r.Submit(must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: dir})), reins.Prompt{Text: "make", Wait: true})
		rig.Await[event.RequestOpened](r, run)
		go func() { _, _ = run.Result(r.Ctx) }()
	}
	before := cable.Sent.Load()
	for b.Loop() {
		time.Sleep(time.Minute)
	}
	b.ReportMetric(float64(cable.Sent.Load()-before)/b.Elapsed().Seconds(), "queries/s")
}
