//go:build unix

package flow

import (
	"errors"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

func TestAModelsTextReachesACommandAsItIs(t *testing.T) {
	const text = `$(touch x); 'a' "b" * | c`
	r := newRig(t)
	r.write("sub/show", `printf '%s|%s|%s|%s' "$1" "$V" "$(cat)" "$REINS_TOKEN"; echo oops >&2`)
	s := r.until(r.start(`
output: "${{ steps.b.stdout }}|${{ steps.b.stderr }}"
steps:
  a:
    prompt: say `+text+`
  b:
    needs: [a]
    command: [sh, show, "${{ steps.a.text }}"]
    dir: sub
    env: {V: "${{ steps.a.text }}"}
    stdin: "${{ steps.a.text }}"`), Completed)
	equal(t, "output", s.Text, strings.Repeat(text+"|", 3)+"|oops\n")
}

func TestACommandsOutputIsBounded(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
output: "${{ steps.a.stdout }}"
steps: {a: {command: [sh, -c, 'echo start; yes | head -c 5000000; echo end']}}`), Completed)
	if !strings.HasPrefix(s.Text, "start") || !strings.HasSuffix(s.Text, "end\n") || len(s.Text) > captureBytes+100 {
		t.Errorf("got %d bytes, from %.10q", len(s.Text), s.Text)
	}
	contains(t, s.Text, "[3951434 bytes left out]")
}

func TestAFailedCommandSaysWhy(t *testing.T) {
	for step, want := range map[string]string{
		"command: [no-such-program]":                 "no-such-program",
		"command: [sh, -c, 'exit 3']":                "sh exited with status 3",
		`command: [echo, '${{ "\u0000" }}']`:         "NUL character",
		"command: [ls], dir: gone":                   "does not exist",
		"command: [echo, x], schema: {type: object}": "not one JSON value",
		"command: [touch, a b]":                      "shell:touch *",
		"command: [sh, -c, 'touch a']":               "shell:touch *",
	} {
		t.Run(step, func(t *testing.T) {
			r := newRig(t)
			r.define("main", "steps: {a: {"+step+"}}")
			opts := r.options()
			opts.Settings.Deny = []string{"shell:touch *"}
			f, err := r.Start(t.Context(), opts)
			must(t, err)
			contains(t, r.until(f, Failed).Error, want)
		})
	}
}

func TestSafetyCommandsNeedTrustAndAShell(t *testing.T) {
	r := newRig(t)
	r.define("inner", "steps: {b: {command: [MARK, b]}}")
	r.write("../home/flows/own.yaml", "steps: {b: {command: ['true']}}")
	r.define("main", "steps: {a: {prompt: say a}, c: {flow: inner}}")
	for want, settings := range map[string]reins.Settings{
		"reins trust": {},
		"no-shell":    {Trust: true, Permission: reins.NoShell},
		"readonly":    {Trust: true, Permission: reins.ReadOnly},
		"mode plan":   {Trust: true, Mode: reins.ModePlan},
	} {
		_, err := r.Start(t.Context(), Options{Name: "main", Dir: r.dir, Settings: settings})
		if !errors.Is(err, reins.ErrInvalid) {
			t.Fatalf("%s: %v", want, err)
		}
		contains(t, err.Error(), want)
		contains(t, err.Error(), "inner.yaml:1")
	}
	r.wantEffects("")
	must(t, r.Check(t.Context(), Options{Name: "own", Dir: r.dir}))
	_, err := r.rt.Trust(t.Context(), r.dir)
	must(t, err)
	must(t, r.Check(t.Context(), Options{Name: "main", Dir: r.dir}))
	err = r.Check(t.Context(), Options{Name: "main", Dir: r.dir, Settings: reins.Settings{Exact: &reins.ExactRights{}}})
	if !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("with exact rights, which the project's trust must not add to: %v", err)
	}
}

func TestSafetyAStepCannotRaiseThePermission(t *testing.T) {
	r := newRig(t)
	r.define("main", "steps: {a: {prompt: edit, permission: auto}}")
	f, err := r.Start(t.Context(), Options{Name: "main", Dir: r.dir})
	must(t, err)
	equal(t, "allowed", stepAt(r.until(f, Completed), "a").Text, "false")
}

func TestACommandThatWasCutShortIsNotRunAgainUnasked(t *testing.T) {
	choose := func(label string) *reins.Reply {
		return &reins.Reply{Decision: event.Accept, Answers: [][]string{{label}}}
	}
	for name, c := range map[string]struct {
		key     string
		resume  ResumeOptions
		reply   *reins.Reply
		status  Status
		effects string
	}{
		"again":     {reply: choose(runAgain), status: Completed, effects: "x:2"},
		"done":      {reply: choose(takeAsDone), status: Completed, effects: "x:1"},
		"declined":  {key: ", retries: 2", reply: &reins.Reply{Decision: event.Deny}, status: Failed, effects: "x:1"},
		"by key":    {key: ", rerun: true", status: Completed, effects: "x:2"},
		"by option": {resume: ResumeOptions{Rerun: true}, status: Completed, effects: "x:2"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			f := r.start(`steps: {a: {command: [sh, -c, 'echo x >> $HOME/effects; test -e go || sleep 300']` + c.key + `}}`)
			r.await(f.ID(), func(State) bool { return effects(r.root)["x"] == 1 })
			r.reopen()
			equal(t, "steps", outline(r.until(f, Interrupted)), "a:interrupted")
			r.write("go", "")
			if f = r.resume(f, c.resume); c.reply != nil {
				r.answer(f, *c.reply)
			}
			r.until(f, c.status)
			r.wantEffects(c.effects)
		})
	}
}

func TestAnArgumentThatIsTooLongPointsToStdin(t *testing.T) {
	r := newRig(t)
	s := r.until(r.start(`
steps:
  a: {command: [sh, -c, 'yes | head -c 900000']}
  b: {needs: [a], command: [echo, "${{ steps.a.text }}", "${{ steps.a.text }}"]}`), Failed)
	contains(t, s.Error, "pass the long value in stdin")
}
