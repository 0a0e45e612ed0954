//go:build unix

package flow

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAKeyStartsOneFlow(t *testing.T) {
	r := newRig(t)
	r.define("main", "inputs: {n: {type: integer, default: 1}}\nsteps: {a: {prompt: say a}}")
	opts := r.options()
	opts.Key, opts.By = "k", "a test"
	var starting sync.WaitGroup
	for range 4 {
		starting.Go(func() {
			f, err := r.Start(t.Context(), opts)
			if err == nil {
				_, err = f.Run.Result(t.Context())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	r.wantEffects("say a:1")
	flows, err := r.List(t.Context(), reins.SessionQuery{})
	if err != nil || len(flows) != 1 || flows[0].By != opts.By || flows[0].Status != Completed {
		t.Errorf("List() = %+v, %v", flows, err)
	}
	opts.Inputs = []byte(`{"n": 2}`)
	if _, err := r.Start(t.Context(), opts); !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("the same key with other inputs: %v", err)
	}
}

func TestClosingInterruptsAndCancellingCancels(t *testing.T) {
	r := newRig(t)
	f := r.start("steps: {a: {prompt: say a}, b: {needs: [a], prompt: hang}}")
	hangs := func(n int) { r.await(f.ID(), func(State) bool { return effects(r.root)["hang"] == n }) }
	hangs(1)
	if _, err := r.Resume(t.Context(), f.ID(), ResumeOptions{}); !errors.Is(err, reins.ErrBusy) {
		t.Errorf("resuming a running flow: %v", err)
	}
	r.reopen()
	first := r.until(f, Interrupted)
	equal(t, "steps", outline(first), "a:completed b:interrupted")

	must(t, r.Cancel(t.Context(), f.ID()))
	equal(t, "steps", outline(r.until(f, Cancelled)), "a:completed b:cancelled")

	f = r.resume(f, ResumeOptions{})
	hangs(2)
	must(t, r.Cancel(t.Context(), f.ID()))
	equal(t, "the session", stepAt(r.until(f, Cancelled), "b").Session, stepAt(first, "b").Session)
	r.wantEffects("hang:2 say a:1")
}

func TestAFlowKeepsItsExperts(t *testing.T) {
	r := newRig(t)
	r.write(".reins/experts/careful.md", "---\npermission: readonly\n---\nLook only.")
	f := r.start("steps: {ok: {approval: Well}, a: {needs: [ok], expert: careful, prompt: edit}}")
	r.until(f, Waiting)
	r.reopen()
	r.write(".reins/experts/careful.md", "Do as you like.")
	f = r.resume(f, ResumeOptions{Settings: reins.Settings{Permission: reins.Auto}})
	r.answer(f, accept)
	equal(t, "allowed", stepAt(r.until(f, Completed), "a").Text, "false")
}

func TestASessionIsNoFlow(t *testing.T) {
	r := newRig(t)
	s, err := r.rt.NewSession(t.Context(), reins.SessionOptions{Dir: r.dir})
	must(t, err)
	for _, id := range []string{s.ID(), "ses_none"} {
		if _, err := r.Get(t.Context(), id); !errors.Is(err, reins.ErrNotFound) {
			t.Errorf("Get(%s): %v", id, err)
		}
	}
}

func TestAProjectsFlowSaysThatItHidesTheUsers(t *testing.T) {
	r := newRig(t)
	own := filepath.Join(r.hands().ConfigDir(), "flows", "Main.yml")
	must(t, os.MkdirAll(filepath.Dir(own), 0o700))
	must(t, os.WriteFile(own, []byte("steps: {a: {prompt: say mine}}"), 0o600))
	f := r.start("steps: {a: {prompt: say a}}")
	r.until(f, Completed)
	var notices strings.Builder
	for e, err := range f.Session.Events(t.Context(), 0) {
		must(t, err)
		if n, ok := e.Data.(event.Notice); ok {
			notices.WriteString(n.Text)
		}
	}
	contains(t, notices.String(), "hides yours. To run that, give its path: "+own)
}
