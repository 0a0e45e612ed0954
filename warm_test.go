package reins_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func awaitHistory(t *testing.T, p *puppet, want ...string) {
	t.Helper()
	testbed.Await(t, "the harness's history", func() bool { return slices.Equal(p.history(), want) })
}

func warmOn(t *testing.T, r *rig.Rig, s *reins.Session, harness string) {
	t.Helper()
	equal(t, "error", s.Warm(r.Ctx, reins.Settings{Harness: harness}), nil)
}

func neverReady(ctx context.Context, _ *conn, _ string) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestARunTakesOverAHarnessThatIsWarming(t *testing.T) {
	ready := make(chan struct{})
	p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
		c.Host.Notify(event.Notice{Topic: "start", Text: "said at the start"})
		<-ready
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	warmOn(t, r, s, "a")
	awaitHistory(t, p, "open new")
	info := must(s.Info(r.Ctx))
	equal(t, "state", info.State, reins.SessionIdle)
	equal(t, "events", info.LastSeq, 0)

	run := r.Submit(s, reins.Prompt{Text: "one"})
	rig.Await[event.MessageUser](r, run)
	close(ready)
	outcome := r.Finish(run)
	equal(t, "answer", outcome.Text, "re: one")
	holds(t, outcome.Notices("start"), "said at the start")
	equal(t, "notices of the next run", r.Ask(s, "two").Notices("start"), "")
	equal(t, "history", p.history(), []string{"open new"})
}

func TestWarmingReleasesOnlyHarnessesThatNoRunHasUsed(t *testing.T) {
	a, b, c := &puppet{}, &puppet{name: "b"}, &puppet{name: "c"}
	r, s := stage(t, reins.Options{}, a, b, c)
	r.Ask(s, "one")
	warmOn(t, r, s, "b")
	awaitHistory(t, b, "open new")
	warmOn(t, r, s, "c")
	awaitHistory(t, b, "open new", "release")

	equal(t, "switches", rig.All[event.HarnessSwitched](r.Ask(s, "two")), []event.HarnessSwitched{{From: "a", To: "c", Turns: 1}})
	holds(t, c.lastTurn().Context, "re: one")
	equal(t, "a's history", a.history(), []string{"open new"})
	equal(t, "c's history", c.history(), []string{"open new"})
}

func TestAWarmHarnessIsRestartedForOtherRights(t *testing.T) {
	p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
		c.record("as %s", c.Policy.Permission)
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	warmOn(t, r, s, "a")
	awaitHistory(t, p, "open new", "as ask")
	r.Do(s, reins.Prompt{Text: "one", Settings: reins.Settings{Permission: reins.ReadOnly}})
	equal(t, "history", p.history(), []string{"open new", "as ask", "release", "open new", "as readonly"})
}

func TestAWarmUpHasTheSettingsOfThePromptToCome(t *testing.T) {
	p := &puppet{open: func(_ context.Context, c *conn, _ string) error {
		c.record("without the user's config: %t", c.NoUserConfig)
		return nil
	}}
	r, s := stage(t, reins.Options{}, p)
	settings := reins.Settings{NoUserConfig: true}
	equal(t, "error", s.Warm(r.Ctx, settings), nil)
	awaitHistory(t, p, "open new", "without the user's config: true")
	r.Do(s, reins.Prompt{Text: "one", Settings: settings})
	equal(t, "history", len(p.history()), 2)
}

func TestLosingASessionThatHeldNothingIsNoNews(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if len(c.sent()) == 1 {
			return driver.ErrSessionGone
		}
		return obey(ctx, c, t)
	}}
	r, s := stage(t, reins.Options{}, p)
	warmOn(t, r, s, "a")
	awaitHistory(t, p, "open new")
	equal(t, "notices", r.Ask(s, "one").Notices("session_lost"), "")
	equal(t, "history", p.history(), []string{"open new", "release", "open new"})
}

func TestAStuckWarmUpHoldsUpNothing(t *testing.T) {
	for name, act := range map[string]func(*testing.T, *rig.Rig, *reins.Session){
		"another harness": func(t *testing.T, r *rig.Rig, s *reins.Session) {
			equal(t, "answer", r.Do(s, on("b", "one")).Text, "re: one")
		},
		"another process": func(t *testing.T, r *rig.Rig, s *reins.Session) {
			other := r.Another()
			equal(t, "answer", other.Do(other.Find(s.ID()), on("b", "one")).Text, "re: one")
		},
		"a cancel": func(t *testing.T, r *rig.Rig, s *reins.Session) {
			run := r.Submit(s, on("a", "one"))
			rig.Await[event.MessageUser](r, run)
			equal(t, "error", run.Cancel(r.Ctx), nil)
			equal(t, "cancelled", errors.Is(r.Finish(run).Err, reins.ErrCancelled), true)
		},
		"a delete": func(t *testing.T, r *rig.Rig, s *reins.Session) {
			equal(t, "error", s.Delete(r.Ctx), nil)
			testbed.Await(t, "its folder to go", func() bool { return !r.Bed.Exists(filepath.Join(r.Bed.ReinsHome, "sessions", s.ID())) })
		},
		"a close": func(t *testing.T, r *rig.Rig, _ *reins.Session) { equal(t, "error", r.Close(), nil) },
	} {
		t.Run(name, func(t *testing.T) {
			p := &puppet{open: neverReady}
			r, s := stage(t, reins.Options{}, p, &puppet{name: "b"})
			warmOn(t, r, s, "a")
			awaitHistory(t, p, "open new")
			act(t, r, s)
			awaitHistory(t, p, "open new", "release")
		})
	}
}

func TestTheNextRunReportsWhatStoppedAWarmUp(t *testing.T) {
	p := &puppet{open: func(context.Context, *conn, string) error { return errors.New("out of sorts") }}
	r, s := stage(t, reins.Options{}, p)
	warmOn(t, r, s, "a")
	awaitHistory(t, p, "open new", "release")
	equal(t, "events", must(s.Info(r.Ctx)).LastSeq, 0)
	holds(t, r.Do(s, on("a", "one")).Err.Error(), "out of sorts")
}
