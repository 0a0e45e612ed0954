package acp

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

// FuzzMapper takes the first line for the name of a profile.
func FuzzMapper(f *testing.F) {
	profiles := map[string]*profile{}
	var samples []string
	for _, d := range []driver.Driver{New(), CodeBuddy(), Copilot(), Cursor(), Gemini(), Grok(), Hermes(), Kimi(), MiniMax(), OpenClaw(), Qoder(), Qwen()} {
		name := d.Describe().Name
		profiles[name] = d.(*profile)
		own, _ := filepath.Glob(name + "*_test.go")
		archives, _ := filepath.Glob("testdata/" + name + "/*.txtar")
		found := []string{everyMessage(profiles[name])}
		for _, path := range slices.Concat(own, archives) {
			found = append(found, fuzz.Samples(f, path)...)
		}
		for _, sample := range found {
			samples = append(samples, name+"\n"+inEnvelopes(sample, profiles[name]))
		}
	}
	rig.FuzzMapper(f, samples, func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		name, text, _ := strings.Cut(text, "\n")
		p := profiles[name]
		if p == nil {
			p = profiles[New().Describe().Name]
		}
		c := p.newConn(cfg)
		c.sessionID, c.rpc = "s", wire.NewRPC(fuzz.Process(text), c.handle)
		t := c.begin(ctx, sink)
		defer t.endAsking()
		reply := wire.Message{Result: wire.Raw(`{"stopReason":"end_turn"}`)}
		_ = c.rpc.Go("session/prompt", nil, func(m wire.Message) { reply = m }) // the process takes anything
		c.rpc.Serve(cfg.Host, c.read)
		return c.finish(ctx, t, reply)
	})
}

// everyMessage returns one of each that the protocol has, and one for each method of the vendor's.
func everyMessage(p *profile) string {
	text := `{"sessionUpdate":"agent_message_chunk","messageId":"m","content":{"type":"text","text":"Hello"}}
{"sessionUpdate":"tool_call","toolCallId":"c","title":"Run ls","kind":"execute","status":"pending","rawInput":{"command":"ls"},"locations":[{"path":"f"}],"_meta":{}}
{"id":2,"method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c"},"options":[{"optionId":"y","kind":"allow_once"},{"optionId":"n","kind":"reject_once"}]}}
{"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed","content":[{"type":"content","content":{"type":"text","text":"f"}},{"type":"diff","path":"f","oldText":"a","newText":"b"}],"rawOutput":{}}
{"id":3,"method":"elicitation/create","params":{"sessionId":"s","mode":"form","message":"Who?","requestedSchema":{"properties":{"name":{"type":"string"}}}}}
{"sessionUpdate":"usage_update","used":5,"size":100,"cost":{"amount":0.5,"currency":"USD"}}
{"result":{"stopReason":"end_turn","usage":{"inputTokens":5,"outputTokens":1,"totalTokens":6}}}
`
	var own strings.Builder
	for i, method := range slices.Sorted(maps.Keys(p.methods)) {
		fmt.Fprintf(&own, `{"id":%d,"method":%q,"params":{"sessionId":"s","path":"/f","command":"true","plan":"Rest.",`+
			`"questions":[{"id":"q","question":"Which?","options":[{"id":"a","label":"a"}]}]}}`+"\n", 10+i, method)
	}
	return text + own.String()
}

// inEnvelopes makes whole messages of the parts that tests spell out.
func inEnvelopes(sample string, p *profile) string {
	var text strings.Builder
	for line := range strings.Lines(sample) {
		switch line = strings.TrimSpace(line); {
		case strings.Contains(line, `"method":`):
			text.WriteString(line + "\n")
		case strings.HasPrefix(line, `{"result"`), strings.HasPrefix(line, `{"error"`):
			text.WriteString(`{"id":1,` + line[1:] + "\n")
		case strings.HasPrefix(line, `{"sessionUpdate"`):
			text.WriteString(`{"method":"session/update","params":{"sessionId":"s","update":` + line + "}}\n")
		case strings.Contains(line, `"toolCallId"`):
			text.WriteString(`{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"tool_call",` + line[1:] + "}}\n")
		default:
			for _, method := range slices.Sorted(maps.Keys(p.methods)) {
				fmt.Fprintf(&text, `{"id":%q,"method":%[1]q,"params":%s}`+"\n", method, line)
			}
		}
	}
	return text.String()
}
