//go:build linux

package endurance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
)

const mixedFlow = `steps:
  turn: {prompt: echo one}
  command: {command: [echo, two]}
  signoff: {needs: [turn, command], approval: Go on?}
`

// chores are what a soak's server is asked to do. Each gets a new session.
var chores = []struct {
	name string
	do   func(*visit)
}{
	{"turns", func(v *visit) {
		v.request("POST "+v.path+"/warm", object{}, nil)
		v.turn("echo one", "completed")
		v.turn(pick(v.rng, "flood 3000", "big 300000", "pace 5 1"), "completed")
		for _, view := range []string{"", "/messages", "/recap", "/usage", "/queue"} {
			v.request("GET "+v.path+view, nil, nil)
		}
	}},
	{"switches", func(v *visit) {
		for _, harness := range []string{"load", "other", "load"} {
			v.await(v.submit(object{"prompt": "echo " + harness, "harness": harness}), "completed")
		}
		v.await(v.create("POST "+v.path+"/compact", object{}), "completed")
	}},
	{"approvals", func(v *visit) {
		run := v.submit(object{"prompt": "permit execute"})
		v.answer(pick(v.rng, event.AllowOnce, event.AllowSession, event.Deny))
		v.await(run, "completed")
	}},
	{"cancels", func(v *visit) {
		run := v.submit(object{"prompt": pick(v.rng, "hang", "permit edit", "pace 100000 5")})
		queued := v.submit(object{"prompt": "hang"})
		v.glimpse(v.path+"/events", v.rng.IntN(3))
		for _, id := range []string{queued, run} {
			v.request(fmt.Sprintf("POST %s/runs/%s/cancel?kill=%v", v.path, id, v.rng.IntN(2) == 0), nil, nil)
			v.await(id, "cancelled")
		}
	}},
	{"crashes", func(v *visit) {
		v.turn("crash 10", "failed")
		v.await(v.submit(object{"prompt": "hang", "timeout": 0.1}), "failed")
		v.turn("echo back", "completed")
	}},
	{"readers", func(v *visit) {
		run := v.submit(object{"prompt": "pace 20 2"})
		for _, path := range []string{v.path + "/events", v.path + "/runs/" + run + "/events?tree=true"} {
			v.glimpse(path, v.rng.IntN(4))
		}
		v.glimpse("/v1/activity", 1)
		v.await(run, "completed")
		for _, path := range []string{"/v1/sessions?search=pace", "/v1/inbox", "/v1/usage", "/metrics"} {
			v.request("GET "+path, nil, nil)
		}
	}},
	{"hub tools", func(v *visit) {
		v.turn(`call plan_update {"steps": [{"text": "soak", "status": "in_progress"}]}`, "completed")
		v.turn(`call tool_call {"tool": "history_search", "args": {"query": "soak"}}`, "completed")
	}},
	{"subagents", func(v *visit) {
		run := v.submit(object{"prompt": delegation("permit edit")})
		if v.rng.IntN(3) > 0 {
			v.answer(event.AllowOnce)
			v.await(run, "completed")
			return
		}
		v.request("GET "+v.path+"/requests?wait=120", nil, nil)
		v.request("POST "+v.path+"/runs/"+run+"/cancel", nil, nil)
		v.await(run, "cancelled")
	}},
	{"flows", func(v *visit) {
		v.enter(v.create("POST /v1/flow-runs", object{"flow": "mixed", "dir": v.dir}))
		v.answer(event.Accept)
		v.until(v.path+"/events", func(e event.Event) bool { return e.Ends() })
		v.request("GET /v1/flow-runs/"+filepath.Base(v.path), nil, nil)
	}},
	{"checkpoints", func(v *visit) {
		v.turn(fmt.Sprint("write file ", v.rng.Int()), "completed")
		v.request("GET "+v.path+"/diff", nil, nil)
		v.request("POST "+v.path+"/undo", object{}, nil)
		v.enter(v.create("POST "+v.path+"/fork", object{}))
		v.turn("echo forked", "completed")
	}},
	{"worktrees", func(v *visit) {
		v.git("commit", "--quiet", "--allow-empty", "--message=first")
		v.enter(v.create("POST /v1/sessions", object{"dir": v.dir, "worktree": true}))
		v.turn("write file text", "completed")
		v.request("DELETE "+v.path+"/worktree?force=true", nil, nil)
	}},
}

// deleted has the ids of the sessions that are gone.
var deleted sync.Map

// A visit is one chore under way. After an error its methods do nothing.
type visit struct {
	*soak
	rng *rand.Rand
	// dir is a git repository of its own, and path that of the session in use.
	dir, path string
	sessions  []string
	err       error
}

// do deletes the chore's sessions afterwards, but for a few by which the store grows.
func (v *visit) do(chore func(*visit)) {
	v.dir, v.err = os.MkdirTemp(v.Dir, "")
	v.git("init", "--quiet", "--template=")
	v.enter(v.create("POST /v1/sessions", object{"dir": v.dir}))
	if chore(v); v.rng.IntN(4) == 0 {
		return
	}
	for _, id := range v.sessions {
		v.request("DELETE /v1/sessions/"+id, nil, nil)
		deleted.Store(id, true)
	}
}

func (v *visit) git(args ...string) {
	if v.err == nil {
		v.err = v.Command("git", append([]string{"-C", v.dir}, args...)...).Run()
	}
}

func (v *visit) request(line string, body object, result any) {
	if v.err == nil {
		v.err = v.call(line, body, result)
	}
}

// create returns the id in the answer.
func (v *visit) create(line string, body object) string {
	var made struct{ ID string }
	v.request(line, body, &made)
	return made.ID
}

func (v *visit) enter(session string) {
	v.path, v.sessions = "/v1/sessions/"+session, append(v.sessions, session)
}

func (v *visit) submit(body object) string { return v.create("POST "+v.path+"/runs", body) }

func (v *visit) await(id string, want rest.RunState) {
	var run rest.Run
	if v.request("GET "+v.path+"/runs/"+id+"?wait=120", nil, &run); v.err == nil && run.State != want {
		v.err = fmt.Errorf("the run is %s, not %s: %+v", run.State, want, run.Error)
	}
}

func (v *visit) turn(prompt string, want rest.RunState) {
	v.await(v.submit(object{"prompt": prompt}), want)
}

func (v *visit) answer(decision event.Decision) {
	var open struct{ Items []struct{ ID string } }
	if v.request("GET "+v.path+"/requests?wait=120", nil, &open); len(open.Items) > 0 {
		v.request("POST "+v.path+"/requests/"+open.Items[0].ID, object{"decision": decision}, nil)
	} else if v.err == nil {
		v.err = fmt.Errorf("%s has no request", v.path)
	}
}

// glimpse hangs up on a stream after so many frames, or at the first if that is zero.
func (v *visit) glimpse(path string, frames int) {
	v.until(path, func(event.Event) bool { frames--; return frames <= 0 })
}

// until hangs up on a stream once it has had enough.
func (v *visit) until(path string, enough func(event.Event) bool) {
	if v.err != nil {
		return
	}
	ctx, hangUp := context.WithTimeout(context.Background(), patience)
	defer hangUp()
	done := false
	err := v.stream(ctx, path, unlimited, func(data string) {
		var e event.Event
		if !strings.HasSuffix(path, "/activity") {
			v.err = e.UnmarshalJSON([]byte(data))
		}
		if done = done || enough(e); done {
			hangUp()
		}
	})
	if !done {
		v.err = fmt.Errorf("%s ended early: %w", path, err)
	}
}
