package drivertest

import (
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// ownSubagents reports whether those claimed are the harness's, not the hub's.
func (t *trial) ownSubagents() bool { return t.has(driver.Subagents) && !t.onHub(driver.Subagents) }

func (t *trial) subagent(task string, steps ...reinstest.Step) reinstest.Step {
	if t.ownSubagents() {
		return reinstest.Subagent(task, steps...)
	}
	return reinstest.Delegate(reinstest.Task{Prompt: task}, steps...)
}

func checkSubagents(t *trial) {
	task, report := t.word(), t.word()
	prompt := reins.Prompt{Settings: reins.Settings{NativeTools: t.ownSubagents()}}
	x := t.complete(t.begin(t.mainChat(), prompt, t.subagent(task, reinstest.Say(report))))
	t.require(slices.ContainsFunc(x.requests, func(r reinstest.Request) bool { return strings.Contains(r.Prompt, task) }),
		"no subagent took up its task before the run ended")
	if !t.ownSubagents() {
		t.requireCalls(x, "agent_start")
		t.requireTold(t.lastRequest(x), report)
		t.requireUsage(x, "with a subagent")
	}
}

// checkBackgroundTasks holds a subagent's answer back until its parent's turn is over.
func checkBackgroundTasks(t *trial) {
	t.needHub()
	report, parting := t.word(), t.word()
	over := make(chan struct{})
	release := sync.OnceFunc(func() { close(over) })
	x := t.begin(t.mainChat(), reins.Prompt{},
		reinstest.Delegate(reinstest.Task{Prompt: t.word(), Background: true}, reinstest.Say(report).HoldUntil(over)),
		reinstest.Say(parting),
	)
	x.on = func(data event.Data) {
		if m, ok := data.(event.MessageCompleted); ok && m.Text == parting {
			release()
		}
	}
	request := t.lastRequest(t.complete(x))
	t.require(request.Count(parting) == 1 && request.Count(report) == 1, "the model was not woken with the subagent's answer, once")
	t.requireUsage(x, "with a subagent in the background")
}
