//go:build unix

package acpagent

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/testbed"
)

type message = testbed.Message

const (
	plain = `{}`
	rich  = `{"session":{"notices":{},"compaction":{}},"elicitation":{"form":{}},"subagents":{}}`
	// deadline is generous: it is there to name the message that never came.
	deadline = 2 * time.Minute
)

// An editor is a client that checks all that it is sent against the schema. It
// reads only while a test waits for something.
type editor struct {
	*world
	in     io.WriteCloser
	out    *bufio.Reader
	hangUp func() error
	// methods are those of its requests, by id.
	methods map[string]string
	// heard is all that has been read, and taken the indexes of those that await returned.
	heard []message
	taken map[int]bool
	// id is that of its latest session, and opened the reply that opened it.
	id     string
	opened message
}

func newEditor(w *world, in io.WriteCloser, out *os.File, wait func() error) *editor {
	must(w.t, out.SetReadDeadline(time.Now().Add(deadline)))
	e := &editor{world: w, in: in, out: bufio.NewReader(out), methods: map[string]string{}, taken: map[int]bool{}}
	e.hangUp = sync.OnceValue(func() error {
		_ = in.Close()
		for e.read() == nil {
		}
		_ = out.Close()
		return wait()
	})
	w.t.Cleanup(func() { _ = e.hangUp() })
	return e
}

func (e *editor) write(line string) {
	e.t.Helper()
	_, err := io.WriteString(e.in, line+"\n")
	must(e.t, err)
}

// send returns the id of the request. In params, $S and $D stand for the session and the workspace.
func (e *editor) send(method, params string, args ...any) string {
	e.t.Helper()
	id := fmt.Sprint("r", len(e.methods)+1)
	e.methods[id] = method
	params = strings.NewReplacer("$S", `"sessionId":`+quote(e.id), "$D", `"cwd":`+quote(e.Dir)).Replace(fmt.Sprintf(params, args...))
	e.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, id, method, params))
	return id
}

func (e *editor) cancel() {
	e.write(`{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":` + quote(e.id) + `}}`)
}

func (e *editor) answer(request message, result string) {
	e.write(`{"jsonrpc":"2.0","id":` + request.Text("id") + `,"result":` + result + `}`)
}

func (e *editor) press(request message, button string) {
	e.answer(request, `{"outcome":{"outcome":"selected","optionId":`+quote(button)+`}}`)
}

func (e *editor) read() error {
	e.t.Helper()
	line, err := e.out.ReadBytes('\n')
	if err != nil {
		return err
	}
	if !json.Valid(line) {
		e.t.Fatalf("stdout has a line that is not JSON: %s", line)
	}
	fits(e.t, line, e.methods[message(line).Text("id")])
	e.heard = append(e.heard, line)
	return nil
}

// await returns the first message that matches and that it has not returned before.
func (e *editor) await(what string, match func(message) bool) message {
	e.t.Helper()
	for i := 0; ; i++ {
		if i == len(e.heard) {
			if err := e.read(); err != nil {
				e.t.Fatalf("waiting for %s: %v\n%.400s", what, err, e.heard[max(i-20, 0):])
			}
		}
		if !e.taken[i] && match(e.heard[i]) {
			e.taken[i] = true
			return e.heard[i]
		}
	}
}

func (e *editor) reply(id string) message {
	e.t.Helper()
	return e.await("the reply to "+e.methods[id], func(m message) bool { return m.Get("method") == nil && m.Text("id") == id })
}

func (e *editor) asked(method string) message {
	e.t.Helper()
	return e.await(method, func(m message) bool { return m.Text("method") == method })
}

func (e *editor) permission() message { e.t.Helper(); return e.asked("session/request_permission") }

// updated returns the next update of that kind that holds the text.
func (e *editor) updated(kind, text string) message {
	e.t.Helper()
	return message(e.await(kind+" with "+text, func(m message) bool {
		return m.Text("params.update.sessionUpdate") == kind && strings.Contains(m.String(), text)
	}).Get("params.update"))
}

// result waits for a request to succeed.
func (e *editor) result(id string) message {
	e.t.Helper()
	m := e.reply(id)
	if m.Get("result") == nil {
		e.t.Fatalf("%s: %s", e.methods[id], m)
	}
	return message(m.Get("result"))
}

func (e *editor) call(method, params string, args ...any) message {
	e.t.Helper()
	return e.result(e.send(method, params, args...))
}

// refused waits for a request to fail with that code, in a message that holds the texts.
func (e *editor) refused(id string, code int, texts ...string) {
	e.t.Helper()
	m := e.reply(id)
	if m.Text("error.code") != fmt.Sprint(code) {
		e.t.Errorf("%s: got %s, want error %d", e.methods[id], m, code)
	}
	mentions(e.t, m.Text("error.message"), texts...)
}

func (e *editor) initialize(capabilities string) *editor {
	e.t.Helper()
	e.call("initialize", `{"protocolVersion":1,"clientCapabilities":%s}`, capabilities)
	return e
}

func (e *editor) open() *editor {
	e.t.Helper()
	e.opened = e.call("session/new", `{$D,"mcpServers":[]}`)
	e.id = e.opened.Text("sessionId")
	return e
}

func (e *editor) load(id string) *editor {
	e.t.Helper()
	e.id = id
	e.opened = e.call("session/load", `{$S,$D,"mcpServers":[]}`)
	return e
}

func (e *editor) set(option, value string) message {
	e.t.Helper()
	return e.call("session/set_config_option", `{$S,"configId":%q,"value":%q}`, option, value)
}

func (e *editor) submit(text string) string {
	e.t.Helper()
	return e.send(methodPrompt, `{$S,"prompt":[{"type":"text","text":%s}]}`, quote(text))
}

// ends waits for a prompt to stop for that reason, and returns what the agent said meanwhile.
func (e *editor) ends(prompt, reason string) string {
	e.t.Helper()
	equal(e.t, e.result(prompt).Text("stopReason"), reason)
	var said strings.Builder
	for i, m := range e.heard {
		if !e.taken[i] && m.Text("params.sessionId") == e.id && m.Text("params.update.sessionUpdate") == "agent_message_chunk" {
			e.taken[i] = true
			said.WriteString(m.Text("params.update.content.text"))
		}
	}
	return said.String()
}

func (e *editor) prompt(text string) string { e.t.Helper(); return e.ends(e.submit(text), stopEndTurn) }

// transcript has a line for each update to a session's conversation.
func (e *editor) transcript(session string) (lines []string) {
	for _, m := range e.heard {
		u := message(m.Get("params.update"))
		kind := u.Text("sessionUpdate")
		if m.Text("params.sessionId") != session || u == nil ||
			slices.Contains([]string{"config_option_update", "available_commands_update", "session_info_update"}, kind) {
			continue
		}
		line := fmt.Sprintln(kind, u.Text("kind"), u.Text("status"), u.Text("title"), u.Text("content.text"))
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

// pickers returns the current value of each option in m, followed by all its values.
func (e *editor) pickers(m message) map[string]string {
	var v struct {
		Options []option `json:"configOptions"`
	}
	must(e.t, m.Decode(&v))
	pickers := map[string]string{}
	for _, o := range v.Options {
		pickers[o.ID] = o.Current + " of"
		for _, c := range o.Choices {
			pickers[o.ID] += " " + c.Value
		}
	}
	return pickers
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
