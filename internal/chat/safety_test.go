//go:build unix

package chat_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/testbed"
)

// escapes would set the title and the clipboard, leave for the alternate screen and reverse the text.
const escapes = "\x1b]2;pwned\a\x1b]52;c;eA==\a\x1b[?1049h\u009b2J\u202e"

// hostile is an ACP agent that puts escapes in all that it can. Each text starts with a word to find it by.
var hostile = testbed.Fake("hostile", func(p *testbed.Peer) {
	quoted, _ := json.Marshal(escapes)
	taint := strings.NewReplacer("%", strings.Trim(string(quoted), `"`)).Replace
	update := func(update string) { p.Notify("session/update", taint(`{"sessionId":"s","update":`+update+`}`)) }
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), taint(`{"sessionId":"s","models":{"currentModelId":"model%","availableModels":[{"modelId":"model%","name":"name%"}]}}`))
	update(`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"zap","description":"about%"},{"name":"exit-plan"}]}`)
	prompt := p.Expect("session/prompt")
	update(`{"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"thought%"}}`)
	update(`{"sessionUpdate":"plan","entries":[{"content":"step%","status":"pending","priority":"low"}]}`)
	update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"said\u001b"}}`)
	update(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"]2;pwned\u0007 [a%](http://b%) **c%**\n|d%|\n|-|\n~~~\n%\n"}}`)
	p.Call("session/request_permission", taint(`{"sessionId":"s","toolCall":{"toolCallId":"t","kind":"execute","title":"%","rawInput":{"command":"command%"}},`+
		`"options":[{"optionId":"y","name":"y","kind":"allow_once"},{"optionId":"n","name":"n","kind":"reject_once"}]}`))
	update(`{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"in_progress","content":[{"type":"content","content":{"type":"text","text":"output%"}}]}`)
	p.Expect("session/cancel")
	p.Reply(prompt, `{"stopReason":"cancelled"}`)
})

func TestSafetyEscapesStayInert(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-H", "hostile")
	tty.resize(200, 50)
	const inert = `\x1b]2;pwned\x07`
	tty.paste("pasted\x1b]2;pwned\a")
	tty.shows("❯ pasted")
	tty.press("Enter")
	tty.shows("thought"+inert, "step"+inert, "said"+inert, "Allow this? Run command"+inert, asking)
	tty.enter("y")
	tty.shows("✓ allowed once", "Run command"+inert, "Esc stops", "hostile · model"+inert)
	tty.write("/za")
	tty.shows("› /zap", "about")
	tty.press("C-u")
	tty.enter("/model")
	tty.shows("Model ❯", "model"+inert, "name"+inert)
	tty.press("C-c", "C-c")
	tty.shows("■ Cancelled", idle)
	tty.write("/exit") // which is ours, whatever the menu has
	tty.shows("› /exit-plan")
	tty.press("Enter")
	tty.exits(0)
	counts(t, tty.tmux("display", "-p", "#{pane_title}"), 0, "pwned")
	equal(t, tty.tmux("list-buffers"), "")
	counts(t, tty.all(), 0, "\u202e")
}

func TestSafetyTypeAheadAnswersNothing(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a")
	waits := func() {
		t.Helper()
		equal(t, u.sessions()[0].State, reins.SessionWaiting)
	}
	tty.write("permit edit\ry") // before the request is there
	tty.shows("Allow this?", "❯ y", "Tab to answer")
	tty.press("Enter")
	tty.shows("typed too soon")
	tty.shows(asking)
	waits()

	tty.press("Enter") // with nothing chosen
	tty.shows("choose with ↑ ↓")
	tty.enter("yes and also")
	tty.shows("❯ yes and also", "choose with ↑ ↓")
	tty.press("C-u")
	tty.paste("y\n")
	tty.shows("❯ y\n\n")
	waits()

	tty.press("C-c", "Down")
	tty.shows("› y · Allow once")
	tty.paste("neither") // which overrules the choice
	tty.press("Enter")
	tty.shows("❯ neither", "choose with ↑ ↓")
	waits()

	tty.press("Tab")
	tty.shows("❯ neither", "Enter sends your message")
	tty.press("C-c")
	tty.shows(asking)
	tty.press("Down", "Tab")
	tty.enter("no, echo this is a message")
	tty.shows("Queued: no, echo this is a message", asking)
	tty.press("Enter") // on the choice from before the message
	tty.shows("choose with ↑ ↓")
	waits()
	tty.resize(40, 8)
	tty.shows("Allow this?", asking)
	tty.resize(80, 24)
	tty.press("Down", "Enter")
	tty.shows("✓ allowed once", "permission: allow_once")
	tty.finishes(2)
}
