package antigravity_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/antigravity"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func wantFailure(t *testing.T, o rig.Outcome, code event.Code, text string) {
	t.Helper()
	if o.Code() != code || !strings.Contains(o.Err.Error(), text) {
		t.Errorf("want %s, with %q\n%s", code, text, o)
	}
}

func TestClaimsFitTheCode(t *testing.T) {
	if err := drivertest.CheckClaims(antigravity.New()); err != nil {
		t.Error(err)
	}
}

func TestEachTurnHasItsTextAndUsageOnce(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "1.2.2")
	for _, word := range []string{"one", "two"} {
		o := d.Ask(d.session, word)
		if u := o.Usage; o.Text != "heard "+word || u.Input == nil || *u.Input != 70 || *u.CacheRead != 30 || *u.Output != 10 {
			t.Errorf("want the answer, and the usage of its one step\n%s", o)
		}
	}
}

func TestPromptTravelsAsData(t *testing.T) {
	t.Parallel()
	long := "-x \"quoted\"\n" + strings.Repeat("word ", 60_000) + "end"
	d := open(t, testbed.New(t), "1.1.15")
	d.Ask(d.session, long)
	if p := d.prompted()[0]; p.Received[0].Text("message.content") != long || strings.Contains(strings.Join(p.Args, " "), "quoted") {
		t.Errorf("the prompt did not come whole on stdin: %.200q", p.Args)
	}

	d = open(t, testbed.New(t), "1.1.14")
	d.Ask(d.session, "--help me")
	d.Ask(d.session, "/model x")
	for i, want := range []string{" --help me", "\u2060/model x"} {
		if args := d.prompted()[i].Args; !slices.Equal(args[len(args)-2:], []string{"-p", want}) || flagValue(args, "--print-timeout") != "720h" {
			t.Errorf("got %q, want the prompt %q and a long timeout", args, want)
		}
	}
	wantFailure(t, d.do(long, reins.Settings{}), event.CodeTooLarge, "agy update")
}

func TestFailuresHaveClasses(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "1.4.12")
	for _, test := range []struct {
		prompt string
		code   event.Code
		text   string
	}{
		{"logged-out", event.CodeNeedsLogin, "authentication failed"},
		{"401", event.CodeNeedsLogin, "the service said no"},
		{"429", event.CodeRateLimited, "the service said no"},
		{"503", event.CodeOverloaded, "the service said no"},
		{"slow", event.CodeTimeout, "time limit"},
		{"mute", event.CodeError, "no answer"},
		{"crash", event.CodeCrashed, "exit status 2"},
	} {
		wantFailure(t, d.do(test.prompt, reins.Settings{}), test.code, test.text)
	}
	wantFailure(t, open(t, testbed.New(t), "1.1.7").do("hello", reins.Settings{}), event.CodeUnsupported, "agy update")
}

func TestLostConversationIsReplacedFromTheLog(t *testing.T) {
	t.Parallel()
	for _, manner := range []string{"exit", "warn"} {
		bed := testbed.New(t)
		bed.Setenv("LOST=" + manner)
		d := open(t, bed, "1.4.12")
		d.Ask(d.session, "heron")
		o := d.Ask(d.session, "again")
		last := d.prompted()[len(d.prompted())-1]
		if o.Text != "heard again" || flagValue(last.Args, "--conversation") != "" || !strings.Contains(last.Received[0].String(), "heard heron") {
			t.Errorf("%s: want one answer, from a new conversation with a handover\n%s", manner, o)
		}
	}
}

func TestCancelStopsTheProcessAndKeepsTheConversation(t *testing.T) {
	t.Parallel()
	d := open(t, testbed.New(t), "1.4.12")
	run := d.Submit(d.session, reins.Prompt{Text: "hang"})
	rig.Await[event.MessageDelta](d.Rig, run)
	if err := run.Cancel(d.Ctx); err != nil {
		t.Fatal(err)
	}
	if o := d.Finish(run); !errors.Is(o.Err, reins.ErrCancelled) {
		t.Fatalf("want a cancelled run\n%s", o)
	}
	d.Bed.AwaitNoProcesses()
	d.Ask(d.session, "more")
	if p := d.prompted()[1]; flagValue(p.Args, "--conversation") != "c2" || p.Received[0].Text("message.content") != "more" {
		t.Errorf("got %q and %s, want the same conversation", p.Args, p.Received)
	}
}

func TestProbeOpensNoBrowser(t *testing.T) {
	t.Parallel()
	for env, want := range map[string]driver.State{"LOGGED_OUT=": driver.Ready, "LOGGED_OUT=1": driver.NeedsLogin} {
		bed := testbed.New(t)
		bed.Setenv(env)
		status := antigravity.New().Probe(t.Context(), bed.Harness(append(slices.Clip(agy), "1.5.4")...))
		if status.State != want || status.Version != "1.5.4" {
			t.Errorf("%s: got %+v, want %s", env, status, want)
		}
	}
}
