//go:build linux

package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// subagentsLine is an event that a run shows, but that is in another session's log.
var subagentsLine = regexp.MustCompile(`.*"parent_session":.*\n?`)

// kill ends a run's process with SIGKILL, and has the next command run a prompt.
// It returns the session's log after that.
func (u *user) kill(c *command, next func()) outcome {
	u.t.Helper()
	must(u.t, c.Process.Kill())
	shown := c.wait()
	u.AwaitNoProcesses()
	next()

	log := u.log()
	if !strings.Contains(log.stdout, subagentsLine.ReplaceAllString(shown.stdout, "")) {
		u.t.Errorf("not all that was shown is stored\nshown: %s\nstored: %s", shown, log)
	}
	log.wasInterrupted()
	return log
}

// wasInterrupted requires that a log's killed run is closed, with its tool calls.
func (o outcome) wasInterrupted() {
	o.t.Helper()
	if failure := only[event.RunFailed](o); failure.Code != event.CodeInterrupted {
		o.t.Errorf("the killed run ended with %+v, want %s", failure, event.CodeInterrupted)
	}
	opened := len(all[event.ToolStarted](o))
	if closed := len(all[event.ToolCompleted](o)) + len(all[event.ToolFailed](o)); opened != closed {
		o.t.Errorf("%d tool calls started and %d ended\n%s", opened, closed, o)
	}
}

func TestSafetyKillLeavesNothingAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{"pace 100000 1", "flood 100000000", "hang", "orphan pids"} {
		t.Run(prompt, func(t *testing.T) {
			t.Parallel()
			u := withLoadagent(t)
			c := u.submit(prompt)
			first := await[event.MessageDelta](c)
			log := u.kill(c, u.answers)
			if messages := all[event.MessageCompleted](log); len(messages) != 2 || messages[0].ID != first.ID {
				t.Errorf("the message that was cut short is not closed\n%s", log)
			}
		})
	}
}

func TestSafetyKillExpiresAnOpenRequest(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	c := u.submit("--on-request", "wait", "permit edit")
	request := await[event.RequestOpened](c)
	log := u.kill(c, func() {
		if o := u.start("answer", session, request.ID, "always").wait(); o.code == 0 {
			t.Errorf("a dead run's request took an answer\n%s", o)
		}
		u.answers()
	})
	if got := only[event.RequestResolved](log); got.ID != request.ID || got.Decision != event.Expired {
		t.Errorf("got %+v, want %s expired", got, request.ID)
	}
	u.submit("permit edit").exits(5) // the late answer granted nothing
}

func TestKillInTheFirstTurnKeepsTheNativeSession(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	c := u.submit("--raw", "--on-request", "wait", "permit edit")
	await[event.RequestOpened](c)
	var next outcome
	log := u.kill(c, func() { next = u.complete("--raw", "echo back") })
	id := regexp.MustCompile(`"sessionId":"\w+"`)
	if before, after := id.FindString(log.stdout), id.FindString(next.stdout); before == "" || after != before {
		t.Errorf("the agent had %s before the kill, and %s after it", before, after)
	}
}

// The command has a child that has left its session and ignores SIGTERM.
func TestSafetyKillDuringARealCommand(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		u, model := withModel(t)
		model.Script(reinstest.Write(u.Path("first"), "written\n"), reinstest.Say("reply-0"))
		u.complete("--harness", about.Name, "--allow", "edit", "question-0")

		model.Script(reinstest.Run("(trap '' HUP INT TERM; setsid sleep 601) >/dev/null 2>&1 & sleep 602"))
		c := u.submit("--permission", "auto", "question-1")
		await[event.ToolStarted](c)
		u.awaitProcess("sleep 601")
		u.awaitProcess("sleep 602")
		u.kill(c, func() {
			model.Script(reinstest.Say("reply-2"))
			if got := only[event.RunCompleted](u.complete("question-2")).Text; got != "reply-2" {
				t.Errorf("got %q, want reply-2", got)
			}
		})

		requests := model.Requests()
		last := requests[len(requests)-1]
		for _, word := range []string{"question-0", "reply-0", "question-1", "question-2"} {
			if n := last.Count(word); n != 1 {
				t.Errorf("after the kill, the model got %s %d times, want once", word, n)
			}
		}
		if calls(last) == 0 {
			t.Error("after the kill, the native session was not resumed")
		}
	})
}

// The kill comes in the first turn, which a harness may not have saved yet.
func TestSafetyKillWhileARealHarnessAsks(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		u, model := withModel(t)
		model.Script(reinstest.Write(u.Path("unapproved"), "written\n"))
		c := u.submit("--harness", about.Name, "--on-request", "wait", "question-0")
		await[event.RequestOpened](c)
		log := u.kill(c, func() { u.complete("question-1") })

		if got := only[event.RequestResolved](log).Decision; got != event.Expired {
			t.Errorf("the request ended as %s, want %s", got, event.Expired)
		}
		if u.Exists("unapproved") {
			t.Error("the edit went ahead when its gate died")
		}
		requests := model.Requests()
		if n := requests[len(requests)-1].Count("question-0"); n != 1 {
			t.Errorf("after the kill, the model got its prompt %d times, want once", n)
		}
	})
}

func TestSafetyKillWithASubagentAndAMountedServer(t *testing.T) {
	needAll(t)
	t.Parallel()
	u, model := withModel(t)
	u.mount("stubborn", stubborn)
	parent := builtIn()[0].Describe()
	model.Script(reinstest.Delegate(reinstest.Task{Prompt: "the-task", Harness: neighbour(parent)}, reinstest.Run("sleep 603")))
	c := u.submit("--harness", parent.Name, "--permission", "auto", "the-question")
	started := await[event.AgentStarted](c)
	u.awaitProcess("sleep 603")
	u.awaitProcess(strings.Join(stubborn, " "))

	log := u.kill(c, func() {}) // reading the log is the next command
	if finished := only[event.AgentFinished](log); finished.Run != started.Run || finished.Outcome == "completed" {
		t.Errorf("%+v is closed by %+v", started, finished)
	}
	u.start("events", started.Session).exits(0).wasInterrupted()
}

// stubborn is an MCP server that outlasts its stdin and SIGTERM.
var stubborn = testbed.Fake("stubborn", func(p *testbed.Peer) {
	testbed.ListTools(p, `[]`)
	p.Hang()
})

func (u *user) awaitProcess(command string) {
	u.t.Helper()
	testbed.Await(u.t, command, func() bool {
		return slices.ContainsFunc(u.Processes(), func(p testbed.Process) bool { return p.Command == command })
	})
}
