//go:build unix

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

// The hub's budgets in a request, in bytes.
const (
	coreBudget    = 8000
	mountedBudget = 4000
)

// crowded is an MCP server with a thousand tools.
var crowded = testbed.Fake("crowded", func(p *testbed.Peer) {
	tools := make([]string, 1000)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name": "update_customer_record_%04[1]d", "description": "Update the record that is filed under f%04[1]d.",
			"inputSchema": {"type": "object", "properties": {"text": {"type": "string", "description": "what it is to say"}}}}`, i)
	}
	testbed.ListTools(p, "["+strings.ReplaceAll(strings.Join(tools, ","), "\n", "")+"]")
})

// The caller's instructions follow the hub's, and so mark where those end.
const endMark = "end-of-the-hub"

var primer = regexp.MustCompile(`(?s)(<reins-tools>\s*)?The MCP server "reins".*?` + endMark)

// A share is the hub's part of a request.
type share struct{ tools, instructions string }

func (s share) size() int { return len(s.tools) + len(s.instructions) }

func shareOf(t testing.TB, r reinstest.Request) share {
	t.Helper()
	parts := []string{r.System}
	for _, m := range r.Messages {
		parts = append(parts, m.Text)
	}
	text := strings.Join(parts, "")
	found := primer.FindAllString(text, -1)
	if len(found) != 1 {
		t.Fatalf("the request has the hub's instructions %d times, want once:\n%s", len(found), text)
	}
	s := share{declarations(r.Body), strings.TrimSuffix(found[0], endMark)}
	return s
}

// declarations returns, as they were sent, the objects that are named for the
// hub: its tools, or their namespace.
func declarations(value json.RawMessage) (found string) {
	var inner []json.RawMessage
	var fields map[string]json.RawMessage
	switch {
	case json.Unmarshal(value, &inner) == nil:
	case json.Unmarshal(value, &fields) != nil:
	case strings.Contains(string(fields["name"]), "reins"):
		return string(value)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		inner = append(inner, fields[key])
	}
	for _, v := range inner {
		found += declarations(v)
	}
	return found
}

func TestTheHubsShareOfARequestIsSmallAndStable(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		u := newUser(t)
		u.configure("")
		r := rig.Open(t, u.Bed, reins.Options{Drivers: harness.All()})
		settings := reins.Settings{Harness: about.Name, Instructions: endMark}
		s, skill := r.Begin(settings), filepath.Join(u.ReinsHome, "skills", "deploy", "SKILL.md")
		for turn := range 10 {
			if turn == 5 {
				u.WriteFile(skill, "---\nname: deploy\ndescription: the-new-skill\n---\nSteps.\n")
			}
			r.Ask(s, fmt.Sprint("say reply-", turn))
		}
		u.mount("crm", crowded)
		r.Ask(r.Restart(s), "say reply-10")

		requests := r.Model.Requests()
		first, last := requests[0], requests[len(requests)-1]
		core := shareOf(t, first)
		if !slices.Contains(first.Tools, "use_tool") { // behind which Grok Build keeps all MCP tools
			mentions(t, core.tools, "ask_user", "plan_propose", "plan_update", "skill_find", "skill_load", `tool_call"`, "tool_call_readonly", "tool_find")
		}
		for i, request := range requests {
			if got := shareOf(t, request); got != core {
				t.Fatalf("the hub's share of request %d is\n%s\nbut of the first\n%s", i+1, got, core)
			}
		}
		if n := last.Count("the-new-skill"); n != 1 || strings.Contains(core.instructions, "Skills:") {
			t.Errorf("the new skill is announced %d times, want once, after an index of none:\n%s", n, core.instructions)
		}

		r.Model.Script(reinstest.Call("tool_find", `{"query": "f0999", "limit": 1}`))
		must(t, os.Remove(skill))
		search := r.Ask(r.Begin(settings), "search")
		mentions(t, rig.All[event.ToolCompleted](search)[0].Output, "crm_update_customer_record_0999")
		crowd := r.Model.Requests()[len(requests)]
		mentions(t, shareOf(t, crowd).instructions, "crm_update_customer_record_0000")
		// Whole requests are compared too, in case the tools have leaked in elsewhere.
		growth := max(shareOf(t, crowd).size()-core.size(), len(crowd.Body)-len(first.Body))

		t.Logf("%d bytes of tools and %d of instructions; %d more with 1,000 tools", len(core.tools), len(core.instructions), growth)
		if core.size() > coreBudget || growth > mountedBudget {
			t.Errorf("the hub takes %d bytes and %d more, want at most %d and %d", core.size(), growth, coreBudget, mountedBudget)
		}
	})
}

// BenchmarkThreeSlowCalls times a turn on a warm harness, in which the model makes
// three read-only calls of a second each in one response, and then answers.
func BenchmarkThreeSlowCalls(b *testing.B) {
	type args struct {
		Number int `json:"number"`
	}
	slow := tool.New("clock_wait", "Wait for a second.", func(_ context.Context, _ tool.Call, in args) (args, error) {
		time.Sleep(time.Second)
		return in, nil
	})
	slow.ReadOnly = true
	for _, d := range builtIn() {
		name := d.Describe().Name
		b.Run(name, func(b *testing.B) {
			testbed.Real(b, d)
			r := rig.Open(b, testbed.New(b), reins.Options{Drivers: harness.All(), Tools: []tool.Tool{slow}})
			s := r.Begin(reins.Settings{Harness: name})
			r.Ask(s, "say warm")
			made := 0 // a harness may take calls that are alike for a loop
			call := func() reinstest.Step {
				made++
				return reinstest.Call("tool_call_readonly", map[string]any{"tool": slow.Name, "args": args{made}})
			}
			for b.Loop() {
				r.Model.Script(reinstest.Together(call(), call(), call()), reinstest.Say("done"))
				if o := r.Ask(s, "go"); len(rig.All[event.ToolCompleted](o)) != 3 {
					b.Fatalf("not all three calls completed\n%s", o)
				}
			}
		})
	}
}
