//go:build unix

package chat_test

import (
	"strings"
	"testing"

	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestOverClaudeCodeAndCodex(t *testing.T) {
	testbed.Real(t, claude.New())
	testbed.Real(t, codex.New())
	u, model := newUser(t), reinstest.NewServer()
	t.Cleanup(model.Close)
	u.configure(`
harness.claude.endpoint = { url = %q, api_key_env = "KEY" }
harness.codex.endpoint = { url = %[1]q, api_key_env = "KEY" }`, model.URL)
	u.Setenv("KEY=scripted")

	tty := u.chat("-H", "claude", "write hello.txt from Claude")
	tty.shows("+from Claude", "Allow this? Edit hello.txt", asking)
	equal(t, u.Exists("hello.txt"), false)
	tty.enter("y")
	tty.finishes(1)
	equal(t, u.ReadFile("hello.txt"), "from Claude\n")
	tty.shows("context 1% · <$0.01")

	release := make(chan struct{})
	model.Script(reinstest.Say("halfway there").HoldUntil(release))
	tty.enter("go on")
	tty.shows("\nhalfway", "Enter steers")
	tty.enter("say steered")
	close(release)
	tty.shows("\nsteered", idle)

	tty.enter("/harness codex")
	tty.enter(`call ask_user {"questions":[{"question":"Which colours?","multiple":true,"options":["red","green","blue"]},{"question":"Why?"}]}`)
	tty.shows("⇄ claude → codex", "1/2 Which colours?", "Space tick")
	tty.press("Down", "Space", "Down", "Down", "Space", "Enter")
	tty.shows("2/2 Why?")
	tty.enter("they are pretty")
	tty.shows("✓ red, blue", "✓ they are pretty", idle, "codex · ")
	requests := model.Requests()
	last := requests[len(requests)-1]
	if answer := last.Results()[0].Text; !strings.Contains(answer, "blue") || !strings.Contains(answer, "they are pretty") || last.Count("from Claude") == 0 {
		t.Errorf("Codex got the answer %q, and Claude's turn %d times", answer, last.Count("from Claude"))
	}

	tty.write("/mode plan\rpropose Paint it **blue**\r")
	tty.shows("│ Paint it blue", "Go ahead with this plan?", asking)
	tty.enter("y")
	tty.shows("✓ accepted", idle, "ask · agent")
	tty.enter("/compact")
	tty.shows("Compacted the context", idle)
	tty.enter("/usage")
	tty.shows("\nclaude ", "tokens in", "\ncodex ", "tokens in")
	tty.quit()
}
