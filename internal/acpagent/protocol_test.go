//go:build unix

package acpagent

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/wire"
)

func TestAnyVersionIsAnsweredWithOurs(t *testing.T) {
	e := newWorld(t).serve()
	e.refused(e.send("session/new", `{$D}`), codeInvalidRequest, "initialize")
	e.refused(e.send("initialize", `{}`), codeInvalidParams, "protocolVersion")
	for _, version := range []int{0, 1, 2, 99} {
		equal(t, e.call("initialize", `{"protocolVersion":%d}`, version).Text("protocolVersion"), "1")
	}
}

func TestBadInputIsRefusedAndTheSessionGoesOn(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	for line, code := range map[string]int{
		`{"jsonrpc":`: codeParse, "\xff\x00": codeParse, `[{"id":1,"method":"session/list"}]`: codeInvalidRequest,
		`7`: codeInvalidRequest, `{"id":{},"method":"session/list"}`: codeInvalidRequest, `{"id":1,"method":7}`: codeInvalidRequest,
	} {
		e.write(line)
		e.refused("", code)
	}
	for _, ignored := range []string{"", " ", `{"method":"_vendor/hello"}`, `{"id":99,"result":{}}`, `{"method":"session/cancel","params":7}`} {
		e.write(ignored)
	}
	for _, c := range []struct {
		method, params string
		code           int
		says           string
	}{
		{"logout", `{}`, wire.MethodNotFound, "logout"},
		{"authenticate", `{"methodId":"key"}`, codeInvalidParams, loginMethod},
		{"session/new", `[]`, codeInvalidParams, "params does not fit"},
		{"session/new", `{"cwd":7}`, codeInvalidParams, "params/cwd"},
		{"session/new", `{"cwd":"."}`, codeInvalidParams, "absolute"},
		{"session/new", `{"cwd":"/no/such"}`, codeInvalidParams, "/no/such is not a folder"},
		{"session/new", `{$D,"additionalDirectories":["x"]}`, codeInvalidParams, "absolute"},
		{"session/new", `{$D,"additionalDirectories":["/no/such"]}`, codeInvalidParams, "not a folder"},
		{"session/new", `{$D,"mcpServers":[{"type":"acp","name":"x"}]}`, codeInvalidParams, "stdio, http or sse"},
		{"session/new", `{$D,"mcpServers":[{"type":"http","name":"x","url":"ftp://x"}]}`, codeInvalidParams, "http or https"},
		{"session/new", `{$D,"systemPrompt":{"mode":"override","content":[]}}`, codeInvalidParams, "append"},
		{"session/new", `{$D,"systemPrompt":{"mode":"append","content":[{"type":"image"}]}}`, codeInvalidParams, "use text"},
		{"session/load", `{$D,"sessionId":"ses_none"}`, codeNotFound, "ses_none"},
		{"session/load", `{$D}`, codeInvalidParams, "sessionId"},
		{"session/resume", `{$S,"cwd":"/"}`, codeInvalidParams, "works in"},
		{"session/list", `{"cursor":"x"}`, codeInvalidParams, "nextCursor"},
		{"session/list", `{"cwd":"x"}`, codeInvalidParams, "absolute"},
		{"session/close", `{"sessionId":"x"}`, codeNotFound, "not open"},
		{"session/set_mode", `{$S,"modeId":"yolo"}`, codeInvalidParams, "readonly"},
		{"session/set_config_option", `{$S,"configId":"colour","value":"x"}`, codeInvalidParams, "harness, model"},
		{"session/set_config_option", `{$S,"configId":"harness","value":"x"}`, codeInvalidParams, "twin"},
		{"session/set_config_option", `{$S,"configId":"permission","value":""}`, codeInvalidParams, "no-shell"},
		{"session/set_config_option", `{$S,"configId":"mode","value":true}`, codeInvalidParams, "params/value"},
		{methodPrompt, `{"sessionId":"x","prompt":[]}`, codeNotFound, "not open"},
		{methodPrompt, `{$S,"prompt":[]}`, codeInvalidParams, "empty"},
		{methodPrompt, `{$S,"prompt":[{"type":"audio","data":"AA=="}]}`, codeInvalidParams, "audio"},
		{methodPrompt, `{$S,"prompt":[{"type":"image","data":"?"}]}`, codeInvalidParams, "params/prompt/0/data"},
		{methodPrompt, `{$S,"prompt":[{"type":"image"}]}`, codeInvalidParams, "no data"},
		{methodPrompt, `{$S,"prompt":[{"type":"text","text":"/mode plan and go"}]}`, codeInvalidParams, "one word"},
		{methodPrompt, `{$S,"prompt":[` + strings.Repeat(`{"type":"image","data":"AA=="},`, 20) + `{"type":"image","data":"AA=="}]}`, codeInternal, "limit of 20"},
	} {
		e.refused(e.send(c.method, "%s", c.params), c.code, c.says)
	}
	_, err := io.WriteString(e.in, "\ufeff")
	must(t, err)
	equal(t, e.prompt("echo still here"), "still here")
	equal(t, len(e.sessions()), 1)
}

func TestAFailureCarriesItsCause(t *testing.T) {
	e := newWorld(t).serve().initialize(plain).open()
	failure := e.reply(e.submit("crash 2"))
	equal(t, failure.Text("error.data.code"), string(event.CodeCrashed))
	mentions(t, failure.Text("error.message"), "exit status 1")
	mentions(t, e.prompt("echo back"), "back")

	later := e.serve().initialize(plain).load(e.id)
	mentions(t, strings.Join(later.transcript(e.id), "\n"), "tool_call other failed", "exit status 1")
}

func TestALoggedOutHarnessAsksForALogin(t *testing.T) {
	w := newWorld(t)
	var loggedIn atomic.Bool
	w.puppet.status = func() driver.Status {
		if loggedIn.Load() {
			return driver.Status{State: driver.Ready}
		}
		return driver.Status{State: driver.NeedsLogin, Problem: "No login.", Fix: "puppet login"}
	}
	e := w.onPuppet(plain, func(_ context.Context, turn *driver.Turn) error {
		if !loggedIn.Load() {
			return &driver.Error{Code: event.CodeNeedsLogin, Err: context.DeadlineExceeded, Fix: "Run `puppet login`."}
		}
		return say(turn, "in")
	})
	e.refused(e.submit("hi"), codeAuthRequired, "puppet login")
	e.refused(e.send("authenticate", `{"methodId":%q}`, loginMethod), codeAuthRequired, "puppet login")
	mentions(t, e.set("mode", "agent").String(), "Puppet (logged out)", "No login; run `puppet login`")

	loggedIn.Store(true)
	e.call("authenticate", `{"methodId":%q}`, loginMethod)
	equal(t, e.prompt("hi"), "in")
}

func TestTheEndOfInputStopsEverything(t *testing.T) {
	w := newWorld(t)
	e, _ := w.start()
	waiting := e.initialize(plain).open().submit("permit edit")
	used := e.id
	e.permission()
	e.open()
	list := e.send("session/list", `{}`)
	must(t, e.hangUp())

	equal(t, e.result(waiting).Text("stopReason"), stopCancelled)
	equal(t, e.result(list).Text("sessions.0.sessionId"), used)
	if left := w.sessions(); len(left) != 1 || left[0].ID != used || left[0].State != reins.SessionIdle {
		t.Errorf("got the sessions %+v, want only %s, idle", left, used)
	}
	w.AwaitNoProcesses()
}

func TestASignalStopsEverything(t *testing.T) {
	w := newWorld(t)
	e, process := w.start()
	waiting := e.initialize(plain).open().submit("permit edit")
	e.permission()
	must(t, process.Signal(syscall.SIGTERM))
	e.ends(waiting, stopCancelled)
	w.AwaitNoProcesses()
}

func TestBadFlagsFailBeforeAnyMessage(t *testing.T) {
	w := newWorld(t)
	out, err := w.Command(testbed.Binary(t), "acp", "--harness", "lod").Output()
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || exit.ExitCode() != 2 || len(out) > 0 {
		t.Fatalf("got %q and %v, want no output and exit code 2", out, err)
	}
	mentions(t, string(exit.Stderr), `"lod"`, `"load"`)
}
