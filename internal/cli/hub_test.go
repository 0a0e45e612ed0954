//go:build unix

package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/parse"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/testbed"
)

// caller is an ACP agent that reaches the hub. It makes the calls that the last line of
// a prompt has, as "TOOL JSON ;; TOOL JSON", and says the last one's result.
var caller = testbed.Fake("caller", func(p *testbed.Peer) {
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1,"agentCapabilities":{"mcpCapabilities":{"http":true}}}`)
	opening := p.Expect("session/new")
	var servers []struct {
		URL     string
		Headers []struct{ Value string }
	}
	check(json.Unmarshal(opening.Get("params.mcpServers"), &servers))
	hub, err := mcp.NewClient(&mcp.Implementation{Name: "caller"}, nil).Connect(context.Background(), &mcp.StreamableClientTransport{
		Endpoint: servers[0].URL, HTTPClient: &http.Client{Transport: authorization(servers[0].Headers[0].Value)},
	}, nil)
	check(err)
	p.Reply(opening, `{"sessionId":"s"}`)
	for {
		prompt := p.Expect("session/prompt")
		var blocks []struct{ Text string }
		check(json.Unmarshal(prompt.Get("params.prompt"), &blocks))
		text := blocks[len(blocks)-1].Text
		said := "carried on"
		for call := range strings.SplitSeq(text[strings.LastIndex(text, "\n")+1:], " ;; ") {
			if name, args, _ := strings.Cut(call, " "); strings.HasPrefix(args, "{") {
				result, err := hub.CallTool(context.Background(), &mcp.CallToolParams{Name: "tool_call", Arguments: map[string]any{"tool": name, "args": args}})
				check(err)
				said = result.Content[0].(*mcp.TextContent).Text
			}
		}
		p.Notify("session/update", map[string]any{"sessionId": "s", "update": map[string]any{
			"sessionUpdate": "agent_message_chunk", "content": map[string]string{"type": "text", "text": said},
		}})
		p.Reply(prompt, `{"stopReason":"end_turn"}`)
	}
})

type authorization string

func (a authorization) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", string(a))
	return http.DefaultTransport.RoundTrip(r)
}

// handTo returns the call that gives a prompt to a new subagent.
func handTo(name, harness, prompt string) string {
	args, _ := json.Marshal(map[string]string{"name": name, "harness": harness, "prompt": prompt})
	return "agent_start " + string(args)
}

const (
	survey3 = `ask_user {"questions":[{"question":"Colour?","options":["red","blue"]},` +
		`{"question":"Sizes?","options":["S","M","L"],"multiple":true},{"question":"Name?"}]}`
	oneQuestion = `ask_user {"questions":[{"question":"Colour?","options":["red","blue"]}]}`
	proposal    = `plan_propose {"plan":"1. Look\n2. Leap"}`
)

func TestSubagentsAreShownApartFromTheAnswer(t *testing.T) {
	u := newUser(t)
	prompt := handTo("review", "caller", handTo("tests", "load", "echo inner words")) + ` ;; plan_update {"steps":[{"text":"wrap up"}]}`
	tree := []string{"  review ▸ on caller\n", "  review • Delegate echo inner words\n", "    review/tests ✓ inner words\n", "[ ] wrap up"}
	for _, format := range []string{"text", "quiet"} {
		run := u.reins("run", "-s", format, "-H", "caller", "-f", format, prompt).exits(0)
		equal(t, run.stdout.String(), "The user sees the plan.\n")
		if format == "text" {
			holds(t, run.stderr.String(), tree...)
			equal(t, strings.Count(run.stderr.String(), "Done in"), 1)
		}
	}
	holds(t, u.do("sessions", "show", "text"), tree...)
	holds(t, u.do("sessions", "export", "text"), "# Subagent `review`", "# Subagent `review/tests`", "> inner words")
	equal(t, get[render.Conversation](u, "sessions", "export", "text").Subagents[0].Subagents[0].Messages[1].Text, "inner words")

	printed := u.do("run", "-s", "j", "-H", "caller", "-f", "json", prompt)
	equal(t, strings.Count(printed, `"type":"run.completed"`), 3)
	lines := func(text string) []string { return slices.Sorted(strings.Lines(text)) }
	if diff := cmp.Diff(lines(printed), lines(u.do("events", "j", "--tree"))); diff != "" {
		t.Error(diff)
	}
	lacks(t, u.do("events", "j"), `"path"`)
	u.reins("events", "j", "--tree", "--after", "2").exits(exitUsage, "keep one")
	following := u.reins("events", "j", "--tree", "--follow").start()
	u.do("run", "-s", "j", handTo("later", "load", "echo again"))
	following.shows(`"path":"later"`)
	equal(t, strings.Count(following.stdout.String(), `"text":"wrap up"}`), 1)
	must(t, following.Process.Kill())

	u.reins("run", "-H", "caller", handTo("doomed", "load", "crash 1")).exits(0, "doomed ✗")
}

func TestQuestionsAndPlansOnATerminal(t *testing.T) {
	u := newUser(t)
	tty := u.onTerminal("run", "-s", "a", "-H", "caller", survey3)
	for i, keys := range []string{"7\n", "2\n", "1, l, XXL\n", "no, thanks\n"} {
		tty.answer(i+1, keys)
	}
	holds(t, tty.ends(0), "2. blue", "there is no option 7", "Answer: blue", "S, L, XXL", "Answer: no, thanks")
	holds(t, u.do("sessions", "show", "a"), "Q1. Colour?", "✓ blue")
	holds(t, u.do("sessions", "export", "a"), "Question:\n\n> Colour?\n\nOptions: `red`, `blue`.\n\nAnswer:\n\n> blue")

	u.do("run", "-s", "d", "--detach", "-H", "caller", handTo("scout", "caller", oneQuestion))
	tty = u.onTerminal("sessions", "show", "--follow", "d")
	tty.answer(1, "red\n")
	holds(t, tty.ends(0), "scout ✓ Question: Colour? Answer: red", "Done in")

	tty = u.onTerminal("run", "-H", "caller", handTo("scout", "caller", oneQuestion))
	tty.answer(1, "/decline you pick\n")
	holds(t, tty.ends(0), "Question from subagent scout", "declined: you pick", "There is no answer. you pick")

	tty = u.onTerminal("run", "-s", "p", "-H", "caller", "--mode", "plan", "--best-effort", proposal)
	tty.answer(1, "n look twice\n")
	holds(t, tty.ends(0), "2. Leap", "rejected: look twice", "--mode agent")
	tty = u.onTerminal("run", "-s", "p", "--best-effort", proposal)
	tty.answer(1, "y\n")
	lacks(t, tty.ends(0), "--mode agent")
	equal(t, u.info("p").Settings.Mode, reins.ModeAgent)
	holds(t, u.do("sessions", "export", "p"), "> 2. Leap\n\nOutcome: rejected.\n\n> look twice", "Outcome: accepted.")
}

func TestQuestionsAndPlansWithoutATerminal(t *testing.T) {
	u := newUser(t)
	denied := u.reins("run", "-H", "caller", oneQuestion+" ;; "+proposal)
	denied.exits(exitDenied, "Colour?", "2. Leap", "left 1 question unanswered and left 1 plan unaccepted", "--on-request wait")
	lacks(t, denied.stderr.String(), "--allow")
	u.reins("run", "-H", "caller", handTo("maker", "asker", "make")).exits(exitDenied, "maker • Run make", "--allow shell:make")

	run := u.reins("run", "-s", "a", "-H", "caller", "--on-request", "wait", survey3).start()
	testbed.Await(t, "the question", func() bool { return strings.Contains(run.stderr.String(), "accept ANSWER ANSWER ANSWER") })
	holds(t, u.do("answer", "a"), "Q2. Sizes? (one or more)", "3. L")
	u.reins("answer", "a", "once").exits(exitUsage, "use accept or deny")
	u.reins("answer", "a", "accept", "1").exits(exitUsage, "has 3 questions, and you gave 1 answer")
	u.reins("answer", "a", "deny", "why").exits(exitUsage, "--reason")
	u.do("answer", "a", "accept", "RED", "2 3", "")
	holds(t, run.exits(0).stdout.String(), "Answer: red", "Answer: M\nAnswer: L", "skipped")

	u.do("run", "-s", "a", "--detach", proposal)
	u.awaitState("a", "waiting")
	u.reins("answer", "a", "accept", "gladly").exits(exitUsage, "takes no answers")
	u.do("answer", "a", "accept")
	holds(t, u.do("sessions", "show", "--follow", "a"), "✓ accepted", "The plan is accepted.")
}

func TestArtifactsAreListedAndSaved(t *testing.T) {
	u := newUser(t)
	const content = "\x00\xff\r\nchart"
	u.WriteFile("chart.bin", content)
	run := u.reins("run", "-s", "a", "-H", "caller", handTo("artist", "caller", `artifact_add {"path":"chart.bin"}`)).exits(0)
	id := get[[]artifact](u, "artifacts", "a")[0].ID
	holds(t, run.stderr.String(), "artist ◆ chart.bin 9 B · save: reins artifacts a "+id+" FILE")
	holds(t, u.do("artifacts", "a"), id, "artist", "chart.bin")
	u.do("artifacts", "a", id, "copy")
	equal(t, u.ReadFile("copy"), content)
	equal(t, u.do("artifacts", "a", "chart.bin", "-"), content)
	u.reins("artifacts", "a", id, "copy").exits(exitUsage, "copy exists")
	u.reins("artifacts", "a", id).exits(exitUsage, "FILE is missing")
	u.reins("artifacts", "a", "none", "-").exits(exitUsage, `no artifact "none"`)
}

func TestSafetyHubTextNeverDrivesTheTerminal(t *testing.T) {
	u := newUser(t)
	const hostile = `a\u001b]52;c;eA==\u0007\u001b[2J\u009b1m\u202eb`
	u.WriteFile(".agents/skills/x/SKILL.md", "---\nname: x\ndescription: \""+hostile+"\"\n---\nBody\n")
	calls := strings.ReplaceAll(`ask_user {"questions":[{"question":"X","options":["X"]}]} ;; plan_propose {"plan":"X"} ;; `+
		`plan_update {"steps":[{"text":"X"}]} ;; tool_find {"query":"X"} ;; agent_start {"harness":"load","prompt":"echo X"}`, "X", hostile)
	clean := func(shown string) {
		t.Helper()
		lacks(t, shown, "\x1b", "\a", "\u009b", "\u202e")
		holds(t, shown, "52;c")
	}
	tty := u.onTerminal("run", "-s", "a", "-H", "caller", calls)
	tty.answer(1, "1\n")
	tty.answer(2, "y\n")
	clean(tty.ends(0))
	for _, args := range [][]string{{"sessions", "show", "a"}, {"sessions", "export", "a"}, {"events", "a", "--tree"}, {"skills"}, {"skills", "-f", "json"}} {
		clean(u.onTerminal(args...).ends(0))
	}
}

func TestParseAnswer(t *testing.T) {
	field := func(multiple, closed bool, labels ...string) event.Field {
		f := event.Field{Multiple: multiple, Closed: closed}
		for _, label := range labels {
			f.Options = append(f.Options, event.Option{Label: label})
		}
		return f
	}
	for _, c := range []struct {
		field      event.Field
		line, want string
	}{
		{field(false, false), "42", `["42"]`},
		{field(false, false, "a", "A"), "A", `["A"]`},
		{field(false, false, "4", "2", "1"), "1", `["1"]`},
		{field(false, false, "4", "2", "1"), "3", `["3"]`},
		{field(false, false, "a", "b"), "1,2", "give one number"},
		{field(false, false, "a", "b"), "0", "no option 0"},
		{field(false, true, "a", "b"), "c", "not on offer"},
		{field(true, true, "a, b", "c"), "a, b", `["a, b"]`},
		{field(true, true, "a", "b"), "2,1, 2,", `["b" "a"]`},
		{field(true, false, "a", "b"), "neither, sorry", `["neither, sorry"]`},
		{field(true, true, "a"), " ", `[]`},
	} {
		answers, err := parse.Answer(c.field, c.line)
		holds(t, fmt.Sprintf("%q %v", answers, err), c.want)
	}
}

func TestSkillsAreListedAndChecked(t *testing.T) {
	u := newUser(t)
	equal(t, u.do("skills", "-f", "json"), "[]\n")
	u.WriteFile(".agents/skills/notes/SKILL.md", "\ufeff---\r\nname: notes\r\ndescription: Use when: asked\r\n---\r\nBody\r\n")
	u.WriteFile(filepath.Join(u.Home, ".claude/skills/bare/SKILL.md"), "Only a body.\n")
	holds(t, u.do("skills"), "notes", "Use when: asked", "bare")
	holds(t, u.do("skills", "check"), "bare/SKILL.md: warning: ")
	u.WriteFile(".agents/skills/broken/SKILL.md", "---\nname: broken\n")
	equal(t, len(get[[]reins.Skill](u, "skills", "list")), 2)
	holds(t, u.reins("skills", "check").exits(exitUsage, "1 skill cannot be used").stdout.String(), "broken/SKILL.md: error: ")
	holds(t, u.reins("skills", "check", "-f", "json").exits(exitUsage).stdout.String(), `"skipped":true`)
}
