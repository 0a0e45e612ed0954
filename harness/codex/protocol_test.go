package codex_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestEveryMessageFitsTheSchema(t *testing.T) {
	b := newBench(t)
	sendEveryMessage(t, b)

	dir := b.Mkdir("schema")
	if out, err := b.Command("codex", "app-server", "generate-json-schema", "--experimental", "--out", dir).CombinedOutput(); err != nil {
		t.Fatalf("generate-json-schema: %v\n%s", err, out)
	}
	schemas := map[string]*jsonschema.Resolved{}
	responses := map[string]string{
		"item/commandExecution/requestApproval": "CommandExecutionRequestApprovalResponse",
		"item/fileChange/requestApproval":       "FileChangeRequestApprovalResponse",
		"mcpServer/elicitation/request":         "McpServerElicitationRequestResponse",
	}
	asked, covered := map[string]string{}, map[string]bool{}
	for _, l := range locked(b, &b.lines) {
		var message map[string]any
		must(t, l.Decode(&message))
		delete(message, "jsonrpc")
		kind, name, value := l.Kind(), "ClientRequest", any(message)
		switch {
		case !l.sent:
			if kind != "" {
				asked[l.Text("id")] = kind
			}
			continue
		case kind == "":
			kind, value = asked[l.Text("id")], message["result"]
			name = responses[kind]
		case l.Get("id") == nil:
			name = "ClientNotification"
		}
		if schemas[name] == nil {
			schemas[name] = loadSchema(t, b.ReadFile(filepath.Join(dir, name+".json")))
		}
		if err := schemas[name].Validate(value); err != nil {
			t.Errorf("%s does not fit %s: %.2000v", l, name, err)
		}
		covered[kind] = true
	}
	want := strings.Fields(`account/read config/read hooks/list initialize initialized
		item/commandExecution/requestApproval item/fileChange/requestApproval mcpServer/elicitation/request
		model/list review/start skills/list thread/backgroundTerminals/clean thread/compact/start
		thread/decrement_elicitation thread/fork thread/increment_elicitation thread/inject_items thread/resume
		thread/settings/update thread/start turn/interrupt turn/start turn/steer`)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(covered))); diff != "" {
		t.Errorf("messages checked (-want +got):\n%s", diff)
	}
	for params, fits := range map[string]bool{
		`{"threadId":"t","input":[]}`:                true,
		`{"threadId":"t","input":[],"efort":"low"}`:  false,
		`{"threadId":"t","input":[{"type":"text"}]}`: false,
		`{"input":[]}`: false,
	} {
		var request any
		must(t, json.Unmarshal([]byte(`{"id":1,"method":"turn/start","params":`+params+`}`), &request))
		if got := schemas["ClientRequest"].Validate(request) == nil; got != fits {
			t.Errorf("the schema accepts %s: %v, want %v", params, got, fits)
		}
	}
}

// loadSchema closes the parameter objects, since Codex ignores a misspelt key.
func loadSchema(t *testing.T, text string) *jsonschema.Resolved {
	t.Helper()
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(text), &schema))
	for name, definition := range schema.Definitions {
		if strings.HasSuffix(name, "Params") && definition.Properties != nil && definition.OneOf == nil {
			definition.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
		}
	}
	resolved, err := schema.Resolve(nil)
	must(t, err)
	return resolved
}

func sendEveryMessage(t *testing.T, b *bench) {
	ctx := t.Context()
	codex.New().Probe(ctx, func() driver.Harness {
		h := b.config(driver.Ask).Harness
		h.Endpoint = driver.Endpoint{}
		return h
	}())
	b.WriteFile(filepath.Join(b.Home, ".codex/config.toml"), mcpConfig("marker", b.Path("marked")))
	b.WriteFile(".agents/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets.\n---\nSKILL-BODY\n")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))

	cfg := b.config(driver.Ask)
	conn := codex.New().New(cfg)
	conn.(driver.Instructor).Instruct("Be brief.")
	if !conn.(driver.Shaper).Shape([]byte(`{"type":"object","properties":{},"additionalProperties":false}`)) {
		t.Fatal("Shape refused a strict schema")
	}
	must(t, conn.Open(ctx, ""))
	_, err := conn.(driver.ModelLister).Models(ctx)
	must(t, err)
	must(t, conn.(driver.Injector).Inject(ctx, []driver.Message{{Text: "q"}, {Assistant: true, Text: "a"}}))
	b.prompt(conn, driver.Turn{
		Context: "context", Text: "go", Effort: "high",
		Images: []driver.File{{Path: b.WriteFile("picture", picture.String())}},
	}, reinstest.Run("mkdir made"), reinstest.Write("file", "text"), reinstest.Call(testbed.MCPTool, nil), reinstest.Say("{}"))
	if got := len(locked(b, &b.actions)); got != 3 {
		t.Errorf("3 calls were authorized %d times", got)
	}

	b.prompt(conn, driver.Turn{Text: "/greet Ann", Command: true}, reinstest.Say("{}"))
	if got := last(b.model).Count("SKILL-BODY"); got != 1 {
		t.Errorf("/greet sent its skill %d times, want 1", got)
	}
	events := b.prompt(conn, driver.Turn{Text: "/review the tests", Command: true}, reinstest.Run("mkdir reviewed"), reinstest.Say("all fine"))
	if got := only[event.MessageCompleted](events); len(got) != 1 || got[0].Text != "all fine" || !b.Exists("reviewed") {
		t.Errorf("/review gave %v", events)
	}
	if got := only[event.ContextCompacted](b.prompt(conn, driver.Turn{Text: "/compact", Command: true})); len(got) != 1 {
		t.Errorf("/compact gave %v", got)
	}

	running, cancel := context.WithCancel(ctx)
	b.decide = func(asked context.Context, _ driver.Action) bool {
		if err := conn.(driver.Steerer).Steer(ctx, "hurry"); err != nil {
			t.Errorf("Steer: %v", err)
		}
		cancel()
		<-asked.Done()
		return true
	}
	b.model.Script(reinstest.Run("mkdir late"))
	if err := conn.Prompt(running, &driver.Turn{Text: "go", Sink: b}); !errors.Is(err, context.Canceled) || errors.Is(err, driver.ErrNotKept) {
		t.Errorf("interrupted Prompt = %v, want only context.Canceled", err)
	}

	must(t, cfg.Scope.Close(ctx))
	id := b.id
	must(t, codex.New().New(b.config(driver.Auto)).(driver.Forker).Fork(ctx, id))
	b.open(b.config(driver.ReadOnly), id)
	if b.Exists("late") {
		t.Error("a command ran after its turn was interrupted")
	}
}

func mcpConfig(name, marker string) string {
	command := testbed.MCPServer(marker)
	args, _ := json.Marshal(command[1:])
	return fmt.Sprintf("[mcp_servers.%s]\ncommand = %q\nargs = %s\nrequired = true\n", name, command[0], args)
}
