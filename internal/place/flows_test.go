//go:build postgres && unix

package place_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
	"github.com/reins/reins/internal/testbed/pgtest"
)

const (
	hello = "steps: {say: {prompt: echo hello}}\noutput: ${{ steps.say.text }}\n"
	// gated goes on until the workspace has a file named open.
	gated = "steps: {wait: {command: [sh, -c, 'echo >> began; until [ -e open ]; do sleep 0.05; done']}}\n"
	asks  = "steps:\n  before: {command: [sh, -c, 'echo >> began']}\n  ask: {needs: before, approval: go on}\n"
)

func (r rig) began(times int) {
	r.t.Helper()
	testbed.Await(r.t, fmt.Sprint(times, " commands to begin"), func() bool { return r.Exists("began") && len(r.ReadFile("began")) >= times })
	if got := len(r.ReadFile("began")); got != times {
		r.t.Errorf("%d commands began, want %d", got, times)
	}
}

func TestAFlowRunsWhereItsLabelsAndHarnessesAre(t *testing.T) {
	t.Parallel()
	r := newRig(t, "hello", hello, "heavy", "labels: gpu\n"+hello, "calls", "steps: {inner: {flow: heavy}}", "other", "steps: {say: {prompt: echo hi, harness: other}}")
	plain := r.add("plain", 4)
	waiting, unwanted := r.start(plain, "calls"), r.start(plain, "hello", "labels", []string{"region=eu"})
	r.await(plain, waiting, flow.Queued, "no node fits: plain lacks the label gpu")
	r.await(plain, r.start(plain, "hello"), flow.Completed, "plain") // it is not held up by those before it

	if status, answer := plain.Try("POST /v1/flow-runs/"+unwanted+"/resume", nil); status != http.StatusConflict {
		t.Errorf("resuming a queued flow: got %d %s", status, answer)
	}
	plain.Do("POST /v1/flow-runs/"+unwanted+"/cancel", nil)
	r.await(plain, unwanted, flow.Cancelled, "")
	for _, body := range []object{{"flow": "hello", "labels": []string{"a b"}}, {"flow": "other"}, {"flow": "hello", "harness": "other"}} {
		body["dir"] = r.Dir
		if status, answer := plain.Try("POST /v1/flow-runs", body); status/100 != 4 {
			t.Errorf("starting %v: got %d %s", body, status, answer)
		}
	}

	r.Config += fmt.Sprintf("harness.other = { driver = 'acp', command = [%q] }\n", testbed.Loadagent(t)[0])
	r.add("rich", 4, "--label", "gpu", "--label", "region=eu")
	r.await(plain, waiting, flow.Completed, "rich")
	r.await(plain, r.start(plain, "other"), flow.Completed, "rich")
	if got := r.await(plain, r.start(plain, "hello", "harness", "other"), flow.Completed, "rich"); got.Steps[0].Harness != "other" {
		t.Errorf("the turn ran on %q, want other", got.Steps[0].Harness)
	}
	r.await(plain, unwanted, flow.Cancelled, "")
	plain.Do("POST /v1/flow-runs/"+unwanted+"/resume", nil)
	r.await(plain, unwanted, flow.Completed, "rich")
}

func TestWorkSpreadsWithinCapacityAndWaitsForItsWorkspace(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gated", gated, "asks", asks)
	a, _ := r.add("a", 2), r.add("b", 2)
	var asking []string
	for range 4 {
		asking = append(asking, r.start(a, "asks"))
	}
	testbed.Await(t, "the flows that only ask to leave their room", func() bool { return r.count("reins.placements WHERE resting") == 4 })
	var ids, nodes []string
	for range 4 {
		ids = append(ids, r.start(a, "gated"))
		r.began(4 + len(ids))
		nodes = append(nodes, get(a, ids[len(ids)-1]).Node)
	}
	if nodes[0] == nodes[1] || nodes[2] == nodes[3] {
		t.Errorf("the flows went to %v, want each to the emptier node", nodes)
	}
	last := r.start(a, "gated")
	r.await(a, last, flow.Queued, "waiting for room on a or b")
	for _, id := range asking { // they go on although their nodes are full
		r.approve(a, id)
		r.await(a, id, flow.Completed, "")
	}
	r.began(8)

	gone := r.Mkdir("elsewhere")
	r.WriteFile(filepath.Join(gone, ".reins/flows/hello.yaml"), hello)
	homeless := r.start(a, "hello", "dir", gone)
	must(t, os.RemoveAll(gone))
	r.WriteFile("open", "")
	r.await(a, last, flow.Completed, "")
	r.await(a, homeless, flow.Queued, fmt.Sprintf("a has no folder %s; b has no folder %[1]s", gone))
	must(t, os.Mkdir(gone, 0o700))
	r.await(a, homeless, flow.Completed, "")

	const journal = "reins_flows.workflow_status WHERE attributes ->> 'flow' = $1"
	if r.count(journal, last) != 1 {
		t.Fatalf("the journal has %d rows of a flow with one step", r.count(journal, last))
	}
	for _, id := range slices.Concat(asking, ids, []string{last, homeless}) {
		a.Do("DELETE /v1/sessions/"+id, nil)
	}
	testbed.Await(t, "DBOS to be empty", func() bool {
		return r.count("reins_flows.workflow_status")+r.count("reins_flows.workflow_input")+r.count("reins_flows.workflow_output") == 0
	})
}

func TestADrainFinishesWorkAndHandsOnWhatOnlyAsks(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gated", gated, "asks", asks, "hello", hello)
	a := r.add("a", 2)
	asking, working := r.start(a, "asks"), r.start(a, "gated")
	r.began(2)
	a.Do("POST /v1/nodes/a/drain", nil)
	r.await(a, asking, flow.Queued, "a is draining")
	late := r.start(a, "hello")
	r.await(a, working, flow.Running, "a")
	r.WriteFile("open", "")
	a.AwaitState("a", "drained")
	r.await(a, working, flow.Completed, "a")

	r.add("b", 2)
	r.await(a, late, flow.Completed, "b")
	r.approve(a, asking)
	r.await(a, asking, flow.Completed, "b")
	r.began(2)
}

func TestACommandThatWasCutShortIsNotRunAgainUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "gated", gated)
	a := r.add("a", 2)
	id := r.start(a, "gated")
	r.began(1)
	a.Do("POST /v1/flow-runs/"+id+"/cancel", nil)
	a.Do("POST /v1/flow-runs/"+id+"/resume", object{"rerun": true}) // which is for this once
	r.began(2)
	b := r.add("b", 2)
	a.Stop()
	r.answer(b, r.await(b, id, flow.Waiting, "b"), rest.Reply{Decision: event.Accept, Answers: [][]string{{"Take it as done"}}})
	r.await(b, id, flow.Completed, "b")
	r.began(2)
}

func TestAThawedNodeCannotSpoilTheJournal(t *testing.T) {
	t.Parallel()
	r := newRig(t, "late", `
steps:
  where: {command: [sh, -c, 'echo >> began; until [ -e open ]; do sleep 0.05; done; printf %s "$REINS_HOME"; echo >> ended'], rerun: true}
  ask: {needs: where, approval: go on}
output: ${{ steps.where.stdout }}
`)
	r.Lease = 3 * time.Second
	a := r.add("a", 2)
	id := r.start(a, "late")
	r.began(1)
	a.Freeze()
	r.Lease = time.Minute
	b := r.add("b", 2)
	r.WriteFile("open", "") // so the frozen node's command ends well, and its result is on its way
	r.await(b, id, flow.Waiting, "b")
	a.Thaw()
	b.AwaitState("a", "up")
	b.Do("POST /v1/flow-runs/"+id+"/cancel", nil)
	b.Do("POST /v1/flow-runs/"+id+"/resume", nil)
	r.approve(b, id)
	if got := r.await(b, id, flow.Completed, "").Text; got != b.Home {
		t.Errorf("got the result of %s, want that of %s", got, b.Home)
	}
	if results := r.count("reins_flows.workflow_status WHERE status = 'SUCCESS' AND workflow_uuid LIKE '% where@1'"); results != 1 {
		t.Errorf("the journal has %d results of one step", results)
	}
}

func TestFlowsGoOnAfterTheDatabaseWasAwayForLongerThanALease(t *testing.T) {
	t.Parallel()
	postgres := pgtest.Start(t)
	r := newRig(t, "long", `
steps:
  first: {command: [sh, -c, 'echo >> began']}
  wait: {needs: first, rerun: true, command: [sh, -c, 'echo $$ > next; mv next pid; until [ -e open ]; do sleep 0.05; done']}
`)
	r.Database, r.Lease = postgres.URL(t), 3*time.Second
	a := r.add("a", 1)
	id := r.start(a, "long")
	testbed.Await(t, "the second step", func() bool { return r.Exists("pid") })
	pid, err := strconv.Atoi(strings.TrimSpace(r.ReadFile("pid")))
	must(t, err)
	postgres.Stop(t)
	testbed.Await(t, "the node to kill its command", func() bool { return syscall.Kill(pid, 0) != nil })
	r.WriteFile("open", "")
	postgres.Start(t)
	r.await(a, id, flow.Completed, "a")
	r.began(1)
}

func TestAWorktreeIsMadeOnItsNodeAndKeepsTheFlowThere(t *testing.T) {
	t.Parallel()
	r := newRig(t, "copy", "worktree: true\nsteps:\n  where: {command: [pwd]}\n  ask: {needs: where, approval: go on}\n")
	for _, args := range []string{"init -q", "-c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first"} {
		must(t, r.Command("git", strings.Fields(args)...).Run())
	}
	a := r.add("a", 2, "--drained")
	id := r.start(a, "copy")
	b := r.add("b", 2)
	if state := r.await(a, id, flow.Waiting, "b"); !strings.HasPrefix(state.Steps[0].Text, b.Home) || !strings.HasPrefix(state.Worktree.Path, b.Home) {
		t.Errorf("the flow worked in %s, want a worktree in %s", state.Steps[0].Text, b.Home)
	}
	a.Do("POST /v1/nodes/a/undrain", nil)
	b.Stop()
	r.await(a, id, flow.Queued, "its worktree is on b, which is stopped")
	b.Start()
	r.approve(a, id)
	r.await(a, id, flow.Completed, "b")
}

func TestWorkKeepsItsRightsWhereverItLands(t *testing.T) {
	t.Parallel()
	r := newRig(t, "edits", "steps: {try: {prompt: permit edit}}\noutput: ${{ steps.try.text }}", "runs", "steps: {try: {command: [touch, made]}}", "gated", gated)
	base := r.Config
	r.Config = base + "deny = ['shell:touch *']\n"
	strict := r.add("strict", 2, "--drained")
	r.Config = base + "permission = 'auto'\nallow = ['edit']\n"
	lax := r.add("lax", 1)

	if got := r.await(lax, r.start(lax, "edits", "on_request", "deny"), flow.Completed, "lax").Text; !strings.Contains(got, "allow") {
		t.Errorf("started under a config that allows edits: got %q", got)
	}
	if got := r.await(lax, r.start(strict, "edits", "on_request", "deny", "best_effort", true), flow.Completed, "lax").Text; !strings.Contains(got, "reject") {
		t.Errorf("started under a config that asks: got %q", got)
	}
	if got := r.await(lax, r.start(strict, "runs"), flow.Failed, "lax"); r.Exists("made") {
		t.Errorf("a command that its starter's config denies was run: %s", got.Error)
	}

	r.start(lax, "gated")
	must(t, lax.Reins("trust").Run())
	queued := r.start(lax, "runs", "trust", false)
	must(t, lax.Reins("trust", "--revoke").Run())
	r.WriteFile("open", "")
	if got := r.await(lax, queued, flow.Failed, ""); r.Exists("made") || !strings.Contains(got.Error, "is not trusted") {
		t.Errorf("trust was taken back while it was queued: got %q", got.Error)
	}
}

func TestACopiedFlowRepeatsNoStepThatHadFinished(t *testing.T) {
	t.Parallel()
	r := newRig(t, "long", `
steps:
  first: {command: [sh, -c, 'echo >> began; printf "%020000d" 7'], rerun: true}
  wait: {needs: first, command: [sh, -c, 'echo >> began; sleep 300']}
output: ${{ steps.first.stdout }}
`)
	laptop := r.Prepare("laptop")
	local := r.terminal(laptop, "flow", "run", "long", "--trust", "--database", "none")
	r.began(2)
	must(t, local.Process.Kill())
	local.ends(-1)
	r.terminal(laptop, "flow", "list", "--database", "none").ends(0) // which closes its run
	r.terminal(laptop, "store", "copy").ends(0)

	a := r.add("a", 1)
	id := fleet.Call[rest.List[flow.Summary]](a, "GET /v1/flow-runs", nil).Items[0].ID
	r.answer(a, r.await(a, id, flow.Waiting, "a"), rest.Reply{Decision: event.Accept, Answers: [][]string{{"Take it as done"}}})
	if got := r.await(a, id, flow.Completed, "a").Text; got != fmt.Sprintf("%020000d", 7) { // which is more than the log keeps
		t.Errorf("got %d bytes of the first step's output", len(got))
	}
	r.began(2)
}

// A terminal is a command whose output can be waited for.
type terminal struct {
	*exec.Cmd
	r      rig
	stdout bytes.Buffer
	stderr string
}

func (r rig) terminal(home *fleet.Node, args ...string) *terminal {
	file, err := os.CreateTemp(r.Mkdir("terminals"), "")
	must(r.t, err)
	defer file.Close()
	c := &terminal{Cmd: home.Reins(args...), r: r, stderr: file.Name()}
	c.Stdout, c.Stderr = &c.stdout, file
	must(r.t, c.Start())
	r.t.Cleanup(func() { _ = c.Process.Kill() })
	return c
}

func (c *terminal) says(text string) {
	c.r.t.Helper()
	testbed.Await(c.r.t, "the terminal to say "+text, func() bool { return strings.Contains(c.r.ReadFile(c.stderr), text) })
}

// ends returns its stdout.
func (c *terminal) ends(code int) string {
	c.r.t.Helper()
	if _ = c.Wait(); c.ProcessState.ExitCode() != code {
		c.r.t.Fatalf("%v: got exit code %d, want %d:\n%s", c.Args[1:], c.ProcessState.ExitCode(), code, c.r.ReadFile(c.stderr))
	}
	return strings.TrimSpace(c.stdout.String())
}

func TestFlowsInATerminalOnADatabase(t *testing.T) {
	t.Parallel()
	r := newRig(t, "hello", hello, "asks", asks)
	laptop := r.Prepare("laptop")
	if got := r.terminal(laptop, "flow", "run", "hello").ends(0); got != "hello" || r.count("reins.placements") != 0 {
		t.Errorf("with no node: got %q, and %d jobs left", got, r.count("reins.placements"))
	}
	impatient := r.terminal(laptop, "flow", "run", "hello", "--label", "gpu")
	impatient.says("Queued: no node is running")
	if list := r.terminal(laptop, "flow", "list").ends(0); !strings.Contains(list, "queued") || !strings.Contains(list, "no node is running") {
		t.Errorf("the list does not say what is queued, and why:\n%s", list)
	}
	must(t, impatient.Process.Signal(syscall.SIGINT))
	impatient.ends(130)

	a := r.add("a", 2, "--label", "gpu")
	if got := r.terminal(laptop, "flow", "resume", "hello").ends(0); got != "hello" {
		t.Errorf("resumed on a node: got %q", got)
	}
	if shown := r.terminal(laptop, "flow", "show", "hello").ends(0); !strings.Contains(shown, "on node a") {
		t.Errorf("it does not show its node:\n%s", shown)
	}
	r.await(a, r.terminal(laptop, "flow", "run", "hello", "--detach").ends(0), flow.Completed, "a")
	unfit := r.terminal(laptop, "flow", "run", "hello", "--detach", "--label", "tpu").ends(0)
	r.terminal(laptop, "flow", "cancel", unfit).ends(0)
	r.await(a, unfit, flow.Cancelled, "")

	// It follows a flow from node to node.
	follower := r.terminal(laptop, "flow", "run", "asks", "--trust", "--queue")
	follower.says("go on")
	b := r.add("b", 2)
	a.Stop()
	id := fleet.Call[rest.List[flow.Summary]](b, "GET /v1/flow-runs", nil).Items[0].ID
	r.await(b, id, flow.Waiting, "b")
	r.approve(b, id)
	follower.ends(0)
	follower.says("on b · resumed")
	r.began(1)

	// A node takes up the flow of a terminal that dies.
	doomed := r.terminal(b, "flow", "run", "asks", "--trust")
	doomed.says("go on")
	must(t, doomed.Process.Kill())
	doomed.ends(-1)
	id = fleet.Call[rest.List[flow.Summary]](b, "GET /v1/flow-runs", nil).Items[0].ID
	r.terminal(b, "flow", "list").ends(0) // which finds a process of its home dead at once
	r.await(b, id, flow.Waiting, "b")
	r.began(2)
}
