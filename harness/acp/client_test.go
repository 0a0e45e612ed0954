package acp_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// borrower sends each line of its prompt, "METHOD PARAMS", and says the replies,
// a line each. TERM stands for its latest terminal.
var borrower = testbed.Fake("borrower", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), bare)
	var terminal string
	tell := func(reply string) {
		quoted, _ := json.Marshal(reply + "\n")
		say(p, string(quoted[1:len(quoted)-1]))
	}
	for {
		prompt, stop := p.Expect("session/prompt"), "end_turn"
		for line := range strings.Lines(prompt.Text("params.prompt.0.text")) {
			method, params, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(line, "TERM", terminal)), " ")
			switch {
			case method == "update":
				update(p, params)
			case method == "hang":
				say(p, "hanging")
				p.Expect("session/cancel")
				stop = "cancelled"
			case strings.Contains(method, "/") && strings.HasPrefix(params, "{"):
				reply := p.Call(method, params)
				if id := reply.Text("result.terminalId"); id != "" {
					terminal = id
					tell("started")
					continue
				}
				tell(cmp.Or(reply.Text("error.code"), reply.Text("result.content"), reply.Text("result.output"),
					reply.Text("result.exitCode"), reply.Text("result.outcome.optionId"), "ok"))
			}
		}
		p.Reply(prompt, table{"stopReason": stop})
	}
})

// A lender's person denies what is about "no", and approves the rest once.
type lender struct {
	*rig.Rig
	t       *testing.T
	session *reins.Session
}

func openLender(t *testing.T) lender {
	r := rig.Open(t, testbed.New(t), reins.Options{
		Drivers:   []driver.Driver{acp.NewWithClient()},
		Harnesses: map[string]reins.Harness{"mine": {Driver: "acp", Command: borrower}},
		Approve: func(_ context.Context, request event.RequestOpened) event.Decision {
			if strings.HasSuffix(subjectOf(request.Tool), "no") {
				return event.Deny
			}
			return event.AllowOnce
		},
	})
	return lender{r, t, r.Begin(reins.Settings{Harness: "mine"})}
}

func subjectOf(call event.Tool) string {
	return cmp.Or(call.Command, call.URL, strings.Join(call.Paths, " "), call.Name)
}

// wantRequests compares what the person was asked about, without the workspace's path.
func wantRequests(t *testing.T, bed *testbed.Bed, o rig.Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, request := range rig.All[event.RequestOpened](o) {
		got = append(got, strings.TrimPrefix(subjectOf(request.Tool), bed.Dir+"/"))
	}
	if !slices.Equal(got, want) {
		t.Errorf("the person was asked about %q, want %q\n%s", got, want, o)
	}
}

// send takes requests, in which DIR is the workspace, and the reply that each must get.
func (l lender) send(exchanges ...[2]string) rig.Outcome {
	l.t.Helper()
	var prompt, want, got strings.Builder
	for _, x := range exchanges {
		fmt.Fprintln(&prompt, strings.ReplaceAll(x[0], "DIR", l.Bed.Dir))
		if x[1] != "" {
			fmt.Fprintln(&want, x[1])
		}
	}
	o := l.Ask(l.session, prompt.String())
	for _, message := range rig.All[event.MessageCompleted](o) {
		got.WriteString(message.Text)
	}
	if got.String() != want.String() {
		l.t.Errorf("got the replies %q, want %q", &got, &want)
	}
	return o
}

func asksFor(id, kind, input, reply string) [2]string {
	call := fmt.Sprintf(`{"toolCallId":%q,"kind":%q,"rawInput":%s}`, id, kind, input)
	return [2]string{`session/request_permission {"toolCall":` + call + `,"options":` + onceOrAlways + `}`, reply}
}

func writes(name, reply string) [2]string {
	return [2]string{`fs/write_text_file {"path":"DIR/` + name + `","content":"new"}`, reply}
}

func starts(command, reply string) [2]string {
	quoted, _ := json.Marshal(command)
	return [2]string{`terminal/create {"command":"sh","args":["-c",` + string(quoted) + `]}`, reply}
}

func ofTerminal(method, reply string) [2]string {
	return [2]string{"terminal/" + method + ` {"terminalId":"TERM"}`, reply}
}

func TestSafetyEachEffectIsApprovedOnce(t *testing.T) {
	t.Parallel()
	l := openLender(t)
	wantRequests(t, l.Bed, l.send(
		asksFor("1", "edit", `{"path":"deep/a"}`, "yes"),
		writes("deep/no", "-32603"), // the approval is not for this one
		writes("deep/a", "ok"),
		writes("deep/a", "ok"), // and is spent now
		asksFor("2", "edit", `{"path":"b"}`, "yes"),
		[2]string{`update {"sessionUpdate":"tool_call_update","toolCallId":"2","status":"failed"}`},
		writes("b", "ok"), // it ended with its call
	), "deep/a", "deep/no", "deep/a", "b", "b")

	wantRequests(t, l.Bed, l.send(
		asksFor("3", "execute", `{"command":"touch c"}`, "yes"),
		starts("touch c no", "-32603"),
		starts("cd '"+l.Bed.Dir+"/deep' && touch c", "started"), ofTerminal("wait_for_exit", "0"),
		starts("touch c", "started"), ofTerminal("wait_for_exit", "0"),
		starts("touch c", "started"), ofTerminal("wait_for_exit", "0"),
	), "touch c", "touch c no", "touch c", "touch c")

	if l.Bed.ReadFile("deep/a") != "new" || !l.Bed.Exists("c") || l.Bed.Exists("no") || l.Bed.Exists("deep/no") {
		t.Errorf("got the files %v", testbed.Snapshot(t, l.Bed.Dir))
	}
}

func TestSafetyApprovalDoesNotFollowANewLink(t *testing.T) {
	t.Parallel()
	l := openLender(t)
	l.send(
		asksFor("1", "edit", `{"path":"a"}`, "yes"),
		starts("ln -s no a", "started"), ofTerminal("wait_for_exit", "0"),
		writes("a", "-32603"),
	)
	if l.Bed.Exists("no") {
		t.Error("the write went through the link")
	}
}

func TestClientFiles(t *testing.T) {
	t.Parallel()
	l := openLender(t)
	l.Bed.WriteFile("text", "\ufeffone\r\ntwo\r\nthree")
	l.Bed.WriteFile("binary", "\xff")
	secret, script := l.Bed.WriteFile(l.Bed.Home+"/no", "secret"), l.Bed.WriteFile("script", "old")
	if err := os.Chmod(script, 0o700); err != nil {
		t.Fatal(err)
	}
	read := func(params, reply string) [2]string { return [2]string{"fs/read_text_file {" + params + "}", reply} }
	wantRequests(t, l.Bed, l.send(
		read(`"path":"DIR/text"`, "\ufeffone\r\ntwo\r\nthree"),
		read(`"path":"DIR/text","line":2,"limit":1`, "two\r\n"),
		read(`"path":"DIR/missing"`, "-32002"),
		read(`"path":"DIR/binary"`, "-32603"),
		read(`"path":"DIR"`, "-32603"),
		read(`"path":"text"`, "-32602"),
		read(`"path":7`, "-32602"),
		read(`"path":"`+secret+`"`, "-32603"),
		writes("script", "ok"),
	), secret, "script")
	if info, err := os.Stat(script); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("a write changed the file's mode: %v, %v", info, err)
	}
}

func TestClientTerminals(t *testing.T) {
	t.Parallel()
	l := openLender(t)
	o := l.send(
		starts(`echo out; echo err >&2; cat; printf "$HOME"; exit 3`, "started"), ofTerminal("wait_for_exit", "3"),
		ofTerminal("output", "out\nerr\n"+l.Bed.Home),
		ofTerminal("release", "ok"), ofTerminal("output", "-32002"),
		[2]string{`update {"sessionUpdate":"tool_call","toolCallId":"1","kind":"execute","status":"completed","content":[{"type":"terminal","terminalId":"TERM"}]}`},

		[2]string{`terminal/create {"command":"yes | head -c 9000000; printf end","outputByteLimit":5}`, "started"},
		ofTerminal("wait_for_exit", "0"), ofTerminal("output", "y\nend"),

		starts("exec sleep 600", "started"), ofTerminal("kill", "ok"), ofTerminal("wait_for_exit", "143"),
	)
	if failed := rig.All[event.ToolFailed](o); len(failed) != 1 || *failed[0].ExitCode != 3 || !strings.HasPrefix(failed[0].Output, "out\nerr\n") {
		t.Errorf("the log lacks the terminal's output and status\n%s", o)
	}
}

func TestSafetyInterruptKillsItsTurnsTerminals(t *testing.T) {
	t.Parallel()
	l := openLender(t)
	alive := func(name string) bool {
		return slices.ContainsFunc(l.Bed.Processes(), func(p testbed.Process) bool { return strings.Contains(fmt.Sprint(p), name) })
	}
	l.send(starts("sleep 601", "started"))
	run := l.Submit(l.session, reins.Prompt{Text: starts("trap '' 15; sleep 602 & touch up; wait", "")[0] + "\nhang"})
	rig.Await[event.MessageDelta](l.Rig, run) // the agent is then ready for a cancel
	testbed.Await(t, "the command", func() bool { return l.Bed.Exists("up") })
	cancelRun(t, l.Rig, run)
	testbed.Await(t, "the end of the command", func() bool { return !alive("sleep 602") })
	if !alive("sleep 601") {
		t.Error("the interrupt killed an earlier turn's background command")
	}
}
