//go:build unix

package cli

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/testbed"
)

func TestSchedulesWithoutAServer(t *testing.T) {
	u := newUser(t)
	u.reins("schedule", "add", "echo hi").exits(exitUsage, "--cron", "--at")
	u.reins("schedule", "add", "--cron", "9am", "echo hi").exits(exitUsage, "five fields")
	u.reins("schedule", "add", "--at", "2001-01-01 09:00", "echo hi").exits(exitUsage, "has passed")
	added := u.reins("schedule", "add", "--cron", "30 9 * * *", "--zone", "Asia/Tokyo", "echo hi").exits(0, "No server is running")
	holds(t, added.stdout.String(), "echo-hi", "09:30 JST")
	u.reins("schedule", "pause", "echo-ho").exits(exitUsage, `did you mean "echo-hi"`)
	u.do("schedule", "pause", "echo-hi")
	equal(t, u.do("schedule", "run", "--format", "quiet", "echo-hi"), "hi\n")
	holds(t, u.do("schedule"), "paused", "completed")
	holds(t, u.do("schedule", "resume", "echo-hi"), "09:30 JST")
	holds(t, u.do("schedule", "show", "echo-hi"), "run by hand", "ses_")
	u.do("schedule", "remove", "echo-hi")
	equal(t, u.do("schedule", "list", "--format", "json"), "[]\n")
}

func TestServersFireOnceWhatAnotherProcessAdds(t *testing.T) {
	u := newUser(t)
	servers := []*server{u.serve(), u.serve()}
	lacks(t, u.reins("schedule", "add", "--name", "soon", "--at", "+3s", "echo hi").exits(0).stderr.String(), "No server")
	testbed.Await(t, "the firing", func() bool {
		firings := get[reins.Schedule](u, "schedule", "show", "soon").Firings
		return len(firings) == 1 && firings[0].State == reins.FiringCompleted
	})
	for _, s := range servers {
		must(t, s.Process.Signal(syscall.SIGTERM))
		s.exits(0)
	}
	equal(t, len(get[[]reins.SessionInfo](u, "sessions", "list")), 1)
}

func TestAScheduledFlowGetsItsInputs(t *testing.T) {
	u := newUser(t)
	u.WriteFile(filepath.Join(u.Dir, ".reins", "flows", "greet.yaml"), `
inputs: {times: {type: integer}}
steps:
  say: {harness: load, prompt: "echo hi ${{ inputs.times + 1 }}"}
`)
	add := []string{"schedule", "add", "--at", "+2s", "--flow"}
	u.reins(append(add, "great")...).exits(exitUsage, "great")
	u.reins(append(add, "greet")...).exits(exitUsage, "times")
	u.do(append(add, "greet", "--input", "times=2")...)
	s := u.serve()
	var firings []reins.Firing
	testbed.Await(t, "the firing", func() bool {
		firings = get[reins.Schedule](u, "schedule", "show", "greet").Firings
		return len(firings) == 1 && !firings[0].Going()
	})
	equal(t, firings[0].State, reins.FiringCompleted)
	holds(t, u.do("events", firings[0].Session), "hi 3")
	must(t, s.Process.Signal(syscall.SIGTERM))
	s.exits(0)
	holds(t, u.do("schedule", "run", "--format", "json", "greet"), "hi 3")
}

func TestAFlowThatARestartResumesHoldsUpAMissedTime(t *testing.T) {
	u := newUser(t)
	u.WriteFile(filepath.Join(u.Dir, ".reins", "flows", "ship.yaml"), "steps: {signoff: {approval: Ship it}}")
	show := func() reins.Schedule { return get[reins.Schedule](u, "schedule", "show", "ship") }
	first := u.serve()
	u.do("schedule", "add", "--at", "+3s", "--flow", "ship")
	u.do("schedule", "pause", "ship")
	first.call("POST /v1/schedules/ship/run", "")
	testbed.Await(t, "the approval", func() bool { return show().Firings[0].State == reins.FiringWaiting })
	must(t, first.Process.Signal(syscall.SIGTERM))
	first.exits(0)
	u.do("schedule", "resume", "ship")
	time.Sleep(time.Until(show().At))

	second := u.serve()
	testbed.Await(t, "the missed time", func() bool { return len(show().Firings) == 2 })
	equal(t, show().Firings[0].State, reins.FiringSkipped)
	must(t, second.Process.Signal(syscall.SIGTERM))
	second.exits(0)
}
