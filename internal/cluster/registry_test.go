//go:build postgres && unix

package cluster_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
)

func states(n *fleet.Node) string {
	var all []string
	for _, node := range fleet.Call[rest.List[rest.Node]](n, "GET /v1/nodes", nil).Items {
		all = append(all, node.Name+":"+node.State)
	}
	return strings.Join(all, " ")
}

func TestNodesJoinLeaveAndAreForgotten(t *testing.T) {
	f := newFleet(t)
	a := f.Prepare("a", "--label", "region=eu, gpu", "--label", "gpu", "--capacity", "3")
	exits(t, a.Reins("nodes"), 0, "No node has joined")
	a.Start()
	b := f.Add("b", "--drained")

	var nodes []rest.Node
	must(t, json.Unmarshal([]byte(exits(t, b.Reins("nodes", "--format", "json"), 0, "")), &nodes))
	equal(t, "the first node", fmt.Sprint(nodes[0].Name, nodes[0].Labels, nodes[0].Harnesses, nodes[0].Capacity, " ", nodes[0].URL), "a[gpu region=eu] [load] 3 "+a.URL)
	a.AwaitState("b", "drained")
	contains(t, exits(t, b.Reins("nodes"), 0, ""), "gpu,region=eu", "drained", b.URL)
	contains(t, string(a.Do("GET /metrics", nil)), `reins_node_state{node="b",state="drained"} 1`, `reins_node_state{node="b",state="up"} 0`, `reins_node_capacity{node="a"} 3`)

	refuses(t, a, "DELETE /v1/nodes/b", nil, rest.Busy, "stop its server first")
	refuses(t, a, "GET /v1/nodes/c", nil, rest.NotFound, "the cluster has a, b")
	exits(t, a.Reins("nodes", "drain", "a", "bb"), 2, `there is no node "bb"`)
	b.Stop()
	equal(t, "the states", states(a), "a:up b:stopped")
	exits(t, a.Reins("nodes", "forget", "b"), 0, "Forgot b.")
	equal(t, "the states", states(a), "a:up")

	b.Start().Stop()
	db, err := pgx.Connect(t.Context(), f.Database)
	must(t, err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), `UPDATE reins.nodes SET seen = seen - 25 * 3600e6`)
	must(t, err)
	exits(t, b.Reins("nodes"), 0, "") // whose departure has the others tidy up
	testbed.Await(t, "a node that has been gone for a day to be forgotten", func() bool { return states(a) == "a:up" })
}

func TestANameHasOneLiveNode(t *testing.T) {
	f := newFleet(t)
	f.Lease = mortal
	first := f.Add("a")
	second := f.Prepare("a")
	exits(t, second.Serve(), 2, "a node named a is already running, at "+first.URL)
	exits(t, first.Serve(), 2, "a node named a is already running")

	first.Kill()
	first.Start()
	equal(t, "the URL after a restart", fleet.Call[rest.Node](first, "GET /v1/nodes/a", nil).URL, first.URL)

	first.Freeze()
	second.Start() // which waits out the lease
	first.Thaw()
	equal(t, "the exit code of the node that lost its name", first.Wait(), 2)
	contains(t, first.Log(), "a node named a is already running, at "+second.URL)
	equal(t, "the states", states(second), "a:up")
}

func TestAHarnessIsOfferedOnceItIsInstalled(t *testing.T) {
	f := newFleet(t)
	program := filepath.Join(f.Mkdir("bin"), "late")
	f.Config += fmt.Sprintf("harness.late = { driver = 'acp', command = [%q] }\n", program)
	a := f.Add("a")
	offers := func() bool {
		return slices.Contains(fleet.Call[rest.Node](a, "GET /v1/nodes/a", nil).Harnesses, "late")
	}
	equal(t, "offered before it is there", offers(), false)
	must(t, os.Symlink(testbed.Loadagent(t)[0], program))
	testbed.Await(t, "the harness to be offered", offers)

	must(t, os.Remove(program))
	a.Do("GET /v1/harnesses/late", nil)
	testbed.Await(t, "a check to take it off offer", func() bool { return !offers() })
}

func TestADrainingNodeFinishesItsWorkAndHandsOnTheRest(t *testing.T) {
	f := newFleet(t)
	a, b := f.Add("a"), f.Add("b")
	health := func() int { status, _ := a.Try("GET /v1/health", nil); return status }
	create(a, rest.NewSession{Name: "busy"})
	create(a, rest.NewSession{Name: "idle"})
	complete(t, a, "idle", rest.NewRun{Prompt: "echo first"}, "a")
	run, request := block(t, a, "busy")

	exits(t, a.Reins("nodes", "drain", "--timeout", "1s"), 3, "node a goes on draining, with 1 session at work")
	testbed.Await(t, "its health to say so", func() bool { return health() == http.StatusServiceUnavailable })
	equal(t, "the states", states(b), "a:draining b:up")
	equal(t, "the node of a new session", create(a, rest.NewSession{}).Node, "b")
	contains(t, complete(t, a, "idle", rest.NewRun{Prompt: "what came before?"}, "b"), "first")
	refuses(t, b, "POST /v1/sessions", `{"node":"a"}`, rest.Unavailable, "node a is draining")

	waiting := b.Reins("nodes", "drain", "a", "--wait")
	must(t, waiting.Start())
	b.Do("POST "+request, rest.Reply{Decision: event.AllowOnce})
	must(t, waiting.Wait())
	equal(t, "the run that it had", fleet.Call[rest.Run](b, "GET /v1/sessions/busy/runs/"+run.ID, nil).State, rest.Completed)

	b.Do("POST /v1/nodes/b/drain", nil)
	equal(t, "the state after a wait", fleet.Call[rest.Node](a, "GET /v1/nodes/b?wait=100", nil).State, "drained")
	refuses(t, a, "POST /v1/sessions", nil, rest.Unavailable, "reins nodes undrain a")
	refuses(t, b, "POST /v1/sessions/busy/runs", `{"prompt":"echo no"}`, rest.Unavailable, "the session's node a is drained")

	exits(t, a.Reins("nodes", "undrain"), 0, "a is up.")
	testbed.Await(t, "it to be healthy", func() bool { return health() == http.StatusOK })
	complete(t, b, "busy", rest.NewRun{Prompt: "echo again"}, "a")
}
