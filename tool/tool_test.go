package tool_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/tool"
)

func ExampleNewReadOnly() {
	type query struct {
		City string   `json:"city" jsonschema:"in English"`
		Days []string `json:"days,omitzero"`
	}
	weather := tool.NewReadOnly("weather_get", "Get the forecast for a city.",
		func(_ context.Context, _ tool.Call, q query) (string, error) { return "Rain in " + q.City, nil })

	// A runtime takes it in Options.Tools, and calls it like this.
	result, _ := weather.Handler(context.Background(), tool.Call{Args: []byte(`{"city":"Oslo"}`)})
	fmt.Printf("%s\n%s %t\n", weather.Schema, result.Text, weather.ReadOnly)
	// Output:
	// {"type":"object","properties":{"city":{"type":"string","description":"in English"},"days":{"type":"array","items":{"type":"string"}}},"required":["city"],"additionalProperties":false}
	// Rain in Oslo true
}

func of[In any]() tool.Tool {
	return tool.New("a_b", "Does it.", func(context.Context, tool.Call, In) (int, error) { return 0, nil })
}

func TestCheck(t *testing.T) {
	with := func(change func(*tool.Tool)) tool.Tool {
		changed := of[struct{}]()
		change(&changed)
		return changed
	}
	named := func(name string) tool.Tool { return with(func(t *tool.Tool) { t.Name = name }) }
	described := func(n int) tool.Tool { return with(func(t *tool.Tool) { t.Description = strings.Repeat("x", n) }) }
	shaped := func(schema string) tool.Tool { return with(func(t *tool.Tool) { t.Schema = []byte(schema) }) }
	padded := func(n int) tool.Tool { return shaped(fmt.Sprintf("%-*s", n, `{"type":"object"}`)) }

	for i, c := range []struct {
		tool tool.Tool
		want string
	}{
		{named("s3_list_buckets"), ""},
		{named("a_" + strings.Repeat("b", 38)), ""},
		{named("a_" + strings.Repeat("b", 39)), "limit of 40"},
		{named("close"), "area_verb"},
		{named("Ticket_close"), "area_verb"},
		{named("ticket__close"), "area_verb"},
		{named("ticket_close\n"), "area_verb"},
		{described(2048), ""},
		{described(2049), "limit of 2048"},
		{described(0), "no description"},
		{padded(5000), ""},
		{padded(5001), "limit of 5000"},
		{shaped(""), "root of the schema"},
		{shaped(`{"type":"object","oneOf":[{}]}`), "root of the schema"},
		{shaped(`{"type":"object","properties":{"a":{"$ref":"#/nowhere"}}}`), "cannot be used"},
		{of[string](), "take a struct"},
		{of[*struct{}](), ""},
		{of[struct{ C chan int }](), "no JSON Schema"},
		{with(func(t *tool.Tool) { t.Handler = nil }), "no handler"},
	} {
		if err := c.tool.Check(); (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: Check() = %v, want %q", i, err, c.want)
		}
	}
}
