package nanoclaw_test

import (
	"encoding/json"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/nanoclaw"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var auto = reins.Settings{Harness: "nanoclaw", Permission: reins.Auto}

type stage struct {
	*rig.Rig
	*daemon
	t *testing.T
}

func open(t *testing.T, bed *testbed.Bed, h reins.Harness) *rig.Rig {
	return rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{nanoclaw.New()}, Harnesses: map[string]reins.Harness{"nanoclaw": h}})
}

func newStage(t *testing.T) stage {
	t.Parallel()
	bed := testbed.New(t)
	d := startDaemon(t, filepath.Join(bed.Home, "s"))
	return stage{open(t, bed, reins.Harness{Options: map[string]any{"socket": "~/s", "quiet": "200ms"}}), d, t}
}

// hold submits a prompt that the daemon takes and does not answer.
func (s stage) hold(session *reins.Session, text string) *reins.Run {
	s.setMute(true)
	run := s.Submit(session, reins.Prompt{Text: text})
	testbed.Await(s.t, "the prompt", func() bool { return slices.Contains(s.heard(), text) })
	s.setMute(false)
	return run
}

// intrude speaks as NanoClaw's own client.
func (s stage) intrude() {
	socket, err := net.Dial("unix", s.path)
	if err != nil {
		s.t.Fatal(err)
	}
	defer socket.Close()
	if _, err := socket.Write([]byte(`{"text":"from the terminal"}` + "\n")); err != nil {
		s.t.Fatal(err)
	}
	if _, err := socket.Read(make([]byte, 1)); err != nil {
		s.t.Fatal(err)
	}
}

func wantText(t *testing.T, got any, part string) {
	t.Helper()
	text, _ := got.(string)
	if err, ok := got.(error); ok {
		text = err.Error()
	}
	if !strings.Contains(text, part) {
		t.Errorf("got %q, want it to hold %q", text, part)
	}
}

func TestClaimsMatchTheCode(t *testing.T) {
	if err := drivertest.CheckClaims(nanoclaw.New()); err != nil {
		t.Error(err)
	}
}

func TestATurnIsItsRepliesUntilSilence(t *testing.T) {
	s := newStage(t)
	session, prompt := s.Begin(auto), strings.Repeat("€😀\u2028", 2000)
	run := s.hold(session, prompt)
	s.say("on it", "the answer")
	o := s.Finish(run)
	if o.Text != "the answer" || len(rig.All[event.MessageCompleted](o)) != 2 || o.Usage != (event.Usage{}) {
		t.Errorf("want two messages and no usage\n%s", o)
	}
	wantText(t, o.Notices("shared"), "has one conversation")

	s.say("an afterthought")
	for e, err := range session.Follow(s.Ctx, 0) {
		if err != nil {
			t.Fatal(err)
		}
		if n, ok := e.Data.(event.Notice); ok && n.Run == run.ID() && n.Text == "an afterthought" {
			break
		}
	}
	o = s.Ask(s.Restart(session), "more")
	if o.Text != "ok" || o.Notices("shared") != "" || !slices.Equal(s.heard(), []string{prompt, "more"}) {
		t.Errorf("a resumed session must carry on with no handover or warning\n%s", o)
	}
}

func TestStructuredOutputIsAskedForInThePrompt(t *testing.T) {
	s := newStage(t)
	s.setMute(true)
	run := s.Submit(s.Begin(auto), reins.Prompt{Text: "count", Schema: json.RawMessage(`{"type":"object","required":["pears"]}`)})
	testbed.Await(t, "the prompt", func() bool { return len(s.heard()) == 1 })
	s.say(`{"pears":3}`)
	wantText(t, string(s.Finish(run).Output), `"pears":3`)
	wantText(t, s.heard()[0], "pears")
}

func TestSafetyOnlyTheClearCommandClears(t *testing.T) {
	s := newStage(t)
	first, second := s.Begin(auto), s.Begin(auto)
	s.Ask(first, "remember the quince")
	prompts := []string{"/clearance is at noon", "/clear the table", " /clear", "\ufeff/CLEAR", "/clear/this/path"}
	for _, prompt := range prompts {
		s.Ask(second, prompt)
	}
	forked, err := second.Fork(s.Ctx, reins.ForkOptions{})
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, s.Ask(forked, "forked").Notices("shared"), "has one conversation")
	compaction, err := second.Compact(s.Ctx, reins.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if o := s.Finish(compaction); o.Code() != event.CodeUnsupported {
		t.Errorf("compaction must be refused\n%s", o)
	}
	if heard := s.heard(); len(heard) != len(prompts)+2 {
		t.Fatalf("the conversation is %q", heard)
	}

	wantText(t, s.Ask(second, "/clear").Notices("shared"), "now empty")
	s.Ask(second, "afresh")
	o := s.Ask(first, "what was it?")
	if heard := s.heard(); o.Notices("session_lost") == "" || len(heard) != 2 || heard[0] != "afresh" || !strings.Contains(heard[1], "quince") {
		t.Errorf("only the other session must hand its history over; the conversation is %q\n%s", heard, o)
	}
}

func TestSessionsTakeTurnsAndAreToldOfEachOther(t *testing.T) {
	s := newStage(t)
	first, other := s.Begin(auto), s.Another()
	held := s.hold(first, "slow")
	waiting := other.Submit(other.Begin(auto), reins.Prompt{Text: "next"})
	wantText(t, rig.Await[event.Progress](other, waiting).Text, "another session's turn")
	s.say("slow answer")
	if a, b := s.Finish(held), other.Finish(waiting); a.Text != "slow answer" || b.Text != "ok" {
		t.Errorf("each must get its own answer\n%s\n%s", a, b)
	}
	wantText(t, s.Ask(first, "back").Notices("shared"), "Another session has spoken")
}

func TestAnotherClientTakesTheSocket(t *testing.T) {
	s := newStage(t)
	session := s.Begin(auto)
	run := s.hold(session, "slow")
	if statuses, err := s.Probe(s.Ctx); err != nil || statuses[0].State != driver.Ready {
		t.Errorf("the probe gave %+v, %v", statuses, err)
	}
	s.intrude()
	o := s.Finish(run)
	wantText(t, o.Err, "another client")
	if len(rig.All[event.MessageCompleted](o)) > 0 {
		t.Errorf("NanoClaw's notice was taken for a message\n%s", o)
	}
	wantText(t, s.Ask(session, "again").Notices("shared"), "Another client has spoken")
}

func TestCancellingOnlyStopsTheWait(t *testing.T) {
	s := newStage(t)
	session := s.Begin(auto)
	run := s.hold(session, "slow")
	if err := run.Cancel(s.Ctx); err != nil {
		t.Fatal(err)
	}
	o := s.Finish(run)
	if !errors.Is(o.Err, reins.ErrCancelled) {
		t.Errorf("want a cancelled run\n%s", o)
	}
	wantText(t, o.Notices("harness"), "cannot be stopped")
	wantText(t, s.Ask(s.Begin(auto), "next").Notices("shared"), "earlier prompt")
}

func TestFailures(t *testing.T) {
	s := newStage(t)
	session := s.Begin(auto)
	for reply, code := range map[string]event.Code{
		"Error: API Error: 401 invalid key": event.CodeNeedsLogin,
		"Error: API Error: 429 slow down":   event.CodeRateLimited,
		"Error: API Error: 529 overloaded":  event.CodeOverloaded,
		"Error: process exited with code 1": event.CodeError,
	} {
		run := s.hold(session, "provoke "+reply)
		if s.say(reply); s.Finish(run).Code() != code {
			t.Errorf("%s: want %s\n%s", reply, code, s.Finish(run))
		}
	}
	wantText(t, s.Do(session, reins.Prompt{Text: "/help"}).Err, "ignores the command /help")
	wantText(t, s.Do(s.Begin(auto), reins.Prompt{Text: "hi", Settings: reins.Settings{Model: "m"}}).Err, "its own setup")

	run := s.hold(session, "slow")
	s.listener.SetUnlinkOnClose(false)
	s.stop()
	wantText(t, s.Finish(run).Err, "closed its socket")
	wantText(t, s.Do(session, reins.Prompt{Text: "anyone?"}).Err, "Start its service")
}

func TestSafetyModesThatCannotHoldAreRefused(t *testing.T) {
	s := newStage(t)
	for _, settings := range []reins.Settings{
		{Permission: reins.ReadOnly}, {Permission: reins.NoShell}, {Mode: reins.ModePlan}, {Permission: reins.Auto, Deny: []string{"shell:rm *"}},
	} {
		if o := s.Do(s.Begin(settings), reins.Prompt{Text: "go"}); o.Code() != event.CodeUnsupported || len(s.heard()) > 0 {
			t.Errorf("%+v must be refused before the prompt is sent\n%s", settings, o)
		}
	}
	wantText(t, s.Ask(s.Begin(reins.Settings{}), "go").Notices("leak"), "without asking")
	wantText(t, s.Ask(s.Begin(reins.Settings{Permission: reins.ReadOnly, BestEffort: true}), "go").Notices("leak"), "may not hold")
}

func TestFindingTheSocket(t *testing.T) {
	bed := testbed.New(t)
	probe := func(h reins.Harness) driver.Status {
		r := open(t, bed, h)
		statuses, err := r.Probe(r.Ctx)
		if err != nil {
			t.Fatal(err)
		}
		return statuses[0].Status
	}
	r := rig.Open(t, bed, reins.Options{Drivers: []driver.Driver{nanoclaw.New()}})
	if o := r.Do(r.Begin(auto), reins.Prompt{Text: "hi"}); o.Code() != event.CodeNotInstalled {
		t.Errorf("want not_installed\n%s", o)
	}

	options := func(key string, value any) reins.Harness { return reins.Harness{Options: map[string]any{key: value}} }
	elsewhere := startDaemon(t, filepath.Join(bed.Home, "s")).path
	for _, test := range []struct {
		harness reins.Harness
		state   driver.State
		problem string
	}{
		{reins.Harness{}, driver.NotInstalled, filepath.Join(bed.Home, "nanoclaw", "data", "cli.sock")},
		{reins.Harness{Env: map[string]string{"NANOCLAW_SOCKET": elsewhere}}, driver.Ready, ""},
		{options("socket", "~/absent"), driver.NotInstalled, "NANOCLAW_SOCKET"},
		{options("socket", bed.Dir), driver.Broken, "is not a socket"},
		{options("socket", "data/cli.sock"), driver.Broken, "in full"},
		{options("socket", 1), driver.Broken, "needs a path"},
		{options("quiet", 5), driver.Broken, "needs a duration"},
		{options("sock", ""), driver.Broken, "only socket and quiet"},
		{reins.Harness{Args: []string{"-v"}}, driver.Broken, "no args"},
	} {
		if got := probe(test.harness); got.State != test.state || !strings.Contains(got.Problem, test.problem) {
			t.Errorf("%+v: got %+v, want %s and %q", test.harness, got, test.state, test.problem)
		}
	}

	startDaemon(t, filepath.Join(bed.Home, "nanoclaw", "data", "cli.sock"))
	if got := probe(reins.Harness{}); got.State != driver.Ready {
		t.Errorf("with a clone in the home, got %+v", got)
	}
	_, err := reins.Open(t.Context(), reins.Options{
		Home: bed.ReinsHome, Env: bed.Env, Drivers: []driver.Driver{nanoclaw.New()},
		Harnesses: map[string]reins.Harness{"nanoclaw": {Command: []string{"node"}}},
	})
	wantText(t, err, "takes no command")
}
