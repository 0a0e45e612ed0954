package pi

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// A fake plays Pi, in the scene that each prompt names.
type fake struct {
	*testbed.Peer
	streaming bool
}

func (f *fake) respond(m testbed.Message, data any) {
	f.Send(object{"type": "response", "id": m.Text("id"), "success": true, "data": data})
}

// until answers commands up to one of that kind, which is left to the caller.
func (f *fake) until(kind string) testbed.Message {
	for {
		switch m := f.Read(); {
		case strings.HasPrefix(m.Text("message"), "/"+controlCommand):
			f.Send(object{"type": "extension_ui_request", "method": "setStatus", "statusKey": resultKey, "statusText": "null"})
			f.respond(m, nil)
		case m.Kind() == kind:
			return m
		case m.Kind() == "get_commands":
			f.respond(m, object{"commands": []object{{"name": controlCommand}, {"name": "mcp"}}})
		case m.Kind() == "get_state":
			f.respond(m, object{"sessionId": "s", "isStreaming": f.streaming, "model": object{"provider": "reins", "id": "m"}})
		}
	}
}

func (f *fake) accept(prompt testbed.Message) {
	f.streaming = true
	f.respond(prompt, object{"disposition": "started"})
}

func (f *fake) settle() {
	f.streaming = false
	f.Send(`{"type":"agent_settled"}`)
}

func answer(text string) object {
	return object{"type": "message_end", "message": object{"role": "assistant", "stopReason": "stop", "content": text}}
}

var scenes = testbed.Fake("scenes", func(p *testbed.Peer) {
	f := &fake{Peer: p}
	f.Send("a banner that is no JSON")
	for {
		switch m := f.until("prompt"); m.Text("message") {
		case "retry":
			f.accept(m)
			f.Send(`{"type":"message_end","message":{"role":"assistant","content":[],"stopReason":"error","errorMessage":"500: oops"}}`)
			f.Send(`{"type":"agent_end"}`)
			f.Send(`{"type":"agent_settled"}`) // of an earlier run
			f.respond(f.until("get_state"), object{"sessionId": "s", "isStreaming": true})
			f.Trickle(`{"type":"message_end","message":{"role":"assistant","stopReason":"stop","content":"one` + "\u2028" + `two"}}`)
		case "slow start": // an abort is lost until the run has begun
			f.until("abort")
			f.accept(m)
			f.until("abort")
		case "steer me": // the message comes just as the run ends
			f.accept(m)
			f.Send(answer("first"))
			late := f.until("prompt")
			f.settle()
			f.accept(late)
			f.Send(answer("heard" + late.Text("message")))
		case "crash":
			f.accept(m)
			f.Send(answer("so far"))
			f.Exit(3)
		case "logged out":
			f.Send(object{"type": "response", "id": m.Text("id"), "error": "No API key found for x.\n\nUse /login to log in"})
			continue
		default:
			f.accept(m)
			f.Send(answer("ok"))
		}
		f.settle()
	}
})

var (
	gateless = testbed.Fake("gateless", func(p *testbed.Peer) {
		(&fake{Peer: p}).respond(p.Expect("get_commands"), object{"commands": []object{}})
	})
	refusing = testbed.Fake("refusing", func(p *testbed.Peer) {
		os.Stderr.WriteString("Warning: something\nError: Unknown option: --nope\n")
		p.Exit(1)
	})
)

func onFake(t *testing.T, h reins.Harness, settings reins.Settings) (*rig.Rig, *reins.Session) {
	r := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{New()}, Harnesses: map[string]reins.Harness{"pi": h}})
	settings.Harness = "pi"
	return r, r.Begin(settings)
}

func TestARunEndsOnlyWhenPiHasSettled(t *testing.T) {
	r, s := onFake(t, reins.Harness{Command: scenes}, reins.Settings{})
	wantEqual(t, "the answer", r.Ask(s, "retry").Text, "one\u2028two")
}

func TestACancelBeforeTheRunBeginsIsRepeated(t *testing.T) {
	r, s := onFake(t, reins.Harness{Command: scenes}, reins.Settings{})
	run := r.Submit(s, reins.Prompt{Text: "slow start"})
	testbed.Await(t, "the prompt", func() bool { return len(r.Bed.Received("prompt")) == 2 })
	if err := run.Cancel(r.Ctx); err != nil {
		t.Fatal(err)
	}
	if o := r.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
		t.Errorf("want a cancelled run\n%s", o)
	}
	r.Ask(s, "next")
	wantEqual(t, "the number of starts", len(r.Bed.Transcripts()), 1)
}

func TestASteeringMessageThatMissesTheRunIsStillAnswered(t *testing.T) {
	r, s := onFake(t, reins.Harness{Command: scenes}, reins.Settings{})
	run := r.Submit(s, reins.Prompt{Text: "steer me"})
	rig.Await[event.MessageCompleted](r, run)
	if queued, err := run.Steer(r.Ctx, reins.Prompt{Text: "/late"}); queued != nil || err != nil {
		t.Fatalf("steering gave %v, %v", queued, err)
	}
	wantEqual(t, "the answer", r.Finish(run).Text, "heard /late")
}

func TestFailuresOfTheProcess(t *testing.T) {
	for _, test := range []struct {
		harness        reins.Harness
		prompt, effort string
		code           event.Code
		says           string
		starts         int
	}{
		{reins.Harness{Command: scenes}, "crash", "", event.CodeCrashed, "exit status 3", 1},
		{reins.Harness{Command: scenes}, "logged out", "", event.CodeNeedsLogin, "No API key found for x. ", 1},
		{reins.Harness{Command: refusing}, "hi", "", event.CodeUnsupported, "--nope", 1},
		{reins.Harness{Command: scenes}, "hi", "huge", event.CodeUnsupported, "minimal, low", 0},
		{reins.Harness{Command: scenes, Options: object{"theme": "dark"}}, "hi", "", event.CodeUnsupported, "settings.json", 0},
	} {
		r, s := onFake(t, test.harness, reins.Settings{Effort: test.effort})
		o := r.Do(s, reins.Prompt{Text: test.prompt})
		if starts := len(r.Bed.Transcripts()); o.Code() != test.code || !strings.Contains(o.Err.Error(), test.says) || starts != test.starts {
			t.Errorf("want %s, %q and %d starts; got %d starts and\n%s", test.code, test.says, test.starts, starts, o)
		}
	}
}

func TestSafetyNoPromptGoesToAPiWithoutTheGate(t *testing.T) {
	for _, h := range []reins.Harness{
		{Command: gateless},
		{Command: scenes, Args: []string{"--approve"}},
		{Command: scenes, Args: []string{"--verbose", "-a"}},
		{Command: scenes, Args: []string{"--session", "other"}},
	} {
		r, s := onFake(t, h, reins.Settings{})
		if o := r.Do(s, reins.Prompt{Text: "hi"}); o.Code() != event.CodeUnsupported || len(r.Bed.Received("prompt")) > 0 {
			t.Errorf("%q must be refused\n%s", h.Args, o)
		}
	}
}

func TestSafetyReadOnlyIsRefusedWherePiWouldRenameAFolder(t *testing.T) {
	r, s := onFake(t, reins.Harness{Command: scenes}, reins.Settings{Permission: reins.ReadOnly})
	r.Bed.WriteFile(".pi/commands/old.md", "")
	if o := r.Do(s, reins.Prompt{Text: "hi"}); o.Code() != event.CodeUnsupported || len(r.Bed.Transcripts()) > 0 {
		t.Errorf("Pi must not start\n%s", o)
	}
}

func TestTheExtensionIsWrittenOnlyWhenItDiffers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	install := func() (string, os.FileInfo) {
		path, err := installExtension(dir)
		info, statErr := os.Stat(path)
		if err = errors.Join(err, statErr); err != nil {
			t.Fatal(err)
		}
		return path, info
	}
	path, first := install()
	if _, second := install(); !os.SameFile(first, second) || !first.ModTime().Equal(second.ModTime()) {
		t.Error("it was written again")
	}
	if err := os.WriteFile(path, []byte("export default () => {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	install()
	if got, _ := os.ReadFile(path); string(got) != extension {
		t.Error("a changed extension was not restored")
	}
}
