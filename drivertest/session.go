package drivertest

import (
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// callersInstructions is the source of instructions that is no file.
const callersInstructions = "Settings.Instructions"

func checkInstructions(t *trial) {
	request := t.requireInstructions(t.say(t.mainChat()), "in the second turn")
	t.require(!t.native() || strings.Contains(request.System, t.instructions[callersInstructions]),
		"claimed as native, but they are not in the system text")
}

func (t *trial) requireInstructions(x *exchange, when string) reinstest.Request {
	request := t.lastRequest(x)
	for _, source := range slices.Sorted(maps.Keys(t.instructions)) {
		n := request.Count(t.instructions[source])
		t.require(n == 1, "%s, the model got %s %d times, want once", when, source, n)
	}
	return request
}

func checkResume(t *trial) {
	c := t.mainChat()
	t.restart()
	t.requireCarriedOn(t.say(c), "after a restart")
}

func checkFork(t *trial) {
	parent := t.mainChat()
	forked, err := t.session(parent).Fork(t.ctx, reins.ForkOptions{})
	t.must(err)
	x := t.say(&chat{id: forked.ID(), said: slices.Clone(parent.said)})
	t.requireCarriedOn(x, "in a fork")

	// A warm parent would not show what the fork did to its native session.
	t.restart()
	after := t.say(parent)
	t.requireHistory(after, "in the parent of a fork")
	t.require(t.lastRequest(after).Count(x.answer) == 0, "the fork's turn reached its parent")
}

// requireCarriedOn is for the first run of a conversation in a new process.
func (t *trial) requireCarriedOn(x *exchange, when string) {
	t.requireHistory(x, when)
	request := t.requireInstructions(x, when)
	t.require(!t.native() || hasCalls(request), "claimed as native, but %s the model got a handover", when)
	t.requireUsage(x, when)
}

func hasCalls(r reinstest.Request) bool {
	return slices.ContainsFunc(r.Messages, func(m reinstest.Message) bool { return len(m.Calls) > 0 })
}

// checkHistoryInject moves the conversation to a new native session, and back
// to one that has missed a turn.
func checkHistoryInject(t *trial) {
	c := t.mainChat()
	t.deferred = append(t.deferred, func() {
		if t.violation != nil { // it may be stranded on the twin
			t.main = nil
		}
	})
	for _, harness := range []string{twin, subject} {
		missed := c.said[len(c.said)-1]
		x := t.complete(t.begin(c, reins.Prompt{Settings: reins.Settings{Harness: harness}}))
		t.requireHistory(x, "after a switch")
		t.require(len(x.requests) == 1, "the handover called the model")
		ownRole := slices.ContainsFunc(t.lastRequest(x).Messages, func(m reinstest.Message) bool {
			return (m.Role == "assistant") == missed.assistant && strings.Contains(m.Text, missed.word)
		})
		t.require(ownRole || !t.native(), "claimed as native, but %v came under another role", missed)
	}
}

func checkCompaction(t *trial) {
	c := t.mainChat()
	// A harness may refuse to compact a history that the model counts as tiny.
	t.complete(t.submit(c, reins.Prompt{}, reinstest.Say("grown").WithInput(5000)))
	x := t.complete(t.track(c, nil, func() (*reins.Run, error) { return t.session(c).Compact(t.ctx, reins.Settings{}) }))
	compacted := all[event.ContextCompacted](x)
	t.require(len(compacted) == 1, "the run has %d context.compacted events, want one", len(compacted))
	t.require(compacted[0].ByHandover != t.native(), "claimed as %s, but by_handover is %t", t.claim.Reach, compacted[0].ByHandover)

	next := t.say(c)
	request := t.requireInstructions(next, "after compaction")
	t.require(!hasCalls(request), "the model still gets the first turn's tool call")
	if t.native() {
		t.require(request.Count("scripted summary") == 1, "the model did not get the summary once")
	} else {
		t.requireHistory(next, "after compaction")
	}
}
