package drivertest

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// checkTextStream holds back the end of the answer until its start is shown.
func checkTextStream(t *trial) {
	const text = "one two\u2028three €\n\nfour"
	shown := make(chan struct{})
	release := sync.OnceFunc(func() { close(shown) })
	x := t.submit(t.mainChat(), reins.Prompt{}, reinstest.Say(text).HoldUntil(shown))
	x.on = func(data event.Data) {
		if _, ok := data.(event.MessageDelta); ok {
			release()
		}
	}
	t.require(t.finish(x).code() != event.CodeTimeout, "no text was shown while the model was still answering")
	t.complete(x)
	t.observe("text was shown while the model held back the rest")
	messages := all[event.MessageCompleted](x)
	t.require(len(messages) == 1 && x.result.Text == text, "the messages are %q, want one of %q", messages, text)
	x.chat.said = append(x.chat.said, utterance{"three €", true}) // it must also survive a resume
}

func checkReasoningStream(t *trial) {
	thought, answer := t.word(), t.word()
	x := t.submit(t.mainChat(), reins.Prompt{}, reinstest.Think(thought, answer))
	x.answer = answer
	var shown strings.Builder
	for _, delta := range all[event.ThoughtDelta](t.complete(x)) {
		shown.WriteString(delta.Text)
	}
	t.require(strings.TrimSpace(shown.String()) == thought, "the reasoning is %q, want %q", &shown, thought)
}

func checkToolEvents(t *trial) {
	path, content := t.file(), t.word()
	// On a busy machine, a harness may miss the output of a command that exits at once.
	succeeds, fails := "cat "+quote(path)+" && sleep 0.3", "exit 3"
	x := t.say(t.mainChat(), reinstest.Write(path, content+"\n"), reinstest.Run(succeeds), reinstest.Run(fails))
	started, completed, failed := all[event.ToolStarted](x), all[event.ToolCompleted](x), all[event.ToolFailed](x)
	t.require(len(started) == 3 && len(completed) >= 2, "of three calls, %d started and %d completed", len(started), len(completed))

	edit, command := completed[0], completed[1]
	t.require(edit.Kind == event.Edit && slices.Contains(edit.Paths, path), "a write of %s is shown as %+v", path, edit)
	t.require(command.Kind == event.Shell && command.Command == succeeds, "the command %q is shown as %+v", succeeds, command)
	if t.unlimited() {
		t.require(strings.Contains(edit.Diff, "+"+content), "a write of %s has the diff %q", content, edit.Diff)
		t.require(strings.Contains(command.Output, content), "a command that prints %s has the output %q", content, command.Output)
		t.require(len(failed) == 1, "%q is not shown as failed", fails)
	}
}

// checkInterrupt stops a turn while the model answers, and one while a command runs.
func checkInterrupt(t *trial) {
	c := t.mainChat()
	x := t.submit(c, reins.Prompt{}, reinstest.Say("never finished").HoldUntil(nil))
	t.awaitRequest(x)
	conns := t.spy.conns.Load()
	t.cancel(x)

	beat := t.newPulse()
	x = t.submit(c, reins.Prompt{}, reinstest.Run(beat.command()))
	t.require(t.beats(beat), "after an interrupt, the next turn's command did not run")
	t.cancel(x)
	t.require(t.stops(beat), "the command of an interrupted turn is still running")

	t.requireHistory(t.say(c), "after an interrupt")
	t.require(t.spy.conns.Load() == conns, "the harness did not stop when asked, and had to be killed")
}

func (t *trial) cancel(x *exchange) {
	t.must(x.Cancel(t.ctx))
	t.require(errors.Is(t.finish(x).err, reins.ErrCancelled), "a cancelled run ended with %v", x.err)
}

func checkSteer(t *trial) {
	c, message := t.mainChat(), t.word()
	release := make(chan struct{})
	x := t.begin(c, reins.Prompt{}, reinstest.Say("not yet steered").HoldUntil(release))
	t.awaitRequest(x)
	queued, err := x.Steer(t.ctx, reins.Prompt{Text: message})
	close(release)
	t.must(err)
	c.said = append(c.said, utterance{word: message})
	if queued != nil {
		t.must(t.finish(x).err)
		x = &exchange{Run: queued, chat: c, skipped: x.skipped, answer: x.answer}
	}
	t.complete(x)
	t.require(queued == nil || !t.native(), "claimed as native, but the message was queued")
	n := t.lastRequest(x).Count(message)
	t.require(n == 1, "the model got the message %d times, want once", n)
}

// checkSlashCommands tells a command that the harness has from one that it has not.
func checkSlashCommands(t *trial) {
	c, unknown := t.mainChat(), "/"+t.word()
	got := t.lastRequest(t.complete(t.begin(c, reins.Prompt{Text: unknown}))).Prompt
	// A driver may put a word joiner in front, to keep its harness from reading it.
	t.require(strings.TrimPrefix(got, "\u2060") == unknown, "the unknown command %s reached the model as %q", unknown, got)
	command := t.fixture.SlashCommand
	if command == "" {
		t.inconclusive()
	}
	x := t.complete(t.submit(c, reins.Prompt{Text: command}))
	t.require(!slices.ContainsFunc(x.requests, func(r reinstest.Request) bool { return r.Prompt == command }),
		"%s reached the model as a plain prompt", command)
	if t.spy.offers.Load() {
		t.requireListed(c, command)
	}
}

func (t *trial) requireListed(c *chat, command string) {
	t.require(t.eventually(t.opts.Limits.Start, func() bool {
		listed, err := t.session(c).Commands(t.ctx)
		t.must(err)
		return slices.ContainsFunc(listed, func(c driver.SlashCommand) bool { return "/"+c.Name == command })
	}), "%s is not among the commands that it offers", command)
	t.observe("%s is among the commands that it offers", command)
}
