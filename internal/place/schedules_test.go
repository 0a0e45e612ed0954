//go:build postgres && unix

package place_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
)

type schedule struct{ Firings []reins.Firing }

// awaitFiring returns a schedule's only firing once it has that state, and that in its reason.
func (r rig) awaitFiring(via *fleet.Node, name string, state reins.FiringState, reason string) reins.Firing {
	r.t.Helper()
	var firings []reins.Firing
	testbed.Await(r.t, fmt.Sprintf("the firing of %s to be %s %s", name, state, reason), func() bool {
		firings = fleet.Call[schedule](via, "GET /v1/schedules/"+name, nil).Firings
		return len(firings) > 0 && firings[0].State == state && strings.Contains(firings[0].Reason, reason)
	})
	if len(firings) != 1 {
		r.t.Errorf("schedule %s has the firings %+v, want one", name, firings)
	}
	return firings[0]
}

func TestAScheduleWaitsForItsLabelAndKeepsItsRights(t *testing.T) {
	t.Parallel()
	r := newRig(t, "hello", hello)
	laptop := r.Prepare("laptop")
	add := func(args ...string) *terminal {
		c := r.terminal(laptop, append([]string{"schedule", "add", "--at", "+4s", "--label", "gpu"}, args...)...)
		c.ends(0)
		return c
	}
	add("--name", "prompt", "permit edit").says("No server is running")
	plain := r.add("plain", 1)
	if said := r.ReadFile(add("--name", "flow", "--flow", "hello").stderr); strings.Contains(said, "No server") {
		t.Errorf("with a node on another home: %s", said)
	}
	r.awaitFiring(plain, "prompt", reins.FiringQueued, "plain lacks the label gpu")
	r.awaitFiring(plain, "flow", reins.FiringQueued, "plain lacks the label gpu")
	again := r.terminal(laptop, "schedule", "run", "prompt")
	again.ends(1)
	again.says("start a node that fits it")

	r.Config += "allow = ['edit']\n"
	r.add("gpu", 1, "--label", "gpu")
	r.awaitFiring(plain, "prompt", reins.FiringWaiting, "") // it asks, and leaves its room to the flow
	r.await(plain, r.awaitFiring(plain, "flow", reins.FiringCompleted, "").Session, flow.Completed, "gpu")
	if got := r.terminal(laptop, "schedule", "run", "flow").ends(0); got != "hello" {
		t.Errorf("fired from a terminal: got %q", got)
	}
}

// The one node is stopped in the middle of a burst of firings, so that they are at every stage.
func TestSchedulesFireOnceThoughTheirNodeIsKilledOrFrozen(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"killed", "frozen"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			const schedules = 16
			r := newRig(t, "mark", "inputs: {n: string}\nsteps: {mark: {prompt: 'echo ${{ inputs.n }}'}}")
			steady := r.add("steady", 4, "--drained")
			r.Lease = 3 * time.Second
			victim := r.add("victim", 4)
			for i := range schedules {
				body := object{"name": fmt.Sprint("s", i), "at": "+4s", "dir": r.Dir, "prompt": "pace 3 100"}
				if i%2 == 0 {
					body["prompt"], body["flow"], body["inputs"] = "", "mark", object{"n": fmt.Sprint(i)}
				}
				steady.Do("POST /v1/schedules", body)
			}
			testbed.Await(t, "a firing to make its session", func() bool { return r.count("reins.sessions") > 0 })
			if victim.Freeze(); fault == "killed" {
				victim.Kill()
			}
			steady.Do("POST /v1/nodes/steady/undrain", nil)
			steady.AwaitState("victim", "down")
			if fault == "frozen" {
				victim.Thaw()
				steady.AwaitState("victim", "up")
			}

			for i := range schedules {
				var firings []reins.Firing
				testbed.Await(t, "a firing to end", func() bool {
					firings = fleet.Call[schedule](steady, fmt.Sprint("GET /v1/schedules/s", i), nil).Firings
					return len(firings) > 0 && !firings[0].Going()
				})
				// A prompt that had begun is cut short with its node, and a flow is taken up.
				if f := firings[0]; len(firings) != 1 || f.Session == "" || i%2 == 0 && f.State != reins.FiringCompleted {
					t.Errorf("schedule %d has the firings %+v", i, firings)
				}
			}
			testbed.Await(t, "the board to be empty", func() bool { return r.count("reins.placements") == 0 })
			if got := r.count("reins.sessions WHERE parent IS NULL"); got != schedules {
				t.Errorf("%d schedules made %d sessions", schedules, got)
			}
			if twice := r.count(`(SELECT FROM reins.events JOIN reins.sessions ON id = session
				WHERE parent IS NULL AND group_name = '' AND type = 'message.delta' GROUP BY session HAVING COUNT(DISTINCT run) > 1) twice`); twice > 0 {
				t.Errorf("%d prompts were answered twice", twice)
			}
		})
	}
}
