package reins_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

var exampleAgent = testbed.Fake("example", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), `{"sessionId":"s"}`)
	prompt, answer := p.Expect("session/prompt"), "Hello."
	if strings.Contains(prompt.String(), "JSON Schema") {
		answer = `{"approved":true}`
	}
	p.Notify("session/update", fmt.Sprintf(
		`{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}}`, answer))
	p.Reply(prompt, `{"stopReason":"end_turn"}`)
})

// withExampleHome gives the examples a home whose default harness needs no account.
type withExampleHome struct{ *testing.M }

func (m withExampleHome) Run() int {
	home := must(os.MkdirTemp("", "reins-example-"))
	defer os.RemoveAll(home)
	config := fmt.Appendf(nil, "default_harness = 'example'\n[harness.example]\ndriver = 'acp'\ncommand = %s\n", must(json.Marshal(exampleAgent)))
	must(0, os.WriteFile(filepath.Join(home, "config.toml"), config, 0o600))
	must(0, os.Setenv("REINS_HOME", home))
	return m.M.Run()
}
