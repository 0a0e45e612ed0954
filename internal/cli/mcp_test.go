//go:build unix

package cli

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/testbed"
)

// An outsider is an agent that has started `reins mcp`.
type outsider struct {
	*mcp.ClientSession
	server *command
	stdin  io.Closer
}

// outsider has elicitation if it is given a person.
func (u *user) outsider(person func(*mcp.ElicitParams) *mcp.ElicitResult, flags ...string) *outsider {
	u.t.Helper()
	var opts mcp.ClientOptions
	if person != nil {
		opts.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) { return person(r.Params), nil }
	}
	server := u.reins(append([]string{"mcp"}, flags...)...)
	server.Stdout = nil
	stdin, err := server.StdinPipe()
	must(u.t, err)
	stdout, err := server.StdoutPipe()
	must(u.t, err)
	server.start()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &opts).Connect(u.t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	must(u.t, err)
	u.t.Cleanup(func() { client.Close() })
	return &outsider{client, server, stdin}
}

// call takes "TOOL JSON", and returns the result, which begins "error: " if it is one.
func (o *outsider) call(call string) string {
	t := o.server.t
	t.Helper()
	name, args, _ := strings.Cut(call, " ")
	result, err := o.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	must(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return "error: " + text
	}
	return text
}

var sessionID = regexp.MustCompile(`ses_\w+`)

func TestDelegation(t *testing.T) {
	u := newUser(t)
	u.configure("subagents.at_once = 2")
	o := u.outsider(nil)
	holds(t, o.call(`agent_start {"prompt":"echo one","name":"a","model":null}`), "Subagent a finished:\none")
	holds(t, o.call(`agent_message {"name":"a","message":"echo two"}`), "Subagent a finished:\ntwo")
	holds(t, o.call(`agent_start {"prompt":"echo {\"n\":1}","name":"a","schema":{"type":"object"}}`), "Subagent a-2 finished:\n{\"n\":1}")
	holds(t, o.call(`agent_start {"prompt":"crash 1"}`), "error: Subagent agent failed")
	holds(t, o.call(`agent_start {"prompt":"echo later","background":true}`), "is working")
	holds(t, o.call(`agent_wait {}`), "finished:\nlater")
	holds(t, o.call(`agent_wait {}`), "No such subagent")
	for call, want := range map[string]string{
		`agent_start {}`:                                    "The schema of agent_start",
		`agent_start {"prompt":" "}`:                        "the prompt is empty",
		`agent_start {"prompt":"x","harness":"lod"}`:        `did you mean "load"?`,
		`agent_start {"prompt":"x","schema":{"type":true}}`: "JSON Schema",
		`agent_message {"name":"b","message":"x"}`:          "yours are: a, a-2",
		`agent_wait {"names":["b"]}`:                        `no subagent "b"`,
		`agent_cancel {"name":"a"}`:                         "is working",
	} {
		holds(t, o.call(call), "error: ", want)
	}
}

func TestDelegatedRunsWaitAreLimitedAndEndWithTheClient(t *testing.T) {
	u := newUser(t)
	u.configure("subagents.at_once = 2")
	o := u.outsider(nil, "--on-request", "wait")
	waiting := o.call(handTo("a", "load", "permit edit"))
	holds(t, waiting, "waits for the user", "reins answer ses_")
	holds(t, o.call(`agent_message {"name":"a","message":"echo next","background":true}`), "working")
	u.do("answer", sessionID.FindString(waiting), "once")
	holds(t, o.call(`agent_wait {"names":["a"]}`), "permission: allow_once", "finished:\nnext")

	o.call(handTo("b", "load", "permit edit"))
	left := sessionID.FindString(o.call(handTo("c", "load", "permit edit")))
	other := u.outsider(nil, "--patience", "1ns")
	holds(t, other.call(handTo("d", "load", "echo x")), "error: at most 2")
	holds(t, o.call(`agent_cancel {"name":"b"}`), "cancelled")
	holds(t, other.call(handTo("d", "load", "echo x")), "still working")

	must(t, o.stdin.Close())
	o.server.exits(0)
	holds(t, u.do("events", left), `"type":"run.cancelled"`)
}

func TestSafetyTheCallerCannotRaiseItsRights(t *testing.T) {
	u := newUser(t)
	o := u.outsider(nil, "--harness", "asker", "--allow", "shell:make *", "--deny", "shell:make clean", "--best-effort")
	holds(t, o.call(`agent_start {"prompt":"make test"}`), "it was granted")
	holds(t, o.call(`agent_start {"prompt":"make clean"}`), "it was refused")
	holds(t, o.call(`agent_start {"prompt":"touch x"}`), "it was refused", `shell "touch x": there was nobody to ask`, "--allow")
	holds(t, o.call(`agent_start {"prompt":"touch x","permission":"auto"}`), "error: the arguments do not fit")

	o = u.outsider(nil, "--harness", "asker", "--permission", "auto", "--best-effort")
	holds(t, o.call(`agent_start {"prompt":"touch x"}`), "it was granted")
	holds(t, o.call(`agent_start {"prompt":"touch x","name":"r","readonly":true}`), "it was refused")
	holds(t, o.call(`agent_message {"name":"r","message":"touch x"}`), "it was refused")
}

func TestRequestsReachTheClientsPerson(t *testing.T) {
	u := newUser(t)
	var seen screen
	replies := make(chan *mcp.ElicitResult, 1)
	person := func(p *mcp.ElicitParams) *mcp.ElicitResult {
		fmt.Fprintln(&seen, p.Message)
		return <-replies
	}
	o := u.outsider(person)
	for _, c := range []struct{ harness, prompt, action, content, want string }{
		{"asker", "make \x1b[2Jtest", "accept", `{"decision":"once"}`, "it was granted"},
		{"asker", "make", "accept", `{"decision":"deny","reason":"too slow"}`, `shell "make": too slow`},
		{"asker", "make", "accept", `null`, "it was refused"},
		{"asker", "make", "decline", `null`, "it was refused"},
		{"asker", "make", "cancel", `null`, "gave no answer"},
		{"caller", proposal, "accept", `{"decision":"accept"}`, "The plan is accepted."},
		{"caller", survey3, "accept", `{"q1":"blue","q2_1":true,"q2_2":false,"q2_text":"XL","q3_text":"Bo"}`,
			"Answer: blue\nQuestion: Sizes?\nAnswer: S\nAnswer: XL\nQuestion: Name?\nAnswer: Bo"},
	} {
		reply := &mcp.ElicitResult{Action: c.action}
		must(t, json.Unmarshal([]byte(c.content), &reply.Content))
		replies <- reply
		holds(t, o.call(handTo("a", c.harness, c.prompt)), c.want)
	}
	holds(t, seen.String(), "Reins subagent a asks", `make \x1b[2Jtest`, "2. Leap", "Colour?")
	holds(t, u.outsider(person, "--on-request", "deny").call(handTo("a", "asker", "make")), "nobody to ask")
}

func TestWithdrawingACallCancelsItsRun(t *testing.T) {
	u := newUser(t)
	ctx, withdraw := context.WithCancel(t.Context())
	defer withdraw()
	o := u.outsider(func(*mcp.ElicitParams) *mcp.ElicitResult {
		withdraw()
		<-t.Context().Done()
		return &mcp.ElicitResult{Action: "cancel"}
	})
	_, err := o.CallTool(ctx, &mcp.CallToolParams{Name: "agent_start", Arguments: map[string]string{"prompt": "permit edit"}})
	equal(t, errors.Is(err, context.Canceled), true)
	holds(t, o.call(`agent_wait {}`), "cancelled")
}

func TestADelegatedHarnessCannotDelegateThisWayAgain(t *testing.T) {
	u := newUser(t)
	u.configure(fmt.Sprintf(`harness.probe = { driver = "acp", command = ["sh", "-c", "printenv >env; exec %s"] }`, testbed.Loadagent(t)[0]))
	holds(t, u.outsider(nil).call(handTo("a", "probe", "echo hi")), "finished")
	holds(t, u.ReadFile("env"), delegatedVariable+"=1")
	u.Setenv(delegatedVariable + "=1")
	listed, err := u.outsider(nil).ListTools(t.Context(), nil)
	must(t, err)
	equal(t, len(listed.Tools), 0)
}

func TestMCPSaysWhatItIsFor(t *testing.T) {
	u := newUser(t)
	holds(t, u.onTerminal("mcp").ends(0), "MCP server on stdio", "mcp add")
	piped := u.reins("mcp")
	piped.Stdin = strings.NewReader("hello\n")
	equal(t, piped.exits(exitFailed, "for an agent to start").stdout.String(), "")
}

func TestAModelIsNotOfferedAHarnessOnAStrangersService(t *testing.T) {
	p := newPatient(t)
	p.withFreeModels()
	holds(t, p.outsider(nil).call("harness_list {}"), "Ready: load", "opencode (needs login)")
}

//go:embed testdata/client.cjs
var typeScriptClient string

func TestTheOfficialTypeScriptClientDelegates(t *testing.T) {
	u := withInstalls(t)
	sdk := testbed.Package(t, testbed.MCPSDK)
	const calls = `[{"name":"harness_list"},{"name":"agent_start","arguments":{"harness":"claude","prompt":"write hi.txt hello"}}]`
	node := &command{Cmd: u.Command("node", u.WriteFile("client.cjs", typeScriptClient), sdk, calls, testbed.Binary(t), "mcp", "--scripted"), t: t}
	node.Stdout, node.Stderr = &node.stdout, &node.stderr
	holds(t, node.exits(0).stdout.String(),
		`["agent_cancel","agent_message","agent_start","agent_wait","harness_list"]`, "Ready: claude", "Subagent claude finished")
	equal(t, u.ReadFile("hi.txt"), "hello\n")
	equal(t, get[[]reins.SessionInfo](u, "sessions")[0].Title, "write hi.txt hello")
}

func TestServersAreImportedAndListed(t *testing.T) {
	u := newUser(t)
	server := testbed.MCPServer(u.Path("marker"))
	args, _ := json.Marshal(server[1:])
	u.WriteFile(filepath.Join(u.Home, ".claude.json"), fmt.Sprintf(`{"mcpServers":{
		"marker":{"command":%q,"args":%s,"env":{"TOKEN":"hunter22"}},
		"gone":{"command":"no-such-program"},
		"other":{"command":"reins","args":["mcp"]}}}`, server[0], args))
	u.WriteFile(filepath.Join(u.Home, ".codex/config.toml"), "[mcp_servers")
	config := filepath.Join(u.ReinsHome, "config.toml")
	before := u.ReadFile(config)

	holds(t, u.do("mcp", "import", "claude", "--dry-run"), "marker from claude: would be added", "other from claude: skipped")
	equal(t, u.ReadFile(config), before)
	all := u.reins("mcp", "import").exits(exitFailed, "Added 2 servers")
	holds(t, all.stdout.String(), "✗ codex: ", "config.toml")
	lacks(t, all.stdout.String()+all.stderr.String(), "hunter22")
	holds(t, u.ReadFile(config), before, "hunter22")
	holds(t, u.do("mcp", "import", "claude", "-f", "json"), `"name":"marker","status":"present"`)
	_, err := os.Stat(u.Path("marker.started"))
	equal(t, os.IsNotExist(err), true)

	holds(t, u.reins("mcp", "list").exits(exitFailed).stdout.String(), "marker  ready   1", "gone    failed", "no-such-program")
}
