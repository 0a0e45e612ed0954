package reins_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// forgets makes a puppet that never saved the first session that it named.
func forgets(_ context.Context, _ *conn, nativeID string) error {
	if nativeID == "a1" {
		return driver.ErrSessionGone
	}
	return nil
}

func TestIdOfATurnStoppedBeforeItWasSavedIsReplacedOnce(t *testing.T) {
	prompted := make(chan struct{})
	p := &puppet{open: forgets, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if t.Text != "apple" {
			return obey(ctx, c, t)
		}
		close(prompted)
		<-ctx.Done()
		return ctx.Err()
	}}
	r, s := stage(t, reins.Options{}, p)
	run := r.Submit(s, reins.Prompt{Text: "apple"})
	<-prompted
	is(t, run.Cancel(r.Ctx), nil)
	is(t, r.Finish(run).Err, reins.ErrCancelled)

	holds(t, r.Ask(r.Restart(s), "berry").Notices("session_lost"), "anew")
	holds(t, p.lastTurn().Context, ">apple<")
	r.Ask(r.Restart(s), "cherry")
	equal(t, "context", p.lastTurn().Context, "")
	equal(t, "history", p.history(), []string{"open new", "release", "open a1", "release", "open new", "release", "open a2"})
}

func TestSafetyPlanModeAndModelOutlastACrashAndALostSession(t *testing.T) {
	p := &puppet{open: forgets, prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		edit := t.Authorize(ctx, driver.Action{Tool: event.Tool{Kind: event.Edit, Paths: []string{"x"}}})
		say(t, fmt.Sprint(c.Policy.Permission, " ", c.Model, " ", t.Model, " ", edit.Allow))
		if t.Text == "crash" {
			return driver.Errorf(event.CodeCrashed, "exit status 1")
		}
		return nil
	}}
	r, _ := stage(t, reins.Options{}, p)
	s := r.Begin(reins.Settings{Mode: reins.ModePlan, Permission: reins.Auto, Model: "m"})
	equal(t, "code", r.Do(s, reins.Prompt{Text: "crash"}).Code(), event.CodeCrashed)
	o := r.Ask(s, "write")
	holds(t, o.Notices("session_lost"), "anew")
	equal(t, "answer", o.Text, "readonly m m false")
}

func TestStrayKeyIsUnsetForOneHarnessOnly(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	bed.Setenv("STRAY_KEY=dummy")
	p := &puppet{prompt: func(_ context.Context, c *conn, t *driver.Turn) error {
		say(t, "key: "+c.Harness.Getenv("STRAY_KEY")+".")
		return nil
	}}
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{p},
		Harnesses: map[string]reins.Harness{"subscription": {Driver: "a", UnsetEnv: []string{"STRAY_KEY"}}},
	})
	s := r.Begin(reins.Settings{})
	equal(t, "unset", r.Do(s, on("subscription", "go")).Text, "key: .")
	equal(t, "kept", r.Do(s, on("a", "go")).Text, "key: dummy.")
}
