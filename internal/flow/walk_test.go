//go:build unix

package flow

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

var accept = reins.Reply{Decision: event.Accept}

func TestEveryKindOfStepFeedsTheNext(t *testing.T) {
	r := newRig(t)
	r.define("shout", `
inputs: {word: {type: string}}
output: "${{ steps.up.stdout }}"
steps:
  up: {command: [tr, a-z, A-Z], stdin: "${{ inputs.word }}"}`)
	f := r.start(`
output: "${{ steps.loud.text }} ${{ steps.work.rounds }} ${{ map(steps.each.items, .item) }} ${{ steps.ok.text }}"
steps:
  plan: {prompt: 'say {"ns": [1, 2000000]}', schema: {type: object, properties: {ns: {type: array, items: {type: integer}}}}}
  each: {needs: [plan], for_each: steps.plan.output.ns, prompt: "say n${{ item }}"}
  never: {needs: [plan], if: "len(steps.plan.output.ns) > 2", prompt: say never}
  work:
    needs: [never]
    loop: {until: steps.test.ok, max: 3}
    steps:
      fix: {prompt: "say after${{ previous.test.exit_code }}"}
      test: {needs: [fix], command: [test, "${{ round }}", "=", "2"], allow_failure: true}
  loud: {needs: [each], flow: shout, with: {word: "${{ steps.each.items[0].text }}"}}
  ok: {needs: [work, loud], approval: "Ship ${{ steps.loud.text }}?"}`)
	r.answer(f, reins.Reply{Decision: event.Accept, Reason: "fine"})
	s := r.until(f, Completed)

	equal(t, "text", s.Text, "N1 2 [1,2000000] fine")
	equal(t, "steps", outline(s), "plan:completed each:completed each[0]:completed each[1]:completed never:skipped "+
		"work:completed work#1:completed work#1/fix:completed work#1/test:failed work#2:completed work#2/fix:completed work#2/test:completed "+
		"loud:completed loud/up:completed ok:completed")
	equal(t, "the session of round 2", stepAt(s, "work#2/fix").Session, stepAt(s, "work#1/fix").Session)
	equal(t, "tokens", fmt.Sprint(s.Usage.Tokens(), stepAt(s, "each").Usage.Tokens()), "500 200")
	r.wantEffects(`say after0:1 say after1:1 say n1:1 say n2000000:1 say {"ns": [1, 2000000]}:1`)
}

func TestAFailureHaltsTheRestAndAResumeRepeatsOnlyIt(t *testing.T) {
	r := newRig(t)
	f := r.start(`
steps:
  first: {command: [MARK, first]}
  soft: {command: [sh, -c, 'echo soft >> $HOME/effects; exit 3'], allow_failure: true}
  hard: {needs: [first, soft], prompt: flaky 4, retries: 1}
  ask: {approval: "Well?"}
  last: {needs: [hard], command: [MARK, last]}`)
	s := r.until(f, Failed)
	contains(t, s.Error, "Step hard failed")
	equal(t, "steps", outline(s), "first:completed soft:failed hard:failed ask:cancelled last:pending")

	f = r.resume(f, ResumeOptions{})
	r.answer(f, accept)
	equal(t, "attempts", stepAt(r.until(f, Completed), "hard").Attempt, 4)
	r.wantEffects("first:1 flaky 4:4 last:1 soft:1")
	if _, err := r.Resume(t.Context(), f.ID(), ResumeOptions{}); !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("resuming a completed flow: %v", err)
	}
}

func TestAFailedItemStopsTheNextUnlessItIsAllowed(t *testing.T) {
	for allowed, want := range map[string]string{"false": "1:1 2:1", "true": "1:1 2:1 3:1"} {
		t.Run(allowed, func(t *testing.T) {
			r := newRig(t)
			f := r.start(`
steps:
  each:
    for_each: [1, 2, 3]
    concurrency: 1
    allow_failure: ` + allowed + `
    command: [sh, -c, 'echo $N >> $HOME/effects; test $N != 2']
    env: {N: "${{ item }}"}`)
			_, err := f.Run.Result(t.Context())
			equal(t, "completed", fmt.Sprint(err == nil), allowed)
			r.wantEffects(want)
		})
	}
}

func TestALoopThatRunsOutFails(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
steps:
  work:
    loop: {until: steps.a.text == "yes", max: 2}
    steps:
      a: {prompt: say no, fresh: true}`), Failed)
	contains(t, s.Error, "after round 2")
	equal(t, "final", fmt.Sprint(s.Final), "true")
	if stepAt(s, "work#1/a").Session == stepAt(s, "work#2/a").Session {
		t.Error("a fresh turn kept its session")
	}
}

func TestARejectionFailsTheFlowAndAResumeAsksAgain(t *testing.T) {
	r := newRig(t)
	f := r.start(`steps: {ok: {approval: "Ship?"}}`)
	r.answer(f, reins.Reply{Decision: event.Deny, Reason: "not today"})
	contains(t, r.until(f, Failed).Error, "rejected: not today")
	f = r.resume(f, ResumeOptions{})
	r.answer(f, accept)
	r.until(f, Completed)
}

func TestAFanOutKeepsItsLimit(t *testing.T) {
	for name, text := range map[string]string{
		"of the flow": "concurrency: 5\nsteps:\n  each:\n    for_each: 1..200\n    steps: {a: {prompt: 'slow ${{ item }}'}}",
		"of the step": "steps: {each: {for_each: 1..200, concurrency: 5, prompt: 'slow ${{ item }}'}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			_, err := r.start(text).Run.Result(t.Context())
			must(t, err)
			equal(t, "items done", len(effects(r.root)), 200)
			if r.most > 5 || r.most < 2 {
				t.Errorf("%d turns ran at once, want 2 to 5", r.most)
			}
		})
	}
}

func TestTimeoutsStopWork(t *testing.T) {
	for name, text := range map[string]string{
		"turn":     "steps: {a: {prompt: hang, timeout: 100ms}}",
		"command":  "steps: {a: {command: [sleep, '300'], timeout: 100ms}}",
		"approval": "steps: {a: {approval: Well, timeout: 100ms}}",
		"group":    "steps: {a: {steps: {b: {prompt: hang}}, timeout: 100ms}}",
		"flow":     "timeout: 100ms\nsteps: {a: {prompt: hang}}",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			s := r.until(r.start(text), Failed)
			equal(t, "code", s.Code, event.CodeTimeout)
			contains(t, s.Error, "timeout of 100ms")
		})
	}
}

func TestTheFlowGoesOnFromATimeoutThatIsAllowed(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
steps:
  a: {steps: {b: {prompt: hang}}, timeout: 100ms, allow_failure: true}
  c: {needs: [a], prompt: say on}`), Completed)
	equal(t, "c", stepAt(s, "c").Text, "on")
	if b := stepAt(s, "a/b").Status; b != Cancelled && b != Pending { // on a slow machine it never starts
		t.Errorf("the step that was stopped is %s", b)
	}
}

func TestAWaitForAPersonStopsTheClock(t *testing.T) {
	r := newRig(t)
	f := r.start("timeout: 4s\nsteps: {a: {prompt: edit, timeout: 4s}}")
	equal(t, "steps", outline(r.until(f, Waiting)), "a:waiting")
	time.Sleep(4200 * time.Millisecond)
	r.answer(f, reins.Reply{Decision: event.AllowOnce})
	equal(t, "allowed", stepAt(r.until(f, Completed), "a").Text, "true")
}

func TestABudgetCountsEarlierRuns(t *testing.T) {
	r := newRig(t)
	f := r.start(`
budget: {tokens: 250}
steps:
  a: {prompt: say a}
  ok: {needs: [a], approval: Well}
  rest: {needs: [ok], for_each: [1, 2, 3, 4], concurrency: 1, prompt: "say ${{ item }}"}`)
	r.until(f, Waiting)
	r.reopen()
	f = r.resume(f, ResumeOptions{})
	r.answer(f, accept)
	s := r.until(f, Failed)
	equal(t, "code", s.Code, event.CodeOverBudget)
	contains(t, s.Error, "budget of 250 tokens")
	equal(t, "final", fmt.Sprint(s.Final), "false")
	r.wantEffects("say 1:1 say 2:1 say a:1")

	if _, err := r.Resume(t.Context(), f.ID(), ResumeOptions{}); !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("resuming with nothing left: %v", err)
	}
	s = r.until(r.resume(f, ResumeOptions{Settings: reins.Settings{MaxTokens: 1000}}), Completed)
	equal(t, "the last", stepAt(s, "rest[3]").Text, "4")
}

func TestAStepsBudgetCountsAllItsTurns(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
steps:
  work:
    budget: {tokens: 150}
    loop: {until: steps.a.text == "never", max: 9}
    steps: {a: {prompt: say a}}`), Failed)
	equal(t, "code", s.Code, event.CodeOverBudget)
	equal(t, "final", fmt.Sprint(s.Final), "true")
	r.wantEffects("say a:2")
}

func TestStepsShareAWorktreeAndASession(t *testing.T) {
	r := newRig(t)
	r.commit()
	s := r.until(r.start(`
steps:
  each:
    for_each: [x]
    steps:
      a: {prompt: where, worktree: true}
      b: {needs: [a], command: [sh, -c, 'printf %s "$(pwd -P)"'], worktree: a}
      c: {needs: [b], prompt: where, worktree: a}
      d: {needs: [c], prompt: say on, continue: a}`), Completed)
	a := stepAt(s, "each[0]/a")
	if a.Text == r.dir {
		t.Error("the turn worked in the checkout")
	}
	equal(t, "the command's directory", stepAt(s, "each[0]/b").Text, a.Text)
	equal(t, "the turn's directory", stepAt(s, "each[0]/c").Text, a.Text)
	equal(t, "the session", stepAt(s, "each[0]/d").Session, a.Session)
}

func chain(steps int) string {
	var text strings.Builder
	text.WriteString("steps:\n  s0: {prompt: say x}\n")
	for i := 1; i < steps; i++ {
		fmt.Fprintf(&text, "  s%d: {needs: [s%d], prompt: 'say ${{ steps.s%[2]d.text }}'}\n", i, i-1)
	}
	return text.String()
}

// BenchmarkChain runs 100 turns of an agent that takes no time, from the file to the result.
func BenchmarkChain(b *testing.B) {
	const steps = 100
	for _, where := range []string{"plain", "git"} {
		b.Run(where, func(b *testing.B) {
			r := newRig(b)
			if where == "git" {
				r.commit()
			}
			for b.Loop() {
				_, err := r.start(chain(steps)).Run.Result(b.Context())
				must(b, err)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*steps), "ms/step")
		})
	}
}
