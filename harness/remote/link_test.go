//go:build unix

package remote_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// endless is a turn that lasts until it is stopped.
const endless = "pace 100000 50"

// awaitOutage returns once the run has found its link down.
func (p *pair) awaitOutage(run *reins.Run) {
	p.t.Helper()
	mentions(p.t, rig.Await[event.Progress](p.Rig, run).Text, "is down")
}

func TestAStreamResumesAfterACut(t *testing.T) {
	t.Parallel()
	for _, fault := range []testbed.Fault{testbed.Reset, testbed.BlackHole} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			const chunks = 100
			p := newPair(t, loadConfig(t))
			run := p.Submit(p.begin(), reins.Prompt{Text: fmt.Sprint("pace ", chunks, " 20")})
			rig.Await[event.MessageDelta](p.Rig, run)
			p.link.Cut(fault)
			if fault == testbed.Reset { // a black hole keeps what it has, mended or not
				p.awaitOutage(run)
			}
			p.link.Mend()

			o := p.Finish(run)
			must(t, o.Err)
			if there := rig.All[event.RunCompleted](p.farLog()); len(there) != 1 || there[0].Text != o.Text || strings.Count(o.Text, "\n") != chunks {
				t.Errorf("got the answer %q here, and there %+v; want the same %d lines", o.Text, there, chunks)
			}
		})
	}
}

func TestWhatIsSentAgainHasItsEffectOnce(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]string{"session": "POST /v1/sessions ", "prompt": "/runs HTTP", "answer": "/requests/"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPair(t, loadConfig(t))
			lost, s := p.link.LoseReply(request), p.begin()
			run := p.Submit(s, reins.Prompt{Text: "permit execute", Wait: true})
			must(t, s.Answer(p.Ctx, rig.Await[event.RequestOpened](p.Rig, run).ID, reins.Reply{Decision: event.AllowOnce}))
			o := p.Finish(run)
			<-lost
			if started := rig.All[event.RunStarted](p.farLog()); o.Text != "permission: allow_once" || len(started) != 1 {
				t.Errorf("got %d runs there, want one that is allowed\n%s", len(started), o)
			}
		})
	}
}

func TestDiffAndUndoPointToTheOtherMachine(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	s := p.begin()
	must(t, p.Finish(p.Submit(s, reins.Prompt{Text: "echo hi"})).Err)
	for range 2 { // in git, and then outside it
		_, diffErr := s.Diff(p.Ctx, reins.DiffOptions{})
		_, undoErr := s.Undo(p.Ctx, reins.UndoOptions{})
		mentions(t, fmt.Sprint(diffErr), "box works on another machine")
		mentions(t, fmt.Sprint(undoErr), "box works on another machine")
		must(t, os.RemoveAll(filepath.Join(p.Bed.Dir, ".git")))
	}
}

func TestAnAnswerGivenDuringACutArrives(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	s := p.begin()
	run := p.Submit(s, reins.Prompt{Text: "permit execute", Wait: true})
	request := rig.Await[event.RequestOpened](p.Rig, run)
	p.link.Cut(testbed.Reset)
	p.awaitOutage(run)
	must(t, s.Answer(p.Ctx, request.ID, reins.Reply{Decision: event.AllowOnce}))
	rig.Await[event.RequestResolved](p.Rig, run)
	p.link.Mend()
	if o := p.Finish(run); o.Text != "permission: allow_once" {
		t.Errorf("got %q, want it allowed\n%s", o.Text, o)
	}
}

// impatient ends a cancelled run here at once, while the far one would outlast the test.
func impatient(opts *reins.Options, box *driver.Remote) {
	opts.Limits.Grace, box.Patience = 100*time.Millisecond, time.Hour
}

func TestACancelGivenDuringACutArrives(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t), impatient)
	run := p.Submit(p.begin(), reins.Prompt{Text: endless})
	rig.Await[event.MessageDelta](p.Rig, run)
	p.link.Cut(testbed.Reset)
	must(t, run.Cancel(p.Ctx))
	if o := p.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
		t.Fatalf("got %v, want it cancelled", o.Err)
	}
	p.link.Mend()
	p.awaitFarCancel()
}

func TestAPromptWhoseReplyIsLostCanBeCancelled(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t), impatient)
	s := p.begin()
	p.Ask(s, "echo first")
	p.link.CutAfter("/runs HTTP")
	run := p.Submit(s, reins.Prompt{Text: endless})
	testbed.Await(t, "the prompt to arrive", func() bool { return len(rig.All[event.RunStarted](p.farLog())) == 2 })
	must(t, run.Cancel(p.Ctx))
	p.Finish(run)
	p.link.Mend()
	p.awaitFarCancel()
}

func TestALinkThatStaysDownEndsTheRunOnBothSides(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t), patience(4*time.Second))
	run := p.Submit(p.begin(), reins.Prompt{Text: endless})
	rig.Await[event.MessageDelta](p.Rig, run)
	p.link.Cut(testbed.Reset)
	failedWith(t, p.Finish(run), event.CodeInterrupted, "did not come back", "`patience` under [harness.box]")
	p.awaitFarCancel() // by its tether, as nothing gets through
	p.link.Mend()
}

func TestARunOutlastsItsTetherWhileTheLinkIsUp(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t), patience(6*time.Second))
	p.Ask(p.begin(), "pace 8 1000")
}

func TestTheFarServerRestarts(t *testing.T) {
	t.Parallel()
	for signal, want := range map[syscall.Signal]string{syscall.SIGTERM: "stopped the turn (Reins was closed)", syscall.SIGKILL: "died during the turn"} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := newPair(t, loadConfig(t))
			s := p.begin()
			run := p.Submit(s, reins.Prompt{Text: endless})
			rig.Await[event.MessageDelta](p.Rig, run)
			p.far.stop(signal)
			p.far.start()
			p.link.Point(p.far.addr)
			failedWith(t, p.Finish(run), event.CodeInterrupted, want, "Send the prompt again")
			if o := p.Ask(s, "echo back"); o.Text != "back" || len(rig.All[event.RunStarted](p.farLog())) != 2 {
				t.Errorf("the far session did not go on\n%s", o)
			}
		})
	}
}

func TestALostFarSessionIsReplacedFromTheLog(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	s := p.begin()
	p.Ask(s, "the-code-word")
	for _, when := range []string{"warm", "after a restart"} {
		must(t, p.farSession().Delete(p.Ctx))
		if when != "warm" {
			s = p.Restart(s)
		}
		o := p.Ask(s, "what was it?") // loadagent says back all that it gets
		if !strings.Contains(o.Text, "the-code-word") || o.Notices("session_lost") == "" {
			t.Errorf("%s: the conversation was not handed over with a notice\n%s", when, o)
		}
	}
}

func TestAFallbackTakesOverFromAServerThatIsOff(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	p.link.Cut(testbed.Reset)
	o := p.Do(p.begin(), reins.Prompt{Text: "echo here", Settings: reins.Settings{Fallback: []string{"local"}, BestEffort: true}})
	if o.Text != "here" {
		t.Fatalf("got %q, want the fallback's answer\n%s", o.Text, o)
	}
	mentions(t, o.Notices("failover"), "box")
}

func TestAMessageThatCannotJoinIsQueuedHereAlone(t *testing.T) {
	t.Parallel()
	p := newPair(t, loadConfig(t))
	run := p.Submit(p.begin(), reins.Prompt{Text: endless})
	rig.Await[event.MessageDelta](p.Rig, run)
	queued, err := run.Steer(p.Ctx, reins.Prompt{Text: "echo steered"})
	if err != nil || queued == nil {
		t.Fatalf("got %v and %v, want a queued run", queued, err)
	}
	must(t, run.Cancel(p.Ctx))
	if o, there := p.Finish(queued), rig.All[event.RunCompleted](p.farLog()); o.Text != "steered" || len(there) != 1 {
		t.Errorf("got %q, and %d completed runs there; want it done once", o.Text, len(there))
	}
}

func TestALargePayloadArrivesWhole(t *testing.T) {
	t.Parallel()
	const size = 3 << 20
	p := newPair(t, loadConfig(t))
	s := p.begin()
	for _, e := range p.Ask(s, fmt.Sprint("big ", size)).Events {
		e, err := s.Expand(p.Ctx, e)
		must(t, err)
		if call, ok := e.Data.(event.ToolCompleted); ok && len(call.Output) == size {
			return
		}
	}
	t.Errorf("no call has its %d bytes of output", size)
}

func TestAnotherFolderBeginsAnotherFarSession(t *testing.T) {
	t.Parallel()
	far := newFarSide(t, loadConfig(t))
	far.start()
	r := near(t, keys("http://"+far.addr, "agent", far.Dir))
	s := r.Begin(reins.Settings{Harness: "box"})
	r.Ask(s, "the-code-word")
	r.Bed.WriteFile(filepath.Join(r.Bed.ReinsHome, "config.toml"), "[harness.box]\ndriver = 'remote'\n"+keys("http://"+far.addr, "agent", "~"))
	o := r.Ask(r.Restart(s), "what was it?")
	mentions(t, o.Text+o.Notices("remote"), "the-code-word", "in "+far.Home)
}

// BenchmarkTurn is a short turn on a warm harness: on this side, and behind a server on loopback.
func BenchmarkTurn(b *testing.B) {
	for _, harness := range []string{"local", "box"} {
		b.Run(harness, func(b *testing.B) {
			p := newPair(b, "checkpoints = false\n"+loadConfig(b))
			s, err := p.NewSession(p.Ctx, reins.SessionOptions{Dir: p.Bed.Mkdir("plain"), Settings: reins.Settings{Harness: harness}})
			must(b, err)
			p.Ask(s, "echo warm")
			for b.Loop() {
				p.Ask(s, "echo hi")
			}
		})
	}
}
