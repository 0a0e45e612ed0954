//go:build unix

package cli

import (
	"encoding/json"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// gateFlow leaves a line in a file before its approval, and another after.
const gateFlow = `
description: Greet, once a person agrees
inputs:
  who: {type: string}
steps:
  before: {command: [sh, -c, 'echo before >>"$WHO"'], env: {WHO: "${{ inputs.who }}"}}
  signoff: {needs: [before], approval: "Greet ${{ inputs.who }}?"}
  after: {needs: [signoff], command: [sh, -c, 'echo after >>"$WHO"'], env: {WHO: "${{ inputs.who }}"}}
  greet: {needs: [after], prompt: "echo Hello, ${{ inputs.who }}"}
output: ${{ steps.greet.text }}
`

// withGate returns a user whose trusted project has the flow "gate".
func withGate(t *testing.T) *user {
	u := newUser(t)
	u.WriteFile(".reins/flows/gate.yaml", gateFlow)
	u.do("trust")
	return u
}

type flowView struct{ ID, State string }

func (u *user) awaitFlow(id, state string) {
	u.t.Helper()
	testbed.Await(u.t, "the state "+state, func() bool { return get[flowView](u, "flow", "show", id).State == state })
}

// awaitGate returns the flow's id from the line that says how to answer it.
func (c *command) awaitGate() (id string) {
	c.t.Helper()
	testbed.Await(c.t, "the approval", func() bool { return strings.Contains(c.stderr.String(), ", or deny") })
	_, hint, _ := strings.Cut(c.stderr.String(), "reins answer ")
	return strings.Fields(hint)[0]
}

func TestFlowsOfTwoTerminalsAndAServerLeaveEachOtherAlone(t *testing.T) {
	u := withGate(t)
	s := u.serve()
	ann, bob := u.reins("flow", "run", "gate", "-i", "who=ann").start(), u.reins("flow", "run", "gate", "-i", "who=bob").start()
	anns, bobs := ann.awaitGate(), bob.awaitGate()

	u.reins("answer", "gate", "accept").exits(exitUsage, "is a flow", "ses_")
	must(t, ann.Process.Kill())
	u.awaitFlow(anns, "interrupted")
	must(t, s.Process.Signal(syscall.SIGTERM))
	s.exits(0)
	u.awaitFlow(bobs, "waiting")
	follower := u.reins("flow", "resume", bobs).start()
	equal(t, follower.awaitGate(), bobs)
	u.do("answer", bobs, "accept")
	equal(t, bob.exits(0).stdout.String(), "Hello, bob\n")
	equal(t, follower.exits(0, "another process").stdout.String(), "Hello, bob\n")

	u.reins("answer", anns, "accept").exits(exitFailed, "reins flow resume "+anns)
	u.reins("cancel", anns).exits(0, "Cancelled")
	u.awaitFlow(anns, "cancelled")
	again, rival := u.reins("flow", "resume", anns).start(), u.reins("flow", "resume", anns).start()
	u.do("answer", again.awaitGate(), "accept")
	equal(t, again.exits(0).stdout.String()+rival.exits(0).stdout.String(), "Hello, ann\nHello, ann\n")
	equal(t, u.ReadFile("ann")+u.ReadFile("bob"), "before\nafter\nbefore\nafter\n")
}

func TestAFlowThatWaitsOutlivesItsServer(t *testing.T) {
	u := withGate(t)
	s := u.serve()
	var flow flowView
	must(t, json.Unmarshal([]byte(s.call("POST /v1/flow-runs", `{"flow":"gate","inputs":{"who":"ann"}}`)), &flow))
	waiting := func() rest.InboxItem {
		var inbox rest.List[rest.InboxItem]
		testbed.Await(t, "the inbox", func() bool {
			must(t, json.Unmarshal([]byte(s.call("GET /v1/inbox", "")), &inbox))
			return len(inbox.Items) == 1
		})
		return inbox.Items[0]
	}
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
		waiting()
		must(t, s.Process.Signal(signal))
		_ = s.Wait() // as the signal has it
		u.awaitFlow(flow.ID, "interrupted")
		s = u.serve()
	}
	item := waiting()
	equal(t, item.Session.ID, flow.ID)
	s.call("POST /v1/sessions/"+flow.ID+"/requests/"+item.Request.ID, `{"decision":"accept"}`)
	u.awaitFlow(flow.ID, "completed")
	equal(t, u.ReadFile("ann"), "before\nafter\n")
}

func TestFlowAsksOnItsTerminal(t *testing.T) {
	u := withGate(t)
	tty := u.onTerminal("flow", "run", "gate", "-i", "who=ann")
	tty.answer(1, "y\n")
	holds(t, tty.ends(0), "Greet ann?", "Hello, ann")

	tty = u.onTerminal("flow", "run", "gate", "-i", "who=bob")
	tty.answer(1, "n not today\n")
	holds(t, tty.ends(exitFailed), "not today", "reins flow resume")

	tty = u.onTerminal("flow", "run", "gate", "-i", "who=cy")
	tty.answer(1, ctrlC)
	holds(t, tty.ends(exitCancelled), "reins flow resume")
	equal(t, u.ReadFile("ann")+u.ReadFile("bob")+u.ReadFile("cy"), "before\nafter\nbefore\nbefore\n")
}

func TestFlowWhoseLoopRanOutIsNotToBeResumed(t *testing.T) {
	u := withGate(t)
	u.WriteFile(".reins/flows/spin.yaml", `steps: {work: {loop: {until: 'steps.a.text == "yes"', max: 1}, steps: {a: {command: [echo, "no"]}}}}`)
	for _, verb := range []string{"run", "show"} {
		shown := u.onTerminal("flow", verb, "spin").ends(map[string]int{"run": exitFailed}[verb])
		holds(t, shown, "start a new flow")
		equal(t, strings.Contains(shown, "reins flow resume"), false)
	}
}

func TestDetachedFlowIsListedCancelledAndResumed(t *testing.T) {
	u := withGate(t)
	id := strings.TrimSpace(u.do("flow", "run", "gate", "-i", "who=ann", "--detach"))
	u.awaitFlow(id, "waiting")
	holds(t, u.do("flow", "list"), "Greet, once a person agrees", id, "waiting")
	holds(t, u.do("flow", "show", id), "before", "signoff", "Greet ann?", "reins answer "+id)
	holds(t, u.do("__complete", "flow", "show", ""), id)
	holds(t, u.do("__complete", "flow", "run", "gate", "--input", ""), "who=")
	lacks(t, u.do("sessions"), id)
	u.reins("run", "-s", id, "hello").exits(exitUsage, "reins flow show")

	u.reins("flow", "cancel", id).exits(0, "Cancelled")
	u.awaitFlow(id, "cancelled")
	u.AwaitNoProcesses()
	u.do("flow", "resume", id, "--detach")
	u.awaitFlow(id, "waiting")
	u.do("answer", id, "accept")
	u.awaitFlow(id, "completed")
	holds(t, u.do("sessions", "show", id), "before", "Greet ann?", "Hello, ann")
	equal(t, u.reins("flow", "resume", id).exits(0, "has completed").stdout.String(), "Hello, ann\n")
	equal(t, u.ReadFile("ann"), "before\nafter\n")
}

func TestFlowTakesInputsFromFlagsFilesAndStdin(t *testing.T) {
	u := newUser(t)
	path := u.WriteFile("sum.yaml", `
inputs: {text: {type: string}, n: {type: integer, default: 1}}
steps:
  say: {prompt: "echo ${{ inputs.n + 1 }} ${{ inputs.text }}"}
output: ${{ steps.say.text }}
`)
	run := func(stdin string, args ...string) *command {
		c := u.reins(append([]string{"flow", "run", path, "--format", "quiet"}, args...)...)
		c.Stdin = strings.NewReader(stdin)
		return c
	}
	u.WriteFile("inputs.yaml", "\ufefftext: filed\r\nn: 5\r\n")
	equal(t, run("", "--inputs", "inputs.yaml", "-i", "n=2").exits(0).stdout.String(), "3 filed\n")
	equal(t, run(`{"text": "a=b"}`, "--inputs", "-").exits(0).stdout.String(), "2 a=b\n")
	equal(t, run("piped", "--input-file", "text=-").exits(0).stdout.String(), "2 piped\n")

	run("").exits(exitUsage, "text")
	run("", "-i", "text=a", "-i", "n=many").exits(exitUsage, "many")
	run("", "-i", "text=a", "--input-file", "text=inputs.yaml").exits(exitUsage, "text")
	run("[1]", "--inputs", "-").exits(exitUsage, "--inputs")
	run("{}", "--inputs", "-", "--input-file", "text=-").exits(exitUsage, "stdin")
	u.reins("flow", "run", "absent").exits(exitUsage, "absent")
	u.reins("flow", "show", "absent").exits(exitUsage, "reins flow list")
	equal(t, strings.Count(u.do("flow", "list"), "ses_"), 3)
}
