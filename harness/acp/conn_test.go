package acp_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp"
	"github.com/reins/reins/internal/testbed"
)

const (
	everything = `{"loadSession":true,"mcpCapabilities":{"http":true},"promptCapabilities":{"image":true,"embeddedContext":true},` +
		`"sessionCapabilities":{"resume":{},"additionalDirectories":{}}}`
	loadOnly = `{"loadSession":true}`

	withOptions = `{"sessionId":"s","configOptions":[` +
		`{"id":"llm","category":"model","type":"select","currentValue":"small","options":[{"group":"g","options":[` +
		`{"value":"small","name":"Small"},{"value":"large","name":"Large"}]}]},` +
		`{"id":"think","category":"thought_level","type":"select","currentValue":"low","options":[{"value":"low"},{"value":"high"}]},` +
		`{"id":"fast","type":"boolean","currentValue":false}],` +
		`"modes":{"currentModeId":"careful","availableModes":[{"id":"careful"},{"id":"wild"}]}}`
	withModels = `{"sessionId":"s","models":{"currentModelId":"small","availableModels":[{"modelId":"small"}]}}`
	bare       = `{"sessionId":"s"}`

	onceOrAlways = `[{"optionId":"always","kind":"allow_always"},{"optionId":"yes","kind":"allow_once"},` +
		`{"optionId":"never","kind":"reject_always"},{"optionId":"no","kind":"reject_once"}]`
)

// agent takes its capabilities and its session as arguments. The last word of a
// prompt says what it does.
var agent = testbed.Fake("agent", func(p *testbed.Peer) {
	for {
		switch m := p.Read(); m.Kind() {
		case "initialize":
			p.Reply(m, `{"protocolVersion":1,"agentInfo":{"version":"7"},"agentCapabilities":`+p.Args[0]+`}`)
		case "session/load", "session/resume":
			if m.Text("params.sessionId") != "s" {
				p.Fail(m, -32603, "no such session")
				continue
			}
			say(p, "replayed "+strings.Repeat("x", 40<<20*strings.Count(p.Args[0], "huge")))
			p.Reply(m, p.Args[1])
		case "session/new":
			p.Reply(m, p.Args[1])
		case "session/set_config_option", "session/set_mode", "session/set_model":
			switch m.Text("params.value") {
			case "unknown":
				p.Fail(m, -32602, "no such value")
			case "slow": // never answered
			default:
				p.Reply(m, `{}`)
			}
		case "session/prompt":
			words := strings.Fields(m.Text("params.prompt.0.text"))
			p.Reply(m, `{"stopReason":"`+act(p, words[len(words)-1])+`"}`)
		}
	}
})

func act(p *testbed.Peer, verb string) (stopReason string) {
	request := func(session, options string) string {
		return `{"sessionId":"` + session + `","options":` + options + `,"toolCall":{"toolCallId":"t"}}`
	}
	ask := func(session, options string) {
		update(p, `{"sessionUpdate":"tool_call","toolCallId":"t","kind":"execute","rawInput":{"command":"make","cwd":"sub"}}`)
		outcome := p.Call("session/request_permission", request(session, options))
		say(p, outcome.Text("result.outcome.outcome")+" "+outcome.Text("result.outcome.optionId"))
	}
	switch verb {
	case "ask":
		ask("s", onceOrAlways)
	case "child":
		ask("child", onceOrAlways)
	case "sulk":
		ask("s", onceOrAlways)
		return "cancelled"
	case "always":
		ask("s", `[{"optionId":"always","kind":"allow_always"}]`)
	case "question":
		ask("s", `[{"optionId":"red","kind":"allow_once"},{"optionId":"blue","kind":"allow_once"},{"optionId":"skip","kind":"reject_once"}]`)
	case "withdraw":
		p.Send(`{"jsonrpc":"2.0","id":"w","method":"session/request_permission","params":` + request("s", onceOrAlways) + `}`)
		p.Notify("$/cancel_request", `{"requestId":"w"}`)
		say(p, p.Read().Text("result.outcome.outcome"))
	case "hub":
		outcome := p.Call("session/request_permission",
			`{"sessionId":"s","options":`+onceOrAlways+`,"toolCall":{"toolCallId":"h","title":"mcp__reins__ask_user"}}`)
		say(p, outcome.Text("result.outcome.optionId"))
	case "form", "url":
		reply := p.Call("elicitation/create", `{"sessionId":"s","mode":"`+verb+`","message":"How many?",`+
			`"requestedSchema":{"type":"object","properties":{"count":{"type":"integer"}}}}`)
		say(p, reply.Text("result.action")+" "+string(reply.Get("result.content.count")))
	case "file":
		say(p, p.Call("fs/write_text_file", `{"sessionId":"s","path":"a","content":""}`).Text("error.code"))
	case "offer":
		update(p, `{"sessionUpdate":"available_commands_update","availableCommands":[`+
			`{"name":"web","description":"Search","input":{"hint":"query"}},{"name":"test","description":null,"input":null}]}`)
	case "wild":
		update(p, `{"sessionUpdate":"current_mode_update","currentModeId":"wild"}`)
	case "trickle":
		p.Send("Welcome to the agent!")
		p.Trickle(notification(chunk("a\u2028b\u2029c")))
	case "wait":
		say(p, "waiting")
		p.Expect("session/cancel")
		return "cancelled"
	default:
		say(p, verb)
	}
	return "end_turn"
}

func chunk(text string) string {
	return `{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + text + `"}}`
}

func notification(update string) string {
	return `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":` + update + `}}`
}

func update(p *testbed.Peer, update string) { p.Send(notification(update)) }
func say(p *testbed.Peer, text string)      { update(p, chunk(text)) }

// A client stands in for the core.
type client struct {
	driver.Host
	driver.Sink
	conn driver.Conn
	// decide is the gate, and hear gets each piece of text.
	decide func(context.Context, driver.Action) bool
	hear   func()

	mu       sync.Mutex
	text     string
	notices  []string
	leaks    []driver.Leak
	commands []driver.SlashCommand
}

func newClient(bed *testbed.Bed, configure func(*driver.Config), command ...string) *client {
	c := &client{hear: func() {}}
	cfg := bed.Config(command...)
	cfg.Host = c
	if configure != nil {
		configure(&cfg)
	}
	c.conn = acp.New().New(cfg)
	c.conn.(driver.HubClient).UseHub(driver.Hub{Name: "reins", URL: "http://127.0.0.1/mcp", Token: "secret", Tools: []string{"ask_user"}})
	return c
}

func connect(t *testing.T, bed *testbed.Bed, nativeID, capabilities, session string, configure func(*driver.Config)) *client {
	t.Helper()
	c := newClient(bed, configure, slices.Concat(agent, []string{capabilities, session})...)
	if err := c.conn.Open(t.Context(), nativeID); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *client) prompt(ctx context.Context, turn driver.Turn) (string, error) {
	turn.Sink = c
	err := c.conn.Prompt(ctx, &turn)
	c.mu.Lock()
	defer c.mu.Unlock()
	text := c.text
	c.text = ""
	return text, err
}

func (c *client) want(t *testing.T, turn driver.Turn, want string) {
	t.Helper()
	if got, err := c.prompt(t.Context(), turn); got != want || err != nil {
		t.Errorf("%s: got %.80q, %v; want %q", turn.Text, got, err, want)
	}
}

func (c *client) Emit(d event.Data) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch d := d.(type) {
	case event.MessageDelta:
		c.text += d.Text
		c.hear()
	case event.Notice:
		c.notices = append(c.notices, d.Text)
	}
}

func (c *client) Authorize(ctx context.Context, a driver.Action) driver.Verdict {
	return driver.Verdict{Allow: c.decide(ctx, a)}
}

func (*client) Ask(context.Context, event.RequestOpened) event.RequestResolved {
	return event.RequestResolved{Decision: event.Accept, Answers: [][]string{{"3"}}}
}

func (*client) Confine(...string) bool            { return false }
func (c *client) Disclose(l driver.Leak) error    { c.leaks = append(c.leaks, l); return nil }
func (c *client) Notify(n event.Notice)           { c.Emit(n) }
func (c *client) Offer(all []driver.SlashCommand) { c.commands = all }
func (*client) Identify(string)                   {}
func (*client) Native([]byte)                     {}
func (*client) Model(string)                      {}

func wantCode(t *testing.T, err error, code event.Code, inFix string) {
	t.Helper()
	if cause, ok := errors.AsType[*driver.Error](err); !ok || cause.Code != code || !strings.Contains(cause.Fix, inFix) {
		t.Errorf("got %v (%+v), want code %s and a fix with %q", err, cause, code, inFix)
	}
}

func TestUnknownAgentDisclosesEveryKind(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "", `{}`, bare, nil)
	want := []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other}
	if len(c.leaks) != 1 || !slices.Equal(c.leaks[0].Kinds, want) {
		t.Errorf("leaks = %v, want one of %v", c.leaks, want)
	}
}

func TestAgentGetsTheHubOnlyIfItTakesHTTP(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ capabilities, nativeID, method, header, answer string }{
		{everything, "", "session/new", "Bearer secret", "yes"},
		{everything, "s", "session/resume", "Bearer secret", "yes"},
		{loadOnly, "", "session/new", "", "no"},
	} {
		bed := testbed.New(t)
		c := connect(t, bed, test.nativeID, test.capabilities, bare, nil)
		c.decide = func(context.Context, driver.Action) bool { return false }
		c.want(t, driver.Turn{Text: "hub"}, test.answer)
		header := bed.Received(test.method)[0].Text("params.mcpServers.0.headers.0.value")
		if terms := c.conn.(driver.HubClient).HubTerms(); header != test.header || terms.Unreachable != (header == "") {
			t.Errorf("%s: got the header %q and %+v", test.method, header, terms)
		}
	}
}

func TestCommandsAreOffered(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "", `{}`, bare, nil)
	c.want(t, driver.Turn{Text: "offer"}, "")
	if want := []driver.SlashCommand{{Name: "web", Description: "Search", Hint: "query"}, {Name: "test"}}; !slices.Equal(c.commands, want) {
		t.Errorf("commands = %v, want %v", c.commands, want)
	}
}

func TestFormIsPutToThePerson(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "", `{}`, bare, nil)
	c.want(t, driver.Turn{Text: "form"}, "accept 3")
	c.want(t, driver.Turn{Text: "url"}, "decline ")
}

func TestPermissionRequestsAreAnsweredOnce(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "", `{}`, bare, nil)
	c.decide = func(_ context.Context, a driver.Action) bool {
		return a.Kind == event.Shell && a.Command == "make" && a.Dir == "sub" // known only from the earlier update
	}
	c.want(t, driver.Turn{Text: "ask"}, "selected yes")
	c.want(t, driver.Turn{Text: "child"}, "selected yes")
	c.want(t, driver.Turn{Text: "always"}, "cancelled ")
	c.want(t, driver.Turn{Text: "question"}, "selected skip")
	if len(c.notices) != 2 {
		t.Errorf("notices = %q, want one for each request that could not be allowed once", c.notices)
	}

	c.decide = func(context.Context, driver.Action) bool { return false }
	c.want(t, driver.Turn{Text: "ask"}, "selected no")
	c.want(t, driver.Turn{Text: "sulk"}, "selected no")
	c.want(t, driver.Turn{Text: "file"}, "-32601")
}

func TestOpenQuestionEndsWhenWithdrawnOrInterrupted(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	c := connect(t, bed, "", `{}`, bare, nil)
	c.decide = func(ctx context.Context, _ driver.Action) bool { <-ctx.Done(); return true }
	c.want(t, driver.Turn{Text: "withdraw"}, "cancelled")

	ctx, cancel := context.WithCancel(t.Context())
	c.decide = func(ctx context.Context, _ driver.Action) bool { cancel(); <-ctx.Done(); return true }
	if got, err := c.prompt(ctx, driver.Turn{Text: "ask"}); got != "cancelled " || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v; want the request and the turn cancelled", got, err)
	}
	if all := bed.Received(); all[len(all)-2].Kind() != "session/cancel" {
		t.Errorf("got %s before the answer, want session/cancel", all[len(all)-2])
	}
	c.want(t, driver.Turn{Text: "again"}, "again")
}

func TestCancelDuringSetupSendsNoPrompt(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	c := connect(t, bed, "", `{}`, withOptions, nil)
	ctx, cancel := context.WithCancel(t.Context())
	outcome := make(chan error)
	go func() {
		_, err := c.prompt(ctx, driver.Turn{Text: "dropped", Model: "slow"})
		outcome <- err
	}()
	testbed.Await(t, "the model to be set", func() bool { return len(bed.Received("session/set_config_option")) > 0 })
	cancel()
	if err := <-outcome; !errors.Is(err, context.Canceled) || !errors.Is(err, driver.ErrNotKept) {
		t.Errorf("got %v, want a cancelled turn that was not kept", err)
	}
	c.want(t, driver.Turn{Text: "next"}, "next")
	if prompts := bed.Received("session/prompt"); len(prompts) != 1 {
		t.Errorf("prompts = %s, want only the next", prompts)
	}
	// The agent may have made the change that it never confirmed.
	if sets := bed.Received("session/set_config_option"); sets[len(sets)-1].Text("params.value") != "small" {
		t.Errorf("the model was not set back: %s", sets)
	}
}

func TestSettingsAreReappliedBeforeEachPrompt(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	c := connect(t, bed, "", `{}`, withOptions, func(cfg *driver.Config) { cfg.Harness.Options = map[string]any{"fast": true} })
	models, err := c.conn.(driver.ModelLister).Models(t.Context())
	wantModels := []driver.Model{{ID: "small", Name: "Small", Default: true, Efforts: []string{"low", "high"}}, {ID: "large", Name: "Large"}}
	if diff := cmp.Diff(wantModels, models); err != nil || diff != "" {
		t.Errorf("models: %v (-want +got):\n%s", err, diff)
	}

	c.want(t, driver.Turn{Text: "wild", Model: "large", Effort: "high"}, "")
	c.want(t, driver.Turn{Text: "b", Model: "large"}, "b")
	c.want(t, driver.Turn{Text: "c"}, "c")
	var got []string
	for _, m := range bed.Received()[2:] {
		got = append(got, m.Text("params.configId")+m.Text("params.value")+m.Text("params.modeId")+m.Text("params.prompt.0.text"))
	}
	want := []string{"llmlarge", "thinkhigh", "fasttrue", "wild", "thinklow", "careful", "b", "llmsmall", "c"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("messages (-want +got):\n%s", diff)
	}

	_, err = c.prompt(t.Context(), driver.Turn{Text: "d", Model: "unknown"})
	wantCode(t, err, event.CodeUnsupported, "small, large")
}

func TestSettingThatIsNotOfferedFailsTheTurn(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	c := connect(t, bed, "", `{}`, withModels, nil)
	c.want(t, driver.Turn{Text: "a", Model: "unlisted"}, "a")
	if sets := bed.Received("session/set_model"); len(sets) != 1 || sets[0].Text("params.modelId") != "unlisted" {
		t.Errorf("got %s, want the model set in the older way", sets)
	}
	_, err := c.prompt(t.Context(), driver.Turn{Text: "b", Effort: "high"})
	wantCode(t, err, event.CodeUnsupported, "Leave it unset")
}

func TestReplayOfAnySizeReachesNoSink(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "s", `{"loadSession":true,"huge":true}`, `null`, nil)
	c.want(t, driver.Turn{Text: "fresh"}, "fresh")
}

func TestSessionThatCannotBeResumedIsGone(t *testing.T) {
	t.Parallel()
	for _, capabilities := range []string{everything, loadOnly, `{}`} {
		c := newClient(testbed.New(t), nil, slices.Concat(agent, []string{capabilities, bare})...)
		if err := c.conn.Open(t.Context(), "lost"); !errors.Is(err, driver.ErrSessionGone) {
			t.Errorf("%s: got %v, want ErrSessionGone", capabilities, err)
		}
	}
}

func TestBannersAndLineSeparatorsLeaveTextIntact(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.New(t), "", `{}`, bare, nil)
	c.want(t, driver.Turn{Text: "trickle"}, "a\u2028b\u2029c")
}

func TestPromptTravelsAsDataAndNeverInArguments(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t)
	c := connect(t, bed, "", `{}`, bare, nil)
	long := strings.Repeat("\"quoted\" %PATH% \u2028 line\n", 10_000) + "end"
	c.want(t, driver.Turn{Context: "before", Text: long}, "end")
	c.want(t, driver.Turn{Text: " /usr/bin fails"}, "fails")
	c.want(t, driver.Turn{Text: "/review now", Command: true}, "now")
	for i, want := range []string{"before\n\n" + long, "\u2060 /usr/bin fails", "/review now"} {
		if got := bed.Received("session/prompt")[i].Text("params.prompt.0.text"); got != want {
			t.Errorf("prompt %d = %.60q, want %.60q", i, got, want)
		}
	}
	if got, want := bed.Transcripts()[0].Args, []string{`{}`, bare}; !slices.Equal(got, want) {
		t.Errorf("arguments = %q, want %q", got, want)
	}
}

var loggedOut = testbed.Fake("logged-out", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), fmt.Sprintf(`{"protocolVersion":%s,"authMethods":[{"name":"Run agent login"}]}`, p.Args[0]))
	p.Fail(p.Read(), -32000, "Authentication required")
})

func TestProbeSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		command []string
		want    driver.Status
	}{
		"ready": {slices.Concat(agent, []string{`{}`, bare}), driver.Status{State: driver.Ready, Version: "7"}},
		"logged out": {slices.Concat(loggedOut, []string{"1"}), driver.Status{
			State:   driver.NeedsLogin,
			Problem: "refused session/new: Authentication required",
			Fix:     "Log in with the agent's own command. It offers: Run agent login.",
		}},
		"too new": {slices.Concat(loggedOut, []string{"2"}), driver.Status{
			State:   driver.Broken,
			Problem: "speaks version 2 of ACP, and Reins version 1",
			Fix:     "Use a release of the agent that speaks version 1.",
		}},
	} {
		if diff := cmp.Diff(test.want, acp.New().Probe(t.Context(), testbed.New(t).Harness(test.command...))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLostLoginIsNotALostSession(t *testing.T) {
	t.Parallel()
	err := newClient(testbed.New(t), nil, slices.Concat(loggedOut, []string{`1,"agentCapabilities":` + loadOnly})...).conn.Open(t.Context(), "s")
	wantCode(t, err, event.CodeNeedsLogin, "Run agent login")
	if errors.Is(err, driver.ErrSessionGone) {
		t.Errorf("got %v, which would throw the session away", err)
	}
}
