//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// reach starts a server of far's, and adds its harness to u's config as "box". It
// returns the link between them.
func (u *user) reach(far *user, harness, more string) *testbed.Link {
	server := far.start("serve", "--listen", "127.0.0.1:0", "--log-level", "error")
	line, err := server.stdout.ReadBytes('\n')
	must(u.t, err)
	var ready rest.Ready
	must(u.t, json.Unmarshal(line, &ready))
	link := testbed.NewLink(u.t, strings.TrimPrefix(ready.URL, "http://"))
	u.configure(fmt.Sprintf("%s[harness.box]\ndriver = 'remote'\nurl = 'http://%s'\ntoken_env = 'BOX_TOKEN'\nharness = %q\ndir = %q\n%s",
		u.ReadFile(filepath.Join(u.ReinsHome, "config.toml")), link.Addr, harness, far.Dir, more))
	u.Setenv("BOX_TOKEN=" + ready.Token)
	return link
}

// farLog returns that of the only session that a user has.
func (u *user) farLog() outcome {
	var sessions []rest.Session
	must(u.t, json.Unmarshal([]byte(u.start("sessions", "--format", "json").exits(0).stdout), &sessions))
	if len(sessions) != 1 {
		u.t.Fatalf("got %d sessions, want one", len(sessions))
	}
	return u.start("events", sessions[0].ID).exits(0)
}

func TestSessionMovesToARemoteHarnessAndBackAcrossACut(t *testing.T) {
	testbed.Real(t, claude.New())
	testbed.Real(t, codex.New())
	t.Parallel()
	u, model := withModel(t)
	far := newUser(t)
	far.useEndpoint(model.URL)
	link := u.reach(far, "codex", "")
	sentOnce := func(words ...string) {
		t.Helper()
		requests := model.Requests()
		for _, word := range words {
			if n := requests[len(requests)-1].Count(word); n != 1 {
				t.Errorf("the model was sent %s %d times, want once", word, n)
			}
		}
	}

	model.Script(reinstest.Say("reply-one"))
	u.complete("--harness", "claude", "question-one")

	var words []string
	for i := range 100 {
		words = append(words, fmt.Sprintf("word-%03d", i))
	}
	answer, cut := strings.Join(words, " "), make(chan struct{})
	model.Script(reinstest.Run("echo ran >> tally"), reinstest.Say(answer).Paced(20*time.Millisecond).HoldUntil(cut))
	c := u.submit("--harness", "box", "--on-request", "wait", "question-two")
	request := await[event.RequestOpened](c)
	if far.Exists("tally") || !strings.Contains(request.Tool.Command, "echo ran") {
		t.Fatalf("want the command to wait for its approval, and got the request %+v", request)
	}
	u.start("answer", session, "once").exits(0)
	await[event.MessageDelta](c)
	link.Cut(testbed.BlackHole)
	close(cut)
	time.Sleep(10 * time.Second) // the length of the fault, and no wait for anything
	link.Mend()

	o := c.exits(0)
	there := far.farLog()
	if got := o.streamed(); got != answer || only[event.RunCompleted](o).Text != answer {
		t.Errorf("the deltas add up to %q, want %q", got, answer)
	}
	if got, want := only[event.RunCompleted](o).Usage, only[event.RunCompleted](there).Usage; got.Tokens() != want.Tokens() || got.Tokens() == 0 {
		t.Errorf("got %d tokens here and %d there, want the same", got.Tokens(), want.Tokens())
	}
	if got := far.ReadFile("tally"); got != "ran\n" || u.Exists("tally") {
		t.Errorf("the far file holds %q, want the command run once, and there alone", got)
	}
	if !slices.ContainsFunc(all[event.Progress](o), func(p event.Progress) bool { return strings.Contains(p.Text, "is back") }) {
		t.Errorf("the stream never had to reconnect\n%s", o)
	}
	only[event.ToolCompleted](o)
	only[event.RequestResolved](o)
	sentOnce("question-one", "reply-one", "question-two")

	model.Script(reinstest.Say("reply-three"))
	back := only[event.HarnessSwitched](u.complete("--harness", "claude", "question-three"))
	if want := (event.HarnessSwitched{From: "box", To: "claude", Resumed: true, Turns: 1}); back != want {
		t.Errorf("got the switch %+v, want %+v", back, want)
	}
	sentOnce("question-one", "reply-one", "question-two", "word-000", "word-099", "question-three")
	if got := all[event.RunCompleted](u.log()); len(got) != 3 {
		t.Errorf("the log holds %d completed runs, want 3", len(got))
	}
}

func TestARemoteRunDoesNotOutliveItsCaller(t *testing.T) {
	t.Parallel()
	for name, patience := range map[string]string{"left alone": "4s", "followed by another": "1h"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, far := withLoadagent(t), withLoadagent(t)
			u.reach(far, "load", fmt.Sprintf("patience = %q\n", patience))
			c := u.submit("--harness", "box", "pace 100000 50")
			await[event.MessageDelta](c)
			must(t, c.Process.Signal(syscall.SIGKILL))
			c.wait()
			if patience == "1h" {
				u.complete("--harness", "box", "echo next")
			}
			testbed.Await(t, "the far run to be cancelled", func() bool { return len(all[event.RunCancelled](far.farLog())) == 1 })
		})
	}
}
