package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func texts(o rig.Outcome) (all []string) {
	for _, m := range rig.All[event.MessageCompleted](o) {
		all = append(all, m.Text)
	}
	return all
}

func TestDroppedStreamLosesAndRepeatsNothing(t *testing.T) {
	f := newFake(t, reins.Limits{})
	step := func(id string) table { return table{"id": id, "type": "step-finish", "tokens": table{"input": 10}} }
	f.script = func(session string, _ table) {
		text, counted := table{"id": "p1", "type": "text", "text": ""}, step("p2")
		delta := func(piece string) { f.emit(session, "message.part.delta", table{"partID": "p1", "delta": piece}) }
		first := section(f.save(session, nil, text, counted), "info")["id"]
		f.emit(session, "message.part.updated", table{"part": text})
		f.emit(session, "message.part.updated", table{"part": counted})
		delta("one ")
		f.drop(func() {
			delta("two ")
			f.mu.Lock()
			defer f.mu.Unlock()
			f.waiting = []table{
				{"id": "per_stale", "sessionID": session, "tool": table{"messageID": "msg_old"}},
				{"id": "per_other", "sessionID": "other"},
				{"id": "per_1", "sessionID": session, "tool": table{"messageID": first}},
			}
		})
		f.awaitCall("/permission/per_1/reply")
		delta("three")  // it must not follow "one"
		f.drop(func() { // and the turn ends in this gap
			f.mu.Lock()
			text["text"], text["time"] = "one two three", table{"end": 1}
			f.mu.Unlock()
			call := table{"status": "completed", "input": table{"command": "ls"}, "metadata": table{"exit": 0}}
			f.save(session, nil, table{"id": "p3", "type": "tool", "tool": "bash", "callID": "c", "state": call}, step("p4"))
			f.answer(session, "the end")
		})
	}
	o := f.Ask(f.begin(reins.Auto), "go")
	if got := texts(o); !slices.Equal(got, []string{"one two three", "the end"}) || len(rig.All[event.ToolCompleted](o)) != 1 || *o.Usage.Input != 20 {
		t.Errorf("want each text, the call and the tokens once:\n%s", o)
	}
	if len(f.calls) > 0 {
		t.Errorf("%s was called too", <-f.calls)
	}
}

func TestLateEventsStayOutOfTheNextTurn(t *testing.T) {
	f := newFake(t, reins.Limits{})
	f.script = func(session string, _ table) {
		late := table{"id": "p1", "type": "text", "text": "stale", "time": table{"end": 1}}
		f.save(session, table{"time": table{"created": 1}}, late)
		f.emit(session, "message.part.updated", table{"part": late})
		f.answer(session, "fresh")
	}
	if o := f.Ask(f.begin(reins.Auto), "go"); !slices.Equal(texts(o), []string{"fresh"}) {
		t.Errorf("want only the turn's own text:\n%s", o)
	}
}

func TestSteeringThatTheTurnMissesIsAnswered(t *testing.T) {
	f := newFake(t, reins.Limits{})
	steered := make(chan struct{})
	f.script = func(session string, body table) {
		if body["messageID"] != nil {
			f.answer(session, "heard")
			return
		}
		f.answer(session, "deaf")
		<-steered
	}
	run := f.Submit(f.begin(reins.Auto), reins.Prompt{Text: "go"})
	testbed.Await(t, "the first answer", func() bool { return f.ids.Load() >= 3 })
	queued, err := run.Steer(f.Ctx, reins.Prompt{Text: "also this"})
	close(steered)
	if o := f.Finish(run); err != nil || queued != nil || o.Text != "heard" {
		t.Errorf("Steer = %v, %v; want an answer in the same run:\n%s", queued, err, o)
	}
}

func TestAbortThatOvertakesItsPromptIsRepeated(t *testing.T) {
	f := newFake(t, reins.Limits{})
	asked := make(chan struct{})
	f.script = func(session string, _ table) {
		close(asked)
		f.awaitCall("/session/ses_1/abort")
		if f.mayRun(session) {
			t.Error("a call was allowed after the abort")
		}
		f.awaitCall("/session/ses_1/abort")
	}
	run := f.Submit(f.begin(reins.Auto), reins.Prompt{Text: "go"})
	<-asked
	if err := run.Cancel(f.Ctx); err != nil || !errors.Is(f.Finish(run).Err, reins.ErrCancelled) {
		t.Errorf("the run was not cancelled: %v", err)
	}
}

func TestSafetyTurnThatWillNotStopSparesTheOthers(t *testing.T) {
	f := newFake(t, reins.Limits{Grace: 300 * time.Millisecond})
	started, finish := make(chan string), make(chan struct{})
	f.script = func(session string, _ table) {
		started <- session
		<-finish
		f.answer(session, "done")
	}
	stuck := f.Submit(f.begin(reins.Auto), reins.Prompt{Text: "go"})
	stuckID := <-started
	other := f.Submit(f.begin(reins.Auto), reins.Prompt{Text: "go"})
	otherID := <-started
	if err := stuck.Cancel(f.Ctx); err != nil || !errors.Is(f.Finish(stuck).Err, reins.ErrCancelled) {
		t.Errorf("the run was not cancelled: %v", err)
	}
	if f.mayRun(stuckID) || !f.mayRun(otherID) || f.mayRun("ses_unknown") {
		t.Error("the gate must allow the running session's call, and no other")
	}
	if f.ask("/check", table{"sessionID": otherID, "tool": "task", "args": table{"task_id": "ses_unknown"}}) {
		t.Error("a task may go on with a session that is not its own")
	}
	close(finish)
	if o := f.Finish(other); o.Text != "done" || f.starts.Load() != 1 {
		t.Errorf("after %d starts, the other run ended as:\n%s", f.starts.Load(), o)
	}
	go func() { <-started }()
	if f.Ask(f.begin(reins.Auto), "go"); f.starts.Load() != 2 {
		t.Error("a new session joined the server that has a runaway turn")
	}
}

func TestSafetyServerWithoutThePluginGetsNoPrompt(t *testing.T) {
	f := newFake(t, reins.Limits{})
	f.noPlugin = true
	if o := f.Do(f.begin(reins.Auto), reins.Prompt{Text: "go"}); o.Code() != event.CodeUnsupported || f.ids.Load() > 0 {
		t.Errorf("want a refusal before any message:\n%s", o)
	}
	f.Bed.AwaitNoProcesses()
}

func TestSafetyCommandsOutputCannotMentionADeniedFile(t *testing.T) {
	f := newFake(t, reins.Limits{})
	s := f.begin(reins.Auto)
	o := f.Do(s, reins.Prompt{Text: "/notes", Settings: reins.Settings{Deny: []string{"read:.env"}}})
	if o.Err == nil || !strings.Contains(o.Err.Error(), "read:.env") || len(f.calls) > 0 {
		t.Errorf("want the command refused by the rule:\n%s", o)
	}
}

func TestEverySessionRecoversFromACrash(t *testing.T) {
	f := newFake(t, reins.Limits{})
	first, second := f.begin(reins.Auto), f.begin(reins.Ask)
	f.Ask(first, "go")
	f.Ask(second, "go")
	f.crash <- struct{}{}
	f.Bed.AwaitNoProcesses()
	testbed.Await(t, "a new server", func() bool { return f.Do(second, reins.Prompt{Text: "again"}).Err == nil && f.starts.Load() == 2 })
	if f.Ask(first, "again"); f.starts.Load() != 2 || f.sessions.Load() != 2 {
		t.Errorf("%d starts and %d native sessions, want 2 of each", f.starts.Load(), f.sessions.Load())
	}
}

func TestParallelStartsOnAFreshHome(t *testing.T) {
	f := newFake(t, reins.Limits{})
	var migrating atomic.Int32
	f.starting = func() {
		if migrating.Add(1) > 1 {
			t.Error("two servers set up the database at once")
		}
		time.Sleep(200 * time.Millisecond)
		migrating.Add(-1)
	}
	f.noPlugin = true // the fake knows only the latest gate
	var runs sync.WaitGroup
	for _, process := range []*rig.Rig{f.Rig, f.Another(), f.Another()} {
		s := process.Begin(reins.Settings{Harness: "opencode"})
		runs.Go(func() { process.Do(s, reins.Prompt{Text: "go"}) })
	}
	if runs.Wait(); f.starts.Load() != 3 {
		t.Errorf("%d starts, want 3", f.starts.Load())
	}
}

func TestSessionsThatStartAtOnceShareAServer(t *testing.T) {
	f := newFake(t, reins.Limits{})
	var runs []*reins.Run
	for range 8 {
		runs = append(runs, f.Submit(f.begin(reins.Ask), reins.Prompt{Text: "go"}))
	}
	for _, run := range runs {
		if o := f.Finish(run); o.Text != "done" {
			t.Errorf("a run ended as:\n%s", o)
		}
	}
	if f.starts.Load() != 1 {
		t.Errorf("%d starts, want 1", f.starts.Load())
	}
	// A server reads the config once, so a change to that takes another.
	f.Bed.WriteFile(filepath.Join(f.Bed.Home, ".config/opencode/opencode.json"), `{"permission": {"bash": "deny"}}`)
	if f.Ask(f.begin(reins.Ask), "go"); f.starts.Load() != 2 {
		t.Errorf("%d starts after a change of config, want 2", f.starts.Load())
	}
}

func TestPluginIsWrittenOnlyWhenItDiffers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(dir, pluginFile)
	write := func() os.FileInfo {
		err := writeFiles(dir)
		info, statErr := os.Stat(path)
		if text, _ := os.ReadFile(path); err != nil || statErr != nil || !strings.Contains(string(text), "tool.execute.before") {
			t.Fatalf("%v, %v, %q", err, statErr, text)
		}
		return info
	}
	if first := write(); !os.SameFile(first, write()) {
		t.Error("it was written again")
	}
	if err := os.WriteFile(path, []byte("export {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	write()
}

func TestAFreeModelThatNobodyChoseIsAnnouncedOnce(t *testing.T) {
	f := newFake(t, reins.Limits{})
	for model, want := range map[string]int{"": 1, "opencode/gratis": 0} {
		s := f.Begin(reins.Settings{Harness: "bare", Model: model})
		if told := f.Ask(s, "one").Notices("free_model") + f.Ask(s, "two").Notices("free_model"); strings.Count(told, "opencode/gratis") != want {
			t.Errorf("with the model %q, the person was told %q", model, told)
		}
	}
}
