//go:build postgres && unix

package cluster_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fleet"
	"github.com/reins/reins/reinstest"
)

// awaitIdle asks the database, since to read a session through Reins closes its runs too.
func awaitIdle(t *testing.T, f *fleet.Fleet) {
	t.Helper()
	db, err := pgx.Connect(t.Context(), f.Database)
	must(t, err)
	defer db.Close(t.Context())
	testbed.Await(t, "every run to be closed", func() (idle bool) {
		must(t, db.QueryRow(t.Context(), `SELECT NOT EXISTS (SELECT 1 FROM reins.queue)`).Scan(&idle))
		return idle
	})
}

func interrupted(t *testing.T, run rest.Run) {
	t.Helper()
	if run.Error == nil || run.Error.Code != event.CodeInterrupted {
		t.Errorf("the run is %s with %+v, want it interrupted", run.State, run.Error)
	}
}

func TestADeadNodesSessionsGoOnElsewhere(t *testing.T) {
	f := newFleet(t)
	bare := f.Config
	f.Config += fmt.Sprintf("harness.own = { driver = 'acp', command = [%q] }\n", testbed.Loadagent(t)[0])
	a, c := addMortal(f, "a"), f.Add("c")
	f.Config = bare
	b := f.Add("b")
	create(a, rest.NewSession{Name: "s", Settings: rest.Settings{Harness: "own"}})
	complete(t, b, "s", rest.NewRun{Prompt: "earlier words"}, "a")
	create(a, rest.NewSession{Name: "asking"})
	run, _ := block(t, b, "asking")
	folder := f.Mkdir("only-on-a")
	create(a, rest.NewSession{Name: "stuck", Dir: folder})

	a.Kill()
	must(t, os.Remove(folder))
	awaitIdle(t, f)
	interrupted(t, outcome(c, run))
	equal(t, "the requests in the inbox", len(fleet.Call[rest.List[rest.InboxItem]](c, "GET /v1/inbox", nil).Items), 0)
	equal(t, "the states", states(b), "a:down b:up c:up")

	refuses(t, b, "GET /v1/sessions/s/diff", nil, rest.Unavailable, "node a can do this, and it is down")
	refuses(t, b, "GET /v1/harnesses?node=a", nil, rest.Unavailable, "node a is down")
	refuses(t, b, "POST /v1/sessions/stuck/runs", `{"prompt":"x"}`, rest.Unavailable, "no node that is up has its folder "+folder)
	b.Do("DELETE /v1/sessions/stuck", nil)
	complete(t, b, "asking", rest.NewRun{Prompt: "echo here"}, "b")
	contains(t, complete(t, b, "s", rest.NewRun{Prompt: "later words"}, "c"), "earlier words")
}

func TestAFrozenNodeHoldsUpNobodyAndRejoins(t *testing.T) {
	f := newFleet(t)
	a, b := addMortal(f, "a"), f.Add("b")
	create(a, rest.NewSession{Name: "s"})
	a.Freeze()
	refuses(t, b, "POST /v1/sessions/s/runs", `{"prompt":"echo stale"}`, rest.Unavailable, "lost its lease")
	complete(t, b, "s", rest.NewRun{Prompt: "echo fresh"}, "b")

	b.Do("POST /v1/nodes/a/drain", nil)
	a.Thaw()
	b.AwaitState("a", "drained")
	b.Do("POST /v1/nodes/a/undrain", nil)
	testbed.Await(t, "it to take work", func() bool { status, _ := a.Try("GET /v1/health", nil); return status == 200 })
	complete(t, b, "s", rest.NewRun{Prompt: "echo back", Node: "a"}, "a")
	if slices.ContainsFunc(b.Events("s"), func(e event.Event) bool { return strings.Contains(fmt.Sprint(e.Data), "stale") }) {
		t.Error("the thawed node acted on a request whose sender had given up")
	}
}

func TestClaudeCodeGoesOnAfterItsNodeIsKilled(t *testing.T) {
	testbed.Real(t, claude.New())
	t.Parallel()
	f, model := fleet.New(t), reinstest.NewServer()
	t.Cleanup(model.Close)
	f.Config += fmt.Sprintf("harness.claude.endpoint = { url = %q, api_key_env = 'SCRIPTED_KEY' }\n", model.URL)
	f.Setenv("SCRIPTED_KEY=scripted", "HOME="+f.Mkdir("home-a"))
	f.Lease = 2 * mortal // the harness needs the processor too
	a := f.Add("a")
	f.Setenv("HOME=" + f.Mkdir("home-b"))
	f.Lease *= 10
	b := f.Add("b")

	create(b, rest.NewSession{Name: "s", Node: "a", Settings: rest.Settings{Harness: "claude"}})
	complete(t, b, "s", rest.NewRun{Prompt: "say the word is quince"}, "a")
	run := submit(b, "s", rest.NewRun{Prompt: "write jam.txt never"})
	contains(t, string(b.Do("GET /v1/sessions/s/requests?wait=100", nil)), "jam.txt")
	a.Kill()
	awaitIdle(t, f)
	interrupted(t, outcome(b, run))

	model.Script(reinstest.Say("carried on"))
	equal(t, "the answer", complete(t, b, "s", rest.NewRun{Prompt: "what was the word?"}, "b"), "carried on")
	requests := model.Requests()
	contains(t, string(requests[len(requests)-1].Body), "the word is quince", "what was the word?")
	equal(t, "whether the file was written", f.Exists("jam.txt"), false)
}
