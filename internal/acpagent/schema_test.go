//go:build unix

package acpagent

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed"
)

var sdk = driver.Package{Name: "@agentclientprotocol/sdk", Version: "2.12.1"}

// An official schema checks messages by the types that it gives their methods.
type official struct {
	types map[string]*jsonschema.Schema
	// byType takes an object whose keys name the types of its values.
	byType *jsonschema.Resolved
}

var schemas struct {
	sync.Once
	stable, unstable *official
}

// fits checks a message of the agent's, which is a reply to method if it has none of
// its own. Without npm there is nothing to check against.
func fits(t *testing.T, m testbed.Message, method string) {
	t.Helper()
	if testing.Short() {
		return
	}
	schemas.Do(func() {
		dir := filepath.Join(testbed.Package(t, sdk), "schema", "v1")
		schemas.stable = readSchema(t, filepath.Join(dir, "schema.json"))
		schemas.unstable = readSchema(t, filepath.Join(dir, "schema.unstable.json"))
	})
	if schemas.unstable == nil {
		testbed.Skip(t, "the SDK could not be installed")
	}
	schema := schemas.stable
	if method == "session/fork" || method == methodPrompt { // whose usage is not stable yet
		schema = schemas.unstable
	}
	name, part := "Error", "error"
	if m.Get("method") != nil {
		name, part = schema.typeOf(m.Text("method"), false), "params"
	} else if m.Get("error") == nil {
		name, part = schema.typeOf(method, true), "result"
	}
	if err := schema.check(t, name, m.Get(part)); err != nil || m.Text("jsonrpc") != "2.0" {
		t.Errorf("not a valid %s: %.2000s\n%.2000v", name, m, err)
	}
}

func readSchema(t *testing.T, path string) *official {
	content, err := os.ReadFile(path)
	must(t, err)
	var root jsonschema.Schema
	must(t, json.Unmarshal(content, &root))
	wrapper := &jsonschema.Schema{
		Defs: root.Defs, Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: new(jsonschema.Schema)},
	}
	for name := range root.Defs {
		wrapper.Properties[name] = &jsonschema.Schema{Ref: "#/$defs/" + name}
	}
	resolved, err := wrapper.Resolve(nil)
	must(t, err)
	return &official{root.Defs, resolved}
}

func (o *official) typeOf(method string, reply bool) string {
	for name, def := range o.types {
		if def.Extra["x-method"] == method && strings.HasSuffix(name, "Response") == reply {
			return name
		}
	}
	return "a type for " + method
}

func (o *official) check(t *testing.T, name string, value []byte) error {
	var instance any
	must(t, json.Unmarshal(value, &instance))
	return o.byType.Validate(map[string]any{name: instance})
}

func TestTheSchemaHasTeeth(t *testing.T) {
	t.Parallel()
	schema := readSchema(t, filepath.Join(testbed.Package(t, sdk), "schema", "v1", "schema.json"))
	for _, update := range []string{
		`{"sessionUpdate":"tool_call","toolCallId":"t"}`, `{"sessionUpdate":"plan","entries":null}`, `{"sessionUpdate":"other"}`,
	} {
		if schema.check(t, schema.typeOf("session/update", false), []byte(`{"sessionId":"s","update":`+update+`}`)) == nil {
			t.Errorf("the schema accepts %s", update)
		}
	}
	if schema.check(t, schema.typeOf("session/other", false), []byte(`{}`)) == nil {
		t.Error("the schema accepts a method that it does not have")
	}
}
