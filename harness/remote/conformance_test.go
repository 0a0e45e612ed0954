//go:build unix

package remote_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/remote"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

const modelVariable = "FAR_MODEL_URL"

// inFront is the driver before a real harness. The suite makes the home, the workspace
// and the model, so the second server is started once the first probe shows where they are.
type inFront struct {
	driver.Driver
	t      *testing.T
	behind driver.Description
	far    *farSide
	dir    string
}

func (d *inFront) Describe() driver.Description {
	about := d.Driver.Describe()
	about.Fixture = d.behind.Fixture
	about.Fixture.Subscriber = nil // the far side has its variables
	return about
}

func (d *inFront) Probe(ctx context.Context, h driver.Harness) driver.Status {
	if d.far == nil {
		model, home := h.Getenv(modelVariable), h.Getenv("HOME")
		var config strings.Builder
		fmt.Fprintf(&config, "[harness.agent]\ndriver = %q\nendpoint = { url = %q }\n[harness.subscriber]\ndriver = %[1]q\n", d.behind.Name, model)
		for name, value := range d.behind.Fixture.Subscriber(model) {
			fmt.Fprintf(&config, "env.%s = %q\n", name, value)
		}
		// None of this may count.
		wide := "permission = 'auto'\nallow = ['read', 'edit', 'shell', 'fetch', 'other']\nsafe_commands = ['sort *', 'touch *']\n"
		d.far, d.dir = newFarSide(d.t, wide+"limits.grace = '15s'\n"+config.String()), filepath.Join(filepath.Dir(home), "work")
		d.far.Setenv("HOME=" + home)
		d.far.start()
	}
	return d.Driver.Probe(ctx, d.aim(h))
}

// New has the server stop with each runtime. A resume is then a real one, and no
// harness is left to write in the home while the suite removes it.
func (d *inFront) New(cfg driver.Config) driver.Conn {
	if cfg.DriverScope != nil {
		if d.far.cmd.ProcessState != nil {
			d.far.start()
		}
		cfg.DriverScope.Defer(func(context.Context) error {
			d.far.stop(syscall.SIGTERM)
			return nil
		})
		cfg.Harness = d.aim(cfg.Harness)
	}
	return d.Driver.New(cfg)
}

func (d *inFront) aim(h driver.Harness) driver.Harness {
	h.RemoteToken, h.Remote = token, driver.Remote{URL: "http://" + d.far.addr, Harness: "agent", Dir: d.dir}
	if h.Name == "subscriber" {
		h.Remote.Harness = h.Name
	}
	return h
}

// The suite holds the permission modes, so it runs with the safety tests.
func TestSafetyAndConformance(t *testing.T) {
	testbed.Real(t, claude.New())
	t.Parallel()
	testbed.Binary(t) // which may take longer to build than a probe may last
	d, bed := &inFront{Driver: remote.New(), t: t, behind: claude.New().Describe()}, testbed.New(t)
	opts := drivertest.Options{
		Env: bed.Env, Dir: bed.Mkdir("suite"), EndpointEnv: modelVariable,
		Harness: reins.Harness{Remote: driver.Remote{URL: "http://127.0.0.1", TokenEnv: tokenVariable, Harness: "agent", Dir: "aimed later"}},
	}
	opts.Only = rig.Features()
	claims := d.Describe().Claims
	opts.Progress = func(r drivertest.Result) {
		t.Logf("%s: %s: %s", r.Feature, r.Stage, strings.Join(r.Observations, "; "))
		// The login cannot be judged without an endpoint to compare it with, and the suite's tools and skills are this side's.
		judged := claims[r.Feature].Limit == "" && r.Feature != driver.AuthStatus || r.Feature == driver.Subagents
		if r.Violation != nil {
			t.Errorf("%s: %v", r.Feature, r.Violation)
		} else if judged && r.Stage != driver.Executed {
			t.Errorf("%s got to the stage %q, want %q", r.Feature, r.Stage, driver.Executed)
		}
	}
	_, err := drivertest.Check(t.Context(), d, opts)
	must(t, err)
}
