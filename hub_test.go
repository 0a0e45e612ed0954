package reins_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/tool"
)

type ticket struct {
	ID   int64    `json:"id"`
	Tags []string `json:"tags,omitzero"`
}

// tickets returns a tool that reads and one that writes, which counts its calls.
func tickets(closed *atomic.Int32) []tool.Tool {
	show := tool.New("ticket_show", "Show a support ticket.", func(_ context.Context, _ tool.Call, in ticket) (ticket, error) {
		return in, nil
	})
	show.ReadOnly = true
	return []tool.Tool{show, tool.New("ticket_close", "Close a support ticket.", func(_ context.Context, c tool.Call, _ ticket) (string, error) {
		closed.Add(1)
		return "closed in " + c.Session + " " + c.Run, nil
	})}
}

func readOnlyTool(name string, handler func(context.Context) (tool.Result, error)) tool.Tool {
	t := tool.New(name, "For a test.", func(ctx context.Context, _ tool.Call, _ struct{}) (tool.Result, error) { return handler(ctx) })
	t.ReadOnly = true
	return t
}

func TestADispatchedCallIsDecidedAndLoggedAsTheToolItReached(t *testing.T) {
	var closed atomic.Int32
	m := newModel("a", map[string]func(*turn){
		"close": saying("mcp__reins__Ticket-Close", `{"id":7}`),
		"show":  saying("ticket_show", `{"id":7}`),
		"sneak": func(t *turn) { t.say(t.use("tool_call_readonly", `{"tool":"ticket_close","args":{"id":7}}`)) },
	})
	r, s := stageHub(t, reins.Options{Tools: tickets(&closed)}, nil, m)
	do := func(text string, settings reins.Settings) rig.Outcome {
		return r.Do(s, reins.Prompt{Text: text, Settings: settings})
	}

	unasked := do("close", reins.Settings{})
	equal(t, "grants", rig.All[event.RequestOpened](unasked)[0].Grants, []string{"other:ticket_close"})
	equal(t, "denied", unasked.Denied, 1)
	holds(t, do("close", reins.Settings{Permission: reins.ReadOnly, Allow: []string{"other"}}).Text, "read-only")
	holds(t, do("close", reins.Settings{Permission: reins.Auto, Deny: []string{"other:ticket_*"}}).Text, "denies this")
	sneak := do("sneak", reins.Settings{Permission: reins.Auto})
	holds(t, rig.All[event.ToolFailed](sneak)[0].Output, "ticket_close is not known to be read-only")
	equal(t, "calls so far", closed.Load(), 0)
	equal(t, "a read-only tool", do("show", reins.Settings{Permission: reins.ReadOnly}).Text, `{"id":7}`)

	allowed := do("close", reins.Settings{Allow: []string{"other:ticket_close"}})
	equal(t, "answer", allowed.Text, "closed in "+s.ID()+" "+allowed.Events[0].Run)
	started := rig.All[event.ToolStarted](allowed)
	equal(t, "calls", started, []event.ToolStarted{{ID: started[0].ID, Kind: event.Other, Name: "ticket_close", Input: []byte(`{"id":7}`)}})
	equal(t, "output", rig.All[event.ToolCompleted](allowed)[0].Output, allowed.Text)
}

func TestTheDispatchersForgive(t *testing.T) {
	const big = `{"id":9007199254740993}`
	cases := map[string]string{
		`{"tool":"ticket_show","args":` + big + `}`:                         big,
		`{"name":"ticket_show","arguments":` + big + `}`:                    big,
		`{"tool":"ticket_show","args":"{\"id\":9007199254740993}"}`:         big,
		`{"tool":"mcp_reins_ticket_show","id":9007199254740993}`:            big,
		`{"tool":"functions.ticket.show","args":{"id":1,"tags":["a","b"]}}`: `{"id":1,"tags":["a","b"]}`,
		`{"tool":"ticket_show","args":{"id":9007199254740993,"tags":null}}`: big,
		`{"tool":"ticket_show","args":{"id":"x"}}`:                          `The schema of ticket_show: {"type":"object"`,
		`{"tool":"ticket_show","args":"{broken"}`:                           "they are not a JSON object",
		`{"tool":"tiket_show"}`:                                             "the nearest are ticket_show",
		`{"tool":"bulk_ticket_show","args":{"id":1}}`:                       `there is no tool "bulk_ticket_show"`,
		`{"args":{}}`: "no tool is named",
		`{"tool":"tool_call","args":{"tool":"ticket_close","args":{"id":1}}}`: `there is no tool "tool_call"`,
	}
	m := newModel("a", map[string]func(*turn){"go": func(turn *turn) {
		for args, want := range cases {
			holds(t, turn.use("tool_call_readonly", args), want)
		}
		holds(t, turn.use("tool_find", `{"query":"closing tickets","limit":1}`), "## ticket_close\nClose a support ticket.\nSchema: {")
	}})
	r, s := stageHub(t, reins.Options{Tools: tickets(new(atomic.Int32))}, nil, m)
	equal(t, "calls logged", len(rig.All[event.ToolStarted](r.Ask(s, "go"))), len(cases)+1)
}

func TestAToolsFailureIsOnlyItsCalls(t *testing.T) {
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) { t.say(t.call("test_fail", `{}`) + "\n" + t.call("test_panic", `{}`)) }})
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{
		readOnlyTool("test_fail", func(context.Context) (tool.Result, error) { return tool.Result{}, errors.New("no luck") }),
		readOnlyTool("test_panic", func(context.Context) (tool.Result, error) { panic("a bug") }),
	}}, nil, m)
	equal(t, "answer", r.Ask(s, "go").Text, "error: no luck\nerror: test_panic panicked: a bug")
}

func TestOpenRefusesToolsThatCannotBeOffered(t *testing.T) {
	good := readOnlyTool("test_it", nil)
	for want, tools := range map[string][]tool.Tool{
		"area_verb":                           {readOnlyTool("Test", nil)},
		`"test_it": another tool has the`:     {good, good},
		`"agent_start": another tool has the`: {readOnlyTool("agent_start", nil)},
	} {
		_, err := reins.Open(t.Context(), reins.Options{Home: t.TempDir(), Tools: tools})
		is(t, err, reins.ErrInvalid)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestSafetyATokenReachesOnlyItsOwnLiveSession(t *testing.T) {
	var closed atomic.Int32
	var idle *mcp.ClientSession
	m := newModel("a", map[string]func(*turn){"borrow": func(t *turn) {
		t.conn = &hubConn{client: idle}
		t.say(t.call("ticket_close", `{"id":1}`))
	}})
	r, first := stageHub(t, reins.Options{Tools: tickets(&closed)}, nil, m)
	r.Ask(first, "hello")
	hub := m.lastHub()
	holds(t, hub.URL, "http://127.0.0.1:")
	idle = must(dial(r.Ctx, hub.URL, hub.Token, nil))
	var listed []string
	for _, listing := range must(idle.ListTools(r.Ctx, nil)).Tools {
		listed = append(listed, listing.Name)
	}
	equal(t, "tools", listed, hub.Tools)

	second := r.Begin(reins.Settings{Permission: reins.Auto})
	equal(t, "with the idle session's token", r.Ask(second, "borrow").Text, "error: the turn has ended")
	equal(t, "calls", closed.Load(), 0)
	idle.Close()

	status := func(token, path, origin string) int {
		request := must(http.NewRequestWithContext(r.Ctx, http.MethodPost, strings.TrimSuffix(hub.URL, "/mcp")+path, strings.NewReader("{}")))
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		response, err := bearer(token).RoundTrip(request)
		must(0, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	equal(t, "a wrong token", status("wrong", "/mcp", ""), http.StatusUnauthorized)
	equal(t, "another path", status(hub.Token, "/v1/sessions", ""), http.StatusNotFound)
	equal(t, "a web page", status(hub.Token, "/mcp", "https://example.com"), http.StatusForbidden)
	must(0, first.Delete(r.Ctx))
	testbed.Await(t, "the refusal of a closed session's token", func() bool { return status(hub.Token, "/mcp", "") == http.StatusUnauthorized })
}

// aloof takes the hub, and never connects to it.
type aloof struct{ *conn }

func (aloof) UseHub(driver.Hub)         {}
func (aloof) HubTerms() driver.HubTerms { return driver.HubTerms{} }

func TestAHarnessThatNeverConnectsCostsANotice(t *testing.T) {
	p := &puppet{extend: func(c *conn) driver.Conn { return aloof{c} }}
	r, s := stage(t, reins.Options{}, p)
	holds(t, r.Ask(s, "one").Notices("hub"), "did not connect")
	holds(t, p.lastTurn().Context, "<reins-tools>")
	equal(t, "a second notice or index", r.Ask(s, "two").Notices("hub")+p.lastTurn().Context, "")
}

func TestReadOnlyCallsRunAtOnce(t *testing.T) {
	var arrived, calls sync.WaitGroup
	arrived.Add(3)
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		for range 3 {
			calls.Go(func() { t.use("tool_call_readonly", `{"tool":"test_meet"}`) })
		}
		calls.Wait()
	}})
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{readOnlyTool("test_meet", func(context.Context) (tool.Result, error) {
		arrived.Done()
		arrived.Wait()
		return tool.Result{}, nil
	})}}, nil, m)
	equal(t, "calls", len(rig.All[event.ToolCompleted](r.Ask(s, "go"))), 3)
}

func TestALongCallSendsProgress(t *testing.T) {
	beat, once := make(chan struct{}), sync.Once{}
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		client := must(dial(t.ctx, t.conn.hub.URL, t.conn.hub.Token, &mcp.ClientOptions{
			ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { once.Do(func() { close(beat) }) },
		}))
		defer client.Close()
		params := &mcp.CallToolParams{Name: "tool_call", Arguments: map[string]any{"tool": "test_slow"}}
		params.SetProgressToken("p")
		t.say(must(client.CallTool(t.ctx, params)).Content[0].(*mcp.TextContent).Text)
	}})
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{readOnlyTool("test_slow", func(context.Context) (tool.Result, error) {
		<-beat
		return tool.Result{Text: "after progress"}, nil
	})}}, nil, m)
	equal(t, "answer", r.Ask(s, "go").Text, "after progress")
}

func TestACallThatOutlastsTheHarnessGetsAHandle(t *testing.T) {
	const question = `{"questions":[{"question":"Which?"}]}`
	parked := make(chan struct{})
	m := newModel("a", map[string]func(*turn){
		"wait on": func(t *turn) {
			_, again, _ := strings.Cut(t.use("ask_user", question), " with ")
			again = strings.TrimSuffix(again, ".")
			text := t.use("tool_call_readonly", again)
			for parked <- struct{}{}; strings.Contains(text, "still going"); {
				text = t.use("tool_call_readonly", again)
			}
			t.say(text)
		},
		"walk off": func(t *turn) {
			t.use("ask_user", question)
			parked <- struct{}{}
		},
	})
	m.terms.Patience = 20 * time.Millisecond
	r, s := stageHub(t, reins.Options{Ask: func(context.Context, event.RequestOpened) reins.Reply {
		<-parked
		return reins.Reply{Decision: event.Accept, Answers: [][]string{{"blue"}}}
	}}, nil, m)

	equal(t, "answer", r.Ask(s, "wait on").Text, "Question: Which?\nAnswer: blue")
	equal(t, "turns", len(m.sent()), 1)
	r.Ask(s, "walk off")
	holds(t, m.lastTurn().Context, "Answer: blue")
}

func TestWithdrawingACallClosesItsRequest(t *testing.T) {
	asked, withdrawn := make(chan struct{}), make(chan struct{})
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		ctx, cancel := context.WithCancel(t.ctx)
		go func() { <-asked; cancel() }()
		(&turn{t.Turn, ctx, t.conn}).use("ask_user", `{"questions":[{"question":"Which?"}]}`)
		<-withdrawn
	}})
	r, s := stageHub(t, reins.Options{Ask: func(ctx context.Context, _ event.RequestOpened) reins.Reply {
		close(asked)
		<-ctx.Done()
		close(withdrawn)
		return reins.Reply{}
	}}, nil, m)
	equal(t, "decision", rig.All[event.RequestResolved](r.Ask(s, "go"))[0].Decision, event.Expired)
}

func TestACallWhoseConnectionDropsIsWithdrawn(t *testing.T) {
	started, withdrawn := make(chan struct{}), make(chan struct{})
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		ctx, drop := context.WithCancel(t.ctx)
		go func() { <-started; drop() }()
		session := ""
		for _, message := range []string{
			`"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`,
			`"method":"notifications/initialized"`,
			`"id":2,"method":"tools/call","params":{"name":"tool_call","arguments":{"tool":"test_wait"}}`,
		} {
			request := must(http.NewRequestWithContext(ctx, http.MethodPost, t.conn.hub.URL, strings.NewReader(`{"jsonrpc":"2.0",`+message+`}`)))
			request.Header = http.Header{
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session},
			}
			if response, err := bearer(t.conn.hub.Token).RoundTrip(request); err == nil {
				session = cmp.Or(session, response.Header.Get("Mcp-Session-Id"))
				_, _ = io.Copy(io.Discard, response.Body)
				response.Body.Close()
			}
		}
		<-withdrawn
	}})
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{readOnlyTool("test_wait", func(ctx context.Context) (tool.Result, error) {
		close(started)
		<-ctx.Done()
		close(withdrawn)
		return tool.Result{}, ctx.Err()
	})}}, nil, m)
	equal(t, "output", rig.All[event.ToolFailed](r.Ask(s, "go"))[0].Output, "context canceled")
}

func TestThePrefixIsFrozenAndChangesAreAnnouncedOnce(t *testing.T) {
	install := func(b *testbed.Bed, name string) {
		b.WriteFile(".reins/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: About "+name+"\n---\nSteps of "+name)
	}
	m := newModel("a", map[string]func(*turn){"load": func(t *turn) {
		t.say(t.use("skill_find", `{"query":"deploy"}`) + t.use("skill_load", `{"name":"deploy"}`) + t.use("skill_load", `{"name":"deploys"}`))
	}})
	r, s := stageHub(t, reins.Options{}, func(b *testbed.Bed) {
		install(b, "review")
		b.WriteFile(".reins/skills/broken/SKILL.md", "---\nname: [")
	}, m)

	holds(t, r.Ask(s, "one").Notices("skill"), "broken")
	equal(t, "the first context", m.lastTurn().Context, "")
	install(r.Bed, "deploy")
	holds(t, r.Ask(s, "load").Text, "- deploy: About deploy", "Steps of deploy", "the nearest are deploy")
	equal(t, "the news", m.lastTurn().Context, "<reins-note>Since the index: new skill deploy (About deploy)</reins-note>")
	s = r.Restart(s)
	r.Ask(s, "three")
	equal(t, "a later context", m.lastTurn().Context, "")

	equal(t, "standing instructions", m.standing, []string{m.standing[0], m.standing[0]})
	holds(t, m.standing[0], "- review: About review", "agent_start")
	lacks(t, m.standing[0], "deploy", "file_read")
}

func TestAThousandToolsTakeLittleRoom(t *testing.T) {
	var tools []tool.Tool
	for i := range 1000 {
		tools = append(tools, readOnlyTool(fmt.Sprintf("area%d_do_something_%d", i%40, i), nil))
	}
	m := newModel("a", nil)
	r, s := stageHub(t, reins.Options{Tools: tools}, nil, m)
	r.Ask(s, "hello")
	if holds(t, m.standing[0], "area39_do_something_39, area39_do_something_79 and 23 more"); len(m.standing[0]) > 4000 {
		t.Errorf("the instructions take %d bytes:\n%s", len(m.standing[0]), m.standing[0])
	}
}

func TestAMountedServerIsSharedAndADeadOneCostsANotice(t *testing.T) {
	plays := map[string]func(*turn){"mark": saying("own_"+testbed.MCPTool, `{}`)}
	a, b := newModel("a", plays), newModel("b", plays)
	r, s := stageHub(t, reins.Options{}, func(bed *testbed.Bed) {
		configured(fmt.Sprintf("allow = ['other']\n[mcp.dead]\ncommand = ['no-such-server']\n[mcp.own]\ncommand = ['%s']\n",
			strings.Join(testbed.MCPServer(bed.Path("marker")), "', '")))(bed)
	}, a, b)

	first := r.Ask(s, "mark")
	equal(t, "answer", first.Text, "marked")
	holds(t, first.Notices("mcp"), `"dead" is not available`)
	before := r.Bed.Processes()
	second := r.Do(s, on("b", "mark"))
	equal(t, "answer", second.Text, "marked")
	equal(t, "notices", second.Notices("mcp"), "")
	equal(t, "processes", r.Bed.Processes(), before)
}

func TestASessionMountsServersOfItsOwn(t *testing.T) {
	m := newModel("a", map[string]func(*turn){"mark": saying("own_"+testbed.MCPTool, `{}`)})
	r, other := stageHub(t, reins.Options{}, configured("allow = ['other']"), m)
	server := func(marker string) map[string]reins.MCPServer {
		return map[string]reins.MCPServer{"own": {Command: testbed.MCPServer(r.Bed.Path(marker)), Env: map[string]string{"KEY": "hush-hush"}}}
	}
	s := must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Dir, MCP: server("first")}))
	equal(t, "answer", r.Ask(s, "mark").Text, "marked")
	equal(t, "first", r.Bed.Exists("first"), true)
	if r.Ask(other, "mark").Text == "marked" {
		t.Error("another session reached the server")
	}

	equal(t, "error", s.Mount(r.Ctx, server("second")), nil)
	r.Ask(s, "mark")
	equal(t, "second", r.Bed.Exists("second"), true)
	info := must(s.Info(r.Ctx))
	equal(t, "names", info.MCP, []string{"own"})
	equal(t, "a secret is shown", strings.Contains(fmt.Sprint(info), "hush"), false)

	err := s.Mount(r.Ctx, map[string]reins.MCPServer{"both": {Command: []string{"x"}, URL: "http://127.0.0.1/mcp"}})
	equal(t, "invalid", errors.Is(err, reins.ErrInvalid), true)
	holds(t, err.Error(), "either a command")
}

type serverKeeper struct {
	*puppet
	servers []driver.MCPServer
}

func (k serverKeeper) MCPServers(driver.Harness) ([]driver.MCPServer, error) { return k.servers, nil }

func TestAHarnessKeepsTheServersThatAreNotMounted(t *testing.T) {
	m := newModel("a", nil)
	db := func(name, host string) driver.MCPServer {
		return driver.MCPServer{Name: name, Command: []string{"no-such-db"}, Env: map[string]string{"HOST": host}}
	}
	own := serverKeeper{m.puppet, []driver.MCPServer{db("copy", "staging"), db("other", "live"), db("db", "test")}}
	r, s := stageHub(t, reins.Options{Drivers: []driver.Driver{own}}, configured("[mcp.db]\ncommand = ['no-such-db']\nenv.HOST = 'staging'"))
	holds(t, r.Ask(s, "hello").Notices("mcp"), "own MCP server", `"db" is off`)
	equal(t, "switched off", m.lastHub().Replaces, []string{"copy", "db"})
}

func TestHistoryReachesWhatAHandoverLeftOut(t *testing.T) {
	a, b := newModel("a", nil), newModel("b", map[string]func(*turn){"recall": func(t *turn) {
		t.say(t.call("history_search", `{"query":"KÖDE word"}`) + t.call("history_read", `{"turn":2,"offset":40000}`) + t.call("history_read", `{"turn":9}`))
	}})
	r, s := stageHub(t, reins.Options{}, nil, a, b)
	filler := strings.Repeat("é", 20_000)
	for _, text := range []string{"first", filler + " the köde word is heron", filler, filler} {
		r.Ask(s, text)
	}
	o := r.Do(s, on("b", "recall"))
	lacks(t, b.lastTurn().Context, "heron")
	holds(t, b.lastTurn().Context, "history_search")
	equal(t, "hits and pages with the word", strings.Count(o.Text, "heron"), 2)
	holds(t, o.Text, "Turn 2, offset", "It goes on at offset 5", "there are 4 earlier turns")
}

func TestSafetyFileToolsAreOnlyForAHarnessWithoutAReader(t *testing.T) {
	plays := map[string]func(*turn){
		"read":    saying("file_read", `{"path":"src/a.txt","line":2}`),
		"search":  saying("file_search", `{"pattern":"tw.","glob":"*.txt"}`),
		"outside": saying("file_read", `{"path":"link"}`),
	}
	sighted, blind := newModel("a", plays), newModel("b", plays)
	blind.terms.NoReader = true
	r, s := stageHub(t, reins.Options{}, func(b *testbed.Bed) {
		b.WriteFile("src/a.txt", "one\r\ntwo\r\n")
		must(0, b.Command("ln", "-s", b.WriteFile(b.Home+"/secret.txt", "twins"), "link").Run())
	}, sighted, blind)

	holds(t, r.Ask(s, "read").Text, `there is no tool "file_read"`)
	equal(t, "read", r.Do(s, on("b", "read")).Text, "2\ttwo\n")
	equal(t, "search", r.Ask(s, "search").Text, "src/a.txt:2: two\n")
	outside := r.Ask(s, "outside")
	equal(t, "denied", outside.Denied, 1)
	denied := r.Do(s, reins.Prompt{Text: "search", Settings: reins.Settings{Deny: []string{"read:src/**"}}})
	lacks(t, outside.Text+denied.Text, "twins", "two")
}

func TestFilesBecomeArtifacts(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\nrest"
	m := newModel("a", map[string]func(*turn){"go": func(turn *turn) {
		result := must(turn.conn.client.CallTool(turn.ctx, &mcp.CallToolParams{Name: "tool_call", Arguments: map[string]any{"tool": "chart_draw"}}))
		equal(t, "the model's picture", string(result.Content[1].(*mcp.ImageContent).Data), png)
		turn.call("artifact_add", `{"path":"report.txt"}`)
		turn.Artifact("", driver.File{Name: "own.png", Data: []byte(png)})
	}})
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{readOnlyTool("chart_draw", func(context.Context) (tool.Result, error) {
		return tool.Result{Files: []tool.File{{Name: "../chart.png", Data: []byte(png)}}}, nil
	})}}, func(b *testbed.Bed) { b.WriteFile("report.txt", "all well") }, m)

	var got []string
	for _, a := range rig.All[event.ArtifactCreated](r.Ask(s, "go")) {
		got = append(got, fmt.Sprint(a.File.Name, " ", a.File.MediaType, " ", a.Call != "", " ", string(must(s.Attachment(r.Ctx, a.File)))))
	}
	equal(t, "artifacts", got, []string{"chart.png image/png true " + png, "report.txt text/plain true all well", "own.png image/png false " + png})
}

func TestWaitingOnKeepsAFileOnce(t *testing.T) {
	parked := make(chan struct{})
	draw := tool.New("chart_draw", "Draw.", func(context.Context, tool.Call, struct{}) (tool.Result, error) {
		<-parked
		return tool.Result{Files: []tool.File{{Name: "chart.txt", Data: []byte("x")}}}, nil
	})
	draw.ReadOnly = true
	m := newModel("a", map[string]func(*turn){"go": func(t *turn) {
		text := t.call("chart_draw", `{}`)
		close(parked)
		for strings.Contains(text, "still going") {
			text = t.use("tool_call_readonly", text[strings.Index(text, "{"):len(text)-1])
		}
		t.say(text)
	}})
	m.terms.Patience = 20 * time.Millisecond
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{draw}}, nil, m)
	o := r.Ask(s, "go")
	holds(t, o.Text, "chart.txt")
	equal(t, "artifacts", len(rig.All[event.ArtifactCreated](o)), 1)
}

func TestABackgroundCallThatHangsTimesOut(t *testing.T) {
	hang := tool.New("job_hang", "Hang.", func(ctx context.Context, _ tool.Call, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	hang.ReadOnly = true
	m := newModel("a", map[string]func(*turn){"go": saying("job_hang", `{}`)})
	m.terms.Patience = time.Millisecond
	r, s := stageHub(t, reins.Options{Tools: []tool.Tool{hang}, Limits: reins.Limits{Silence: 100 * time.Millisecond}}, nil, m)
	equal(t, "code", r.Do(s, reins.Prompt{Text: "go"}).Code(), event.CodeTimeout)
}
