//go:build postgres && unix

package cluster_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/internal/testbed/fleet"
)

// mortal is the lease of a node that is to die or freeze.
const mortal = 4 * time.Second

func TestMain(m *testing.M) { testbed.Main(m, claude.New()) }

// newFleet returns one whose nodes have loadagent alone.
func newFleet(t *testing.T) *fleet.Fleet {
	t.Parallel()
	f := fleet.New(t)
	f.Config += "harness.claude.command = ['not-here']\n"
	return f
}

// addMortal adds a node whose death the others notice soon.
func addMortal(f *fleet.Fleet, name string, args ...string) *fleet.Node {
	defer func(usual time.Duration) { f.Lease = usual }(f.Lease)
	f.Lease = mortal
	return f.Add(name, args...)
}

func create(n *fleet.Node, body rest.NewSession) rest.Session {
	return fleet.Call[rest.Session](n, "POST /v1/sessions", body)
}

func submit(n *fleet.Node, session string, body rest.NewRun) rest.Run {
	return fleet.Call[rest.Run](n, "POST /v1/sessions/"+session+"/runs", body)
}

func outcome(n *fleet.Node, run rest.Run) rest.Run {
	return fleet.Call[rest.Run](n, fmt.Sprintf("GET /v1/sessions/%s/runs/%s?wait=100", run.Session, run.ID), nil)
}

// complete requires that a prompt completes on a node, and returns its answer.
func complete(t *testing.T, via *fleet.Node, session string, body rest.NewRun, on string) string {
	t.Helper()
	run := outcome(via, submit(via, session, body))
	if run.State != rest.Completed {
		t.Fatalf("%q ended as %s: %+v", body.Prompt, run.State, run.Error)
	}
	equal(t, "the node of "+session, fleet.Call[rest.Session](via, "GET /v1/sessions/"+session, nil).Node, on)
	return run.Result.Text
}

// block starts a run that waits for an approval, and returns the request's path.
func block(t *testing.T, via *fleet.Node, session string) (rest.Run, string) {
	t.Helper()
	run := submit(via, session, rest.NewRun{Prompt: "permit execute"})
	requests := fleet.Call[rest.List[event.RequestOpened]](via, "GET /v1/sessions/"+session+"/requests?wait=100", nil).Items
	if len(requests) != 1 {
		t.Fatalf("got the requests %+v, want one", requests)
	}
	return run, "/v1/sessions/" + session + "/requests/" + requests[0].ID
}

func refuses(t *testing.T, n *fleet.Node, line string, body any, code rest.Code, words string) {
	t.Helper()
	status, answer := n.Try(line, body)
	var p rest.Problem
	if _ = json.Unmarshal(answer, &p); p.Code != code || status != code.Status() || !strings.Contains(p.Detail, words) {
		t.Errorf("%s on %s: got %d %s, want %s with %q", line, n.Name, status, answer, code, words)
	}
}

// exits runs a command, and returns all that it printed.
func exits(t *testing.T, cmd *exec.Cmd, code int, words string) string {
	t.Helper()
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code || !strings.Contains(string(out), words) {
		t.Errorf("%s: got exit code %d and %q, want %d and %q", cmd.Args[1:], got, out, code, words)
	}
	return string(out)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

var (
	must     = expect.NoError
	contains = expect.Contains
)
