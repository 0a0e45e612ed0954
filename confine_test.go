//go:build linux

package reins_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestSafetyPlanModeIsConfinedUntilThePlanIsAccepted(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		home := c.Harness.Getenv("HOME")
		confined := c.Host.Confine(filepath.Join(home, "first")) && c.Host.Confine(filepath.Join(home, "second"))
		name := string(c.Policy.Permission)
		_, _ = c.Harness.Output(ctx, driver.Command{Program: "touch", Args: []string{name, home + "/first/x", home + "/second/x"}, Dir: c.Dir})
		say(t, fmt.Sprint(name, " ", confined))
		if confined {
			t.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: "Touch it."})
		}
		return nil
	}}
	r, _ := stage(t, reins.Options{Ask: func(context.Context, event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: event.Accept}
	}}, p)
	o := r.Ask(r.Begin(reins.Settings{Mode: reins.ModePlan, Permission: reins.Auto}), "plan")

	equal(t, "first answer", rig.All[event.MessageCompleted](o)[0].Text, "readonly true")
	equal(t, "answer", o.Text, "auto false")
	equal(t, "notices", strings.Count(o.Notices("sandbox"), "\n"), 1)
	equal(t, "written while planning", r.Bed.Exists("readonly"), false)
	for _, name := range []string{"auto", r.Bed.Home + "/first/x", r.Bed.Home + "/second/x"} {
		equal(t, name, r.Bed.Exists(name), true)
	}
}
