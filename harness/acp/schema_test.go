package acp_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed"
)

// TestMessagesFitTheSchema has the driver send every message that it can, but
// for session/set_model, which is older than the schema.
func TestMessagesFitTheSchema(t *testing.T) {
	t.Parallel()
	sdk := testbed.Package(t, driver.Package{Name: "@agentclientprotocol/sdk", Version: "2.12.1"})
	check := loadSchema(t, filepath.Join(sdk, "schema", "v1", "schema.json"))

	bed := testbed.New(t)
	configure := func(cfg *driver.Config) {
		cfg.Policy.Dirs = []string{bed.Mkdir("more")}
		cfg.Harness.Options = map[string]any{"fast": true, "mode": "wild"}
	}
	for _, session := range [][2]string{{"", everything}, {"s", everything}, {"s", loadOnly}} {
		c := connect(t, bed, session[0], session[1], withOptions, configure)
		c.decide = func(context.Context, driver.Action) bool { return true }
		c.want(t, driver.Turn{
			Text: "ask", Model: "large",
			Images: []driver.File{{Name: "a b.png", MediaType: "image/png", Path: bed.Path("a b.png"), Data: []byte{0x89}}},
			Files: []driver.File{
				{Name: "empty.txt", MediaType: "text/plain", Path: bed.Path("empty.txt")},
				{Name: "b.bin", MediaType: "application/octet-stream", Path: bed.Path("b.bin"), Data: []byte{0xff}},
			},
		}, "selected yes")
		c.want(t, driver.Turn{Text: "always"}, "cancelled ")
		c.want(t, driver.Turn{Text: "file"}, "-32601")
		c.want(t, driver.Turn{Text: "form"}, "accept 3")
		var ctx context.Context
		ctx, c.hear = context.WithCancel(t.Context())
		if _, err := c.prompt(ctx, driver.Turn{Text: "wait"}); err == nil {
			t.Error("the interrupted turn succeeded")
		}
	}

	types := map[string]string{
		"initialize": "InitializeRequest", "session/new": "NewSessionRequest",
		"session/load": "LoadSessionRequest", "session/resume": "ResumeSessionRequest",
		"session/set_config_option": "SetSessionConfigOptionRequest", "session/set_mode": "SetSessionModeRequest",
		"session/prompt": "PromptRequest", "session/cancel": "CancelNotification",
		"result": "RequestPermissionResponse", "form": "CreateElicitationResponse", "error": "Error",
	}
	seen := map[string]bool{}
	for _, m := range bed.Received() {
		kind, field := m.Text("method"), "params"
		for _, reply := range []string{"result", "error"} {
			if m.Get(reply) != nil {
				kind, field = reply, reply
			}
		}
		if m.Get("result.action") != nil {
			kind = "form"
		}
		seen[kind] = true
		// The envelope alone lets anything pass as an extension.
		for name, value := range map[string][]byte{"": m, types[kind]: m.Get(field)} {
			if err := check(name, value); err != nil {
				t.Errorf("%s\n%v", m, err)
			}
		}
	}
	if diff := cmp.Diff(slices.Sorted(maps.Keys(types)), slices.Sorted(maps.Keys(seen))); diff != "" {
		t.Errorf("messages sent (-want +got):\n%s", diff)
	}
	if check("PromptRequest", []byte(`{"sessionId":"s","prompt":[{"type":"text"}]}`)) == nil {
		t.Error("the schema accepts a text block with no text")
	}
}

// loadSchema returns a check against a named type, or against the whole schema.
func loadSchema(t *testing.T, path string) func(name string, value []byte) error {
	content, err := os.ReadFile(path)
	var root jsonschema.Schema
	if err == nil {
		err = json.Unmarshal(content, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	resolved := map[string]*jsonschema.Resolved{}
	return func(name string, value []byte) error {
		if resolved[name] == nil {
			schema := &root
			if name != "" {
				schema = &jsonschema.Schema{Ref: "#/$defs/" + name, Defs: root.Defs}
			}
			if resolved[name], err = schema.Resolve(nil); err != nil {
				t.Fatal(err)
			}
		}
		var instance any
		if err := json.Unmarshal(value, &instance); err != nil {
			return err
		}
		return resolved[name].Validate(instance)
	}
}
