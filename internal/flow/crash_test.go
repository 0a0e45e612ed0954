//go:build unix

package flow

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

const hostVariable = "FLOW_TEST_HOST"

func TestMain(m *testing.M) {
	if root := os.Getenv(hostVariable); root != "" {
		if err := host(root, os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	goleak.VerifyTestMain(m)
}

// host is a process that starts or resumes the flow with a key, and prints a line
// for each event of that run. It accepts every request but that of the step "wait".
func host(root, key string) error {
	ctx := context.Background()
	e, _, err := open(root)
	if err != nil {
		return err
	}
	f, err := e.Start(ctx, Options{Name: "main", Dir: filepath.Join(root, "work"), Key: key, Wait: true, Settings: reins.Settings{Trust: true}})
	if err != nil {
		return err
	}
	if s, err := e.Get(ctx, f.ID()); err != nil {
		return err
	} else if s.Status == Interrupted {
		if f, err = e.Resume(ctx, f.ID(), ResumeOptions{Wait: true}); err != nil {
			return err
		}
	}
	for ev, err := range f.Run.Events(ctx) {
		if err != nil {
			return err
		}
		fmt.Println(f.ID(), ev.Type())
		if asked, ok := ev.Data.(event.RequestOpened); ok && asked.Agent != "wait" {
			reply, effect := accept, "approved "+asked.Plan
			if asked.Kind == event.Question {
				reply.Answers = [][]string{{runAgain}}
				// Before the answer, so that the permission is on record when it takes effect.
				if err := appendLine(filepath.Join(root, "effects"), "rerun "+asked.Agent); err != nil {
					return err
				}
			}
			if err := f.Session.Answer(ctx, asked.ID, reply); err != nil {
				return err
			}
			if asked.Kind == event.Plan {
				if err := appendLine(filepath.Join(root, "effects"), effect); err != nil {
					return err
				}
			}
		}
	}
	_, err = f.Run.Result(ctx)
	return errors.Join(err, e.rt.Close())
}

// host runs a host until it ends, or until kill says so on hearing of an event.
func (r *rig) host(program, key string, kill func(p *os.Process, id, eventType string) bool) (id string) {
	cmd := exec.Command(program, key)
	cmd.Env, cmd.Stderr = append(os.Environ(), hostVariable+"="+r.root), os.Stderr
	out, err := cmd.StdoutPipe()
	must(r.t, err)
	must(r.t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var eventType string
		if id, eventType, _ = strings.Cut(lines.Text(), " "); kill(cmd.Process, id, eventType) {
			must(r.t, cmd.Process.Kill())
			_ = cmd.Wait()
			return id
		}
	}
	must(r.t, cmd.Wait())
	return id
}

// awaitDeath waits, as a child that has been forked holds its parent's locks until it runs its own program.
func (r *rig) awaitDeath(id string) State {
	return r.await(id, func(s State) bool { return !s.Status.Live() })
}

// In crashFlow, each step leaves its own path among the effects.
const crashFlow = `
output: "${{ steps.work.rounds }} ${{ steps.last.text }}"
steps:
  plan: {prompt: say plan}
  each: {needs: [plan], for_each: 0..2, concurrency: 2, prompt: "slow each[${{ item }}]"}
  build: {needs: [plan], for_each: 0..1, command: [MARK, "build[${{ item }}]"]}
  work:
    needs: [each]
    loop: {until: round == 2, max: 2}
    steps:
      fix: {prompt: "say work#${{ round }}/fix"}
      test: {needs: [fix], command: [MARK, "work#${{ round }}/test"]}
  ok: {needs: [build], approval: ok}
  sub: {needs: [ok], flow: sub}
  last: {needs: [work, sub], prompt: say last}`

func TestAFlowSurvivesFiftyKills(t *testing.T) {
	const kills = 50
	r := newRig(t)
	r.define("main", crashFlow)
	r.define("sub", "steps: {a: {prompt: say sub/a}}")
	random := rand.New(rand.NewPCG(7, 50))
	self, err := os.Executable()
	must(t, err)

	killed, flows, hit := 0, 0, map[string]bool{}
	for ; killed < kills; flows++ {
		must(t, os.RemoveAll(filepath.Join(r.root, "effects")))
		// final has the effects of each step as they were when it was first seen finished.
		final := map[string]int{}
		for s := (State{}); s.Status != Completed; {
			events, jitter := 1+random.IntN(24), time.Duration(random.IntN(8000))*time.Microsecond
			id := r.host(self, fmt.Sprint(flows), func(*os.Process, string, string) bool {
				if events--; events > 0 || killed == kills {
					return false
				}
				time.Sleep(jitter)
				return true
			})
			s = r.awaitDeath(id)
			if s.Status == Interrupted {
				killed++
			} else if s.Status != Completed || s.Text != "2 last" {
				t.Fatalf("the flow is %s: %s%s\n%s", s.Status, s.Text, s.Error, outline(s))
			}
			r.checkEffects(s, final, hit)
		}
		equal(t, "steps that left an effect", len(final), 13)
	}
	t.Logf("%d kills in %d flows cut short %d different steps", killed, flows, len(hit))
	if len(hit) < 8 {
		t.Errorf("the kills cut short only %v", hit)
	}
}

func (r *rig) checkEffects(s State, final map[string]int, hit map[string]bool) {
	t, left := r.t, effects(r.root)
	for _, step := range s.Steps {
		if step.Attempt == 0 {
			continue
		}
		if step.Status == Interrupted {
			hit[step.Path] = true
		}
		done := left[step.Path] + left["say "+step.Path] + left["slow "+step.Path] + left["approved "+step.Path]
		switch step.Kind {
		case "command":
			if allowed := 1 + left["rerun "+step.Path]; done > allowed {
				t.Errorf("%s ran %d times, and was allowed %d", step.Path, done, allowed)
			}
		case "approval":
			if done > 1 {
				t.Errorf("%s was approved %d times", step.Path, done)
			}
		case "turn":
			if n := r.completedTurns(step); n > 1 {
				t.Errorf("the agent of %s completed it %d times", step.Path, n)
			}
		}
		if before, finished := final[step.Path]; finished && (before != done || step.Status != Completed) {
			t.Errorf("%s had finished with %d effects, and is now %s with %d", step.Path, before, step.Status, done)
		} else if step.Status == Completed {
			final[step.Path] = done
		}
		if step.Status == Completed && done == 0 && step.Kind != "approval" {
			t.Errorf("%s completed without running", step.Path)
		}
	}
}

// completedTurns counts how often a step's own session has finished it.
func (r *rig) completedTurns(step Step) (n int) {
	if step.Session == "" {
		return 0
	}
	s, err := r.rt.Session(r.t.Context(), step.Session)
	must(r.t, err)
	for e, err := range s.Events(r.t.Context(), 0) {
		must(r.t, err)
		if end, ok := e.Data.(event.RunCompleted); ok && end.Text == step.Path {
			n++
		}
	}
	return n
}

func TestAWaitingFlowSurvivesAKillAnotherBinaryAndAnEditedFile(t *testing.T) {
	r := newRig(t)
	r.define("main", `
steps:
  a: {command: [MARK, a]}
  wait: {needs: [a], approval: Well}
  b: {needs: [wait], prompt: say as it began}`)
	self, err := os.Executable()
	must(t, err)
	binary, err := os.ReadFile(self)
	must(t, err)
	older := filepath.Join(r.root, "older")
	must(t, os.WriteFile(older, append(binary, "with another hash"...), 0o700))
	// A fork in another test holds the new file open for writing until it has run its own program.
	for errors.Is(exec.Command(older, "-test.list=^$").Run(), syscall.ETXTBSY) {
		time.Sleep(10 * time.Millisecond)
	}

	id := r.host(older, "k", func(_ *os.Process, _, eventType string) bool { return eventType == "request.opened" })
	r.awaitDeath(id)
	r.define("main", "steps: {other: {prompt: say edited}}")
	f, err := r.Resume(t.Context(), id, ResumeOptions{Wait: true})
	must(t, err)
	r.answer(f, accept)
	r.until(f, Completed)
	r.wantEffects("a:1 say as it began:1")
}
