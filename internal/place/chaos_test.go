//go:build postgres && unix

package place_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
	"github.com/reins/reins/internal/testbed/pgtest"
)

// Each step of the chain leaves a mark in the home of the node that really does it:
// a command by itself, and a turn by what its harness is sent.
const chain = `
inputs: {n: string}
steps:
  once:
    command: [sh, -c, 'echo "mark-$N-once" >> "$REINS_HOME/effects"']
    env: {N: "${{ inputs.n }}"}
  turn:
    needs: once
    prompt: "mark-${{ inputs.n }}-turn\npace 4 25"
  again:
    needs: turn
    command: [sh, -c, 'echo "mark-$N-again" >> "$REINS_HOME/effects"']
    env: {N: "${{ inputs.n }}"}
    rerun: true
`

type chaos struct {
	rig
	// steady is the node that is neither killed nor frozen.
	steady *fleet.Node
	// numbers has the input of each flow, by id.
	numbers map[string]string
}

// REINS_TEST_SEED chooses the order of the faults, their moments, and how PostgreSQL goes down.
func TestThreeHundredFlowsOutliveAKillAFreezeAndARestart(t *testing.T) {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("REINS_TEST_SEED"), "1"), 10, 64)
	must(t, err)
	random := rand.New(rand.NewPCG(seed, seed))
	postgres := pgtest.Start(t)
	c := chaos{rig: newRig(t, "chain", chain), numbers: map[string]string{}}
	c.Database, c.Lease = postgres.URL(t), 4*time.Second
	c.Config = fmt.Sprintf("default_harness = 'load'\nharness.load = { driver = 'acp', command = ['sh', '-c', %q, %q] }\n",
		`tee -a "$REINS_HOME/effects" | "$0"`, testbed.Loadagent(t)[0])
	killed, frozen := c.add("killed", 4), c.add("frozen", 4)
	c.steady = c.add("steady", 4)

	faults := []func(){
		func() {
			c.freezeAtWork(killed)
			killed.Kill()
		},
		func() {
			c.freezeAtWork(frozen)
			c.steady.AwaitState("frozen", "down")
			done := c.completed()
			c.until("the others to go on", func() bool { return c.completed() >= min(done+6, len(c.numbers)) })
			frozen.Thaw()
			c.steady.AwaitState("frozen", "up")
		},
		func() {
			if random.IntN(2) == 0 {
				postgres.Stop(t)
			} else {
				postgres.Crash(t)
			}
			postgres.Start(t)
		},
	}
	for _, i := range random.Perm(len(faults)) {
		c.post(80)
		moment := min(c.completed()+random.IntN(5), len(c.numbers))
		c.until("the moment of a fault", func() bool { return c.completed() >= moment })
		faults[i]()
	}
	c.post(300 - len(c.numbers))
	c.until("every flow to end", func() bool { return c.count("reins.placements") == 0 })

	c.checkLogs()
	c.checkSteps(killed, frozen, c.steady)
}

// post starts more flows.
func (c chaos) post(flows int) {
	first := len(c.numbers)
	for i, id := range c.startMany(c.steady, flows, "chain", func(i int) object { return object{"n": strconv.Itoa(first + i)} }) {
		c.numbers[id] = strconv.Itoa(first + i)
	}
}

func (c chaos) completed() int {
	return c.count(`reins.events e JOIN reins.sessions s ON s.id = e.session WHERE s.parent IS NULL AND type = 'run.completed'`)
}

// until waits for as long as flows keep ending. Meanwhile it has the commands that were cut short run again.
func (c chaos) until(what string, holds func() bool) {
	c.t.Helper()
	for done, since := 0, time.Now(); !holds(); time.Sleep(200 * time.Millisecond) {
		if now := c.completed(); now > done {
			done, since = now, time.Now()
		} else if time.Since(since) > 2*time.Minute {
			c.t.Fatalf("still waiting for %s, with %d flows completed", what, done)
		}
		c.query(func(rows pgx.Rows) error {
			var id string
			err := rows.Scan(&id)
			c.answer(c.steady, get(c.steady, id), rest.Reply{Decision: event.Accept, Answers: [][]string{{"Run it again"}}})
			return err
		}, `SELECT session FROM reins.requests WHERE decision = ''`)
	}
}

// freezeAtWork freezes a node at a moment when it is in the middle of flows.
func (c chaos) freezeAtWork(n *fleet.Node) {
	c.until(n.Name+" to be at work", func() bool {
		n.Freeze()
		atWork := c.count(`reins.queue q JOIN reins.nodes n ON n.process = q.client JOIN reins.sessions s ON s.id = q.session
			WHERE n.name = $1 AND s.parent IS NOT NULL`, n.Name) > 0
		if !atWork {
			n.Thaw()
			if c.completed() == len(c.numbers) {
				c.post(12)
			}
		}
		return atWork
	})
}

// checkLogs wants every session's log gapless, and made of whole runs one after
// another. Two writers would have mixed their runs, or their chunks.
func (c chaos) checkLogs() {
	var session, open, said string
	var next int64
	sessions := 0
	c.query(func(rows pgx.Rows) error {
		var id, kind, run, data string
		var seq, last int64
		err := rows.Scan(&id, &seq, &kind, &run, &data, &last)
		if id != session {
			session, open, next = id, "", 1
			sessions++
		}
		if seq != next {
			c.t.Errorf("session %s: got seq %d, want %d", id, seq, next)
		}
		next = seq + 1
		if kind == "run.started" && open == "" {
			open, said = run, ""
		} else if run != open || kind == "run.started" {
			c.t.Errorf("session %s: %s of run %s is at seq %d, where the open run is %q", id, kind, run, seq, open)
		}
		switch kind {
		case "message.delta":
			var delta event.MessageDelta
			err = cmp.Or(err, json.Unmarshal([]byte(data), &delta))
			said += delta.Text
		case "run.completed", "run.failed", "run.cancelled":
			open = ""
			for i, chunk := range strings.Split(said, "\n") {
				if chunk != "" && !strings.HasPrefix(chunk, fmt.Sprint(i+1, " ")) && !c.isFlow(id) {
					c.t.Errorf("session %s: the chunks of run %s are out of order: %q", id, run, said)
				}
			}
		}
		if seq == last && open != "" {
			c.t.Errorf("session %s: run %s never ended", id, open)
		}
		return err
	}, `SELECT session, seq, type, run, data, last_seq FROM reins.events JOIN reins.sessions ON id = session ORDER BY session, seq`)

	if short := c.count(`reins.sessions s WHERE last_seq <> (SELECT COUNT(*) FROM reins.events WHERE session = s.id)`); short > 0 || sessions != 2*len(c.numbers) {
		c.t.Errorf("got %d logs, of which %d lack their end; want one for each of %d flows and one for its turn", sessions, short, len(c.numbers))
	}
}

func (c chaos) isFlow(session string) bool { return c.numbers[session] != "" }

// checkSteps holds what the steps really did against the log. Each mark needs a
// start that its node logged before the step had finished.
func (c chaos) checkSteps(nodes ...*fleet.Node) {
	mark := regexp.MustCompile(`mark-\d+-[a-z]+`)
	marks := map[string]map[string]int{} // by mark and node
	for _, n := range nodes {
		text, err := os.ReadFile(filepath.Join(n.Home, "effects"))
		must(c.t, err)
		for line := range strings.Lines(string(text)) {
			if m := mark.FindString(line); m != "" {
				if marks[m] == nil {
					marks[m] = map[string]int{}
				}
				marks[m][n.Name]++
			}
		}
	}

	takenFrom, repeated := map[string]int{}, 0
	for id, n := range c.numbers {
		if state := get(c.steady, id); state.Status != flow.Completed {
			c.t.Errorf("flow %s is %s: %s%s", id, state.Status, state.Error, state.Reason)
			continue
		}
		var node string
		starts, finished, permitted := map[[2]string]int{}, map[string]int{}, 0
		for _, e := range c.steady.Events(id) {
			switch d := e.Data.(type) {
			case event.FlowStarted:
				takenFrom[node]++
				node = d.Node
			case event.StepStarted:
				if starts[[2]string{d.Path, node}]++; finished[d.Path] > 0 {
					c.t.Errorf("flow %s: step %s began again after it had finished", id, d.Path)
				}
			case event.StepFinished:
				finished[d.Path]++
			case event.RequestResolved:
				if d.Decision == event.Accept {
					permitted++
				}
			}
		}
		for _, step := range []string{"once", "turn", "again"} {
			times := 0
			for node, did := range marks["mark-"+n+"-"+step] {
				if times += did; did > starts[[2]string{step, node}] {
					c.t.Errorf("flow %s: %s did step %s %d times, and logged %d starts", id, node, step, did, starts[[2]string{step, node}])
				}
			}
			if times == 0 || finished[step] != 1 || step == "once" && times > 1+permitted {
				c.t.Errorf("flow %s: step %s was done %d times and finished %d times, with %d reruns allowed", id, step, times, finished[step], permitted)
			}
			repeated += times - 1
		}
	}
	if delete(takenFrom, ""); takenFrom["killed"] == 0 || takenFrom["frozen"] == 0 {
		c.t.Errorf("flows were taken up from %v; want some from the killed node and some from the frozen one", takenFrom)
	}
	c.t.Logf("of %d flows, these were taken up from each node: %v; %d steps that were cut short had their effect again", len(c.numbers), takenFrom, repeated)
}
