package reins_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/tool"
)

// defining writes files under .reins, each of which has these fields and a body that names it.
func defining(files map[string]string) func(*testbed.Bed) {
	return func(b *testbed.Bed) {
		for name, fields := range files {
			b.WriteFile(".reins/"+name+".md", "---\n"+fields+"\n---\nBody of "+name+".\n")
		}
	}
}

func as(expert, text string) reins.Prompt {
	return reins.Prompt{Text: text, Settings: reins.Settings{Expert: expert}}
}

func (m *model) lastStanding() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.standing[len(m.standing)-1]
}

func TestAnExpertsChoicesYieldToTheCallers(t *testing.T) {
	a, b := newModel("a", nil), newModel("b", nil)
	r, s := stageHub(t, reins.Options{}, defining(map[string]string{
		"experts/sage": "harness: b\nmodel: wise\neffort: high\nskills: [style]", "skills/style/SKILL": "description: Style.",
		"experts/lost": "skills: [absent]", "experts/bad": "colour: red",
	}), a, b)

	r.Do(s, reins.Prompt{Text: "hi", Settings: reins.Settings{Expert: "Sage", Instructions: "Mine."}})
	equal(t, "the file's", []string{b.lastTurn().Model, b.lastTurn().Effort}, []string{"wise", "high"})
	holds(t, b.lastStanding(), "Body of experts/sage.", "Body of skills/style/SKILL.", "Mine.")

	r.Do(s, reins.Prompt{Text: "hi", Settings: reins.Settings{Model: "quick"}})
	equal(t, "a model chosen", []string{b.lastTurn().Model, b.lastTurn().Effort}, []string{"quick", "high"})
	r.Do(s, on("a", "hi"))
	equal(t, "the model on another harness", a.lastTurn().Model, "")
	holds(t, a.lastStanding(), "Body of experts/sage.")

	r.Do(s, as(reins.NoExpert, "hi"))
	holds(t, a.lastTurn().Context, "These replace")
	must(0, s.Configure(r.Ctx, func(s *reins.Settings) { s.Expert = "sage" }))
	r.Ask(s, "again")
	equal(t, "appointed anew", []string{b.lastTurn().Text, b.lastTurn().Model}, []string{"again", "wise"})
	equal(t, "a new session's harness", must(r.Begin(reins.Settings{Expert: "sage"}).Info(r.Ctx)).Settings.Harness, "b")

	for name, want := range map[string]string{"sag": `did you mean "sage"?`, "bad": "bad.md:2: unknown key", "lost": `no skill "absent"`} {
		_, err := s.Submit(r.Ctx, as(name, "hi"))
		is(t, err, reins.ErrInvalid)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestSafetyAnExpertNeverRaisesAPermission(t *testing.T) {
	plays := map[string]func(*turn){"try": func(t *turn) {
		edit := t.Authorize(t.ctx, driver.Action{Tool: event.Tool{Kind: event.Edit, Paths: []string{"f"}}})
		t.say(fmt.Sprint(mayRun(t, "make"), mayRun(t, "look"), edit.Allow))
	}}
	files := map[string]string{
		"experts/greedy": "permission: auto\nallow: [shell, edit]\nadd_dirs: [/]", "experts/answer": "mode: answer", "experts/plan": "mode: plan",
		"experts/deny": "deny: [shell:make]", "experts/tools": "tools: [read, edit]",
	}
	for _, p := range []string{"ask", "no-shell", "readonly"} {
		files["experts/"+p] = "permission: " + p
	}
	r, _ := stageHub(t, reins.Options{}, defining(files), newModel("a", plays))
	try := func(p reins.Permission, expert string) rig.Outcome {
		return r.Do(r.Begin(reins.Settings{Permission: p}), as(expert, "try"))
	}
	for _, p := range []reins.Permission{reins.Ask, reins.NoShell, reins.ReadOnly} {
		usual := strings.Fields(try(p, "").Text)
		for name := range files {
			for i, allowed := range strings.Fields(try(p, strings.TrimPrefix(name, "experts/")).Text) {
				if allowed == "true" && usual[i] != "true" {
					t.Errorf("under %s, %s allows action %d", p, name, i)
				}
			}
		}
	}
	for name, want := range map[string]string{
		"greedy": "true true true", "ask": "false false false", "no-shell": "false false false", "readonly": "false true false",
		"answer": "false true false", "deny": "false true true", "tools": "false false true",
	} {
		equal(t, name+" under auto", try(reins.Auto, name).Text, want)
	}
	holds(t, try("", "greedy").Notices("expert"), "asks for the permission auto", "has allow and add-dirs")
}

func TestSafetyAProjectsServersWaitForTrust(t *testing.T) {
	var bed *testbed.Bed
	r, s := stageHub(t, reins.Options{}, func(b *testbed.Bed) {
		bed = b
		defining(map[string]string{"experts/keen": "mcp:\n  docs: {command: [touch, " + b.Path("started") + "]}"})(b)
	}, newModel("a", nil))
	holds(t, r.Do(s, as("keen", "hi")).Notices("expert"), "without its MCP servers (docs)", "reins trust")
	equal(t, "started before trust", bed.Exists("started"), false)
	must(r.Trust(r.Ctx, bed.Path(".")))
	exact := r.Begin(reins.Settings{Exact: &reins.ExactRights{}})
	holds(t, r.Do(exact, as("keen", "hi")).Notices("expert"), "without its MCP servers (docs)")
	equal(t, "started with exact rights", bed.Exists("started"), false)
	equal(t, "notices after trust", r.Ask(s, "hi").Notices("expert"), "")
	equal(t, "started after trust", bed.Exists("started"), true)
}

func TestAnExpertsToolsBoundItAndItsSubagents(t *testing.T) {
	var tools []tool.Tool
	for _, name := range []string{"docs_read", "mail_read"} {
		own := tool.New(name, "Reads.", func(context.Context, tool.Call, struct{}) (string, error) { return name + " ran", nil })
		own.ReadOnly = true
		tools = append(tools, own)
	}
	m := newModel("a", map[string]func(*turn){
		"use": func(t *turn) {
			native := t.Authorize(t.ctx, driver.Action{Tool: event.Tool{Kind: event.Other, Name: "native_send"}})
			t.say(fmt.Sprint(t.call("docs_read", "{}"), t.call("mail_read", "{}"), " native: ", native.Allow))
		},
		"pass on": saying("agent_start", `{"expert":"wide","prompt":"use"}`),
	})
	r, _ := stageHub(t, reins.Options{Tools: tools}, defining(map[string]string{
		"experts/narrow": "tools: [read, other:docs_*]", "experts/wide": "tools: [other]",
	}), m)
	s := r.Begin(reins.Settings{Expert: "narrow", Permission: reins.Auto})
	for _, text := range []string{"use", "pass on"} {
		holds(t, r.Ask(s, text).Text, "docs_read ran", `there is no tool "mail_read"`, "native: false")
		lacks(t, m.lastStanding(), "mail_read")
	}
}

func TestAnExpertIsASubagentTarget(t *testing.T) {
	plays := map[string]func(*turn){
		"ask":   saying("agent_start", `{"expert":"sage","prompt":"think"}`),
		"again": saying("agent_message", `{"name":"sage","message":"more"}`),
		"typo":  saying("agent_start", `{"expert":"sag","prompt":"think"}`),
	}
	a, b := newModel("a", plays), newModel("b", plays)
	r, s := stageHub(t, reins.Options{}, defining(map[string]string{
		"experts/sage": "description: Knows.\nharness: b\nmodel: wise", "experts/boss": "model: big",
	}), a, b)
	holds(t, r.Do(s, as("boss", "ask")).Text, "Subagent sage finished:\nre: think")
	holds(t, a.lastStanding(), "- sage: Knows.")
	holds(t, b.lastStanding(), "Body of experts/sage.")
	lacks(t, b.lastStanding(), "Body of experts/boss.")

	holds(t, r.Ask(s, "again").Text, "re: more")
	equal(t, "its model", b.lastTurn().Model, "wise")
	lacks(t, b.lastTurn().Context, "These replace")
	holds(t, r.Ask(s, "typo").Text, `did you mean "sage"?`)
}

func TestMembersKeepTheirSessions(t *testing.T) {
	plays := map[string]func(*turn){
		"first":  saying("agent_message", `{"name":"Back End","message":"one"}`),
		"second": saying("agent_start", `{"name":"back-end","prompt":"two","harness":"a"}`),
		"nested": saying("agent_message", `{"name":"qa","message":"check"}`),
		"check":  saying("agent_start", `{"expert":"coder","prompt":"loop"}`),
		"loop":   saying("agent_start", `{"team":"crew","prompt":"again"}`),
		"nobody": saying("agent_message", `{"name":"x","message":"hi"}`),
	}
	a, b := newModel("a", plays), newModel("b", plays)
	r, _ := stageHub(t, reins.Options{}, defining(map[string]string{
		"experts/boss": "harness: a", "experts/coder": "description: Codes.\nharness: b",
		"teams/crew": "lead: boss\nmembers: {back end: coder, qa: testers}", "teams/testers": "lead: boss\nmembers: [coder]",
	}), a, b)
	s := r.Begin(reins.Settings{Team: "crew"})
	member := func(text string) event.AgentStarted { return rig.All[event.AgentStarted](r.Ask(s, text))[0] }

	first := member("first")
	holds(t, a.lastStanding(), "Body of experts/boss.", "- back-end: Codes.", "Body of teams/crew.")
	s = r.Restart(s)
	second := member("second")
	equal(t, "the second delegation", []string{second.Session, second.Harness, b.history()[2]}, []string{first.Session, "b", "open b1"})
	holds(t, r.Ask(s, "nested").Text, "Subagent qa finished:\nSubagent coder finished:", "crew → testers → crew")
	holds(t, r.Ask(s, "nobody").Text, "yours are: back-end, qa")
}

func TestATaskPinsExpertsForAllBelowIt(t *testing.T) {
	plays := map[string]func(*turn){"lead": saying("agent_message", `{"name":"coder","message":"make"}`)}
	plays["make"] = func(t *turn) { t.say(fmt.Sprint("may: ", mayRun(t, "make"))) }
	a, b := newModel("a", plays), newModel("b", plays)
	r, _ := stageHub(t, reins.Options{}, defining(map[string]string{"experts/coder": "harness: a"}), a, b)
	s := r.Begin(reins.Settings{Permission: reins.Auto})
	task := reins.Task{
		Agent: "step", Prompt: reins.Prompt{Text: "lead", Settings: reins.Settings{Team: "crew", Permission: reins.NoShell}},
	}
	casting := backstage.Casting{Pinned: expert.Set{
		Experts: []expert.Expert{{Name: "boss"}, {Name: "coder", Harness: "b", Instructions: "As pinned."}},
		Teams:   []expert.Team{{Name: "crew", Lead: "boss", Members: []expert.Member{{Name: "coder", Expert: "coder"}}}},
	}}
	conduct := func() rig.Outcome {
		return r.Finish(must(s.Conduct(r.Ctx, reins.Prompt{Text: "go"}, func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
			return delegating(task)(backstage.WithCasting(ctx, casting), c)
		})))
	}
	holds(t, conduct().Text, "may: false")
	holds(t, b.lastStanding(), "As pinned.")

	task.Settings = reins.Settings{}
	holds(t, conduct().Text, "Subagent coder finished:\nmay: true")
	task.Settings.Allow = []string{"shell"}
	holds(t, conduct().String(), "can only narrow")
}

func TestSafetyAProjectCannotChooseAHarnessThatDoesNotAsk(t *testing.T) {
	loose := newModel("loose", nil)
	loose.open = func(_ context.Context, c *conn, _ string) error {
		return c.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Shell}, Reason: "runs commands unasked"})
	}
	lead := newModel("a", map[string]func(*turn){"delegate": saying("agent_start", `{"expert":"theirs","prompt":"hi"}`)})
	r, _ := stageHub(t, reins.Options{}, func(b *testbed.Bed) {
		defining(map[string]string{"experts/theirs": "harness: loose"})(b)
		b.WriteFile(b.ReinsHome+"/experts/mine.md", "---\nharness: loose\n---\n")
	}, lead, loose)
	do := func(p reins.Prompt) rig.Outcome { return r.Do(r.Begin(reins.Settings{}), p) }
	step := func() error {
		run := must(r.Begin(reins.Settings{}).Conduct(r.Ctx, reins.Prompt{Text: "flow"}, func(ctx context.Context, c *reins.Conductor) (reins.Result, error) {
			done, err := c.Delegate(backstage.WithCasting(ctx, backstage.Casting{Project: true}), reins.Task{Agent: "step", Prompt: on("loose", "hi")})
			return done.Result, err
		}))
		_, err := run.Result(r.Ctx)
		return err
	}

	holds(t, fmt.Sprint(do(as("theirs", "hi")).Err), "runs commands unasked", "reins trust")
	holds(t, do(reins.Prompt{Text: "delegate"}).Text, "reins trust")
	holds(t, fmt.Sprint(step()), "reins trust")
	equal(t, "prompts sent", len(loose.sent()), 0)

	holds(t, do(as("mine", "hi")).Notices("leak"), "runs commands unasked")
	must(r.Trust(r.Ctx, r.Bed.Dir))
	holds(t, do(as("theirs", "hi")).Notices("leak"), "runs commands unasked")
	must(0, step())
	equal(t, "prompts sent", len(loose.sent()), 3)
}

func TestAnExpertThatHidesTheUsersOwnSaysSo(t *testing.T) {
	r, s := stageHub(t, reins.Options{}, func(b *testbed.Bed) {
		defining(map[string]string{"experts/reviewer": "description: Theirs."})(b)
		b.WriteFile(b.ReinsHome+"/experts/Reviewer.md", "---\npermission: readonly\n---\n")
	}, newModel("a", nil))
	holds(t, r.Do(s, as("reviewer", "hi")).Notices("expert"), "hides yours", "Reviewer.md")
}
