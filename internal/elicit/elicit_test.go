package elicit

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A person gives each of their answers in turn, and then declines.
type person struct {
	driver.Sink
	answers [][][]string
	asked   [][]event.Field
}

func (p *person) Ask(_ context.Context, r event.RequestOpened) event.RequestResolved {
	if p.asked = append(p.asked, r.Fields); len(p.asked) > len(p.answers) {
		return event.RequestResolved{Decision: event.Deny}
	}
	return event.RequestResolved{Decision: event.Accept, Answers: p.answers[len(p.asked)-1]}
}

func TestEveryKindOfField(t *testing.T) {
	p := &person{answers: [][][]string{{{"7"}, {" 9007199254740993"}, {"No"}, {"Red"}, {"B", "A"}, nil, nil}}}
	result, err := Ask(t.Context(), p, "Tell me.", []byte(`{"type":"object","required":["name"],"properties":{
		"name":{"type":"string","title":"Name","description":"in full"},
		"id":{"type":"integer"},
		"ok":{"type":"boolean"},
		"colour":{"type":"string","enum":["r"],"enumNames":["Red"]},
		"tags":{"type":"array","items":{"anyOf":[{"const":"a","title":"A"},{"const":"b","title":"B"}]}},
		"size":{"type":"number","default":1.5},
		"note":{"type":"string"}}}`))
	got, _ := json.Marshal(result)
	if want := `{"action":"accept","content":{"colour":"r","id":9007199254740993,"name":"7","ok":false,"size":1.5,"tags":["b","a"]}}`; err != nil || string(got) != want {
		t.Errorf("Ask = %s, %v; want %s", got, err, want)
	}
	if id := result.Content["id"]; id != int64(9007199254740993) { // not every encoder knows json.Number
		t.Errorf("id is a %T, want a plain number", id)
	}
	want := [][]event.Field{{
		{Text: "Tell me.\n\nName: in full"},
		{Text: "id"},
		{Text: "ok", Options: []event.Option{{Label: "Yes"}, {Label: "No"}}, Closed: true},
		{Text: "colour", Options: []event.Option{{Label: "Red"}}, Closed: true},
		{Text: "tags", Options: []event.Option{{Label: "A"}, {Label: "B"}}, Closed: true, Multiple: true},
		{Text: "size (default 1.5)"},
		{Text: "note"},
	}}
	if diff := cmp.Diff(want, p.asked); diff != "" {
		t.Errorf("fields (-want +got):\n%s", diff)
	}
}

func TestOutcomes(t *testing.T) {
	const age = `{"properties":{"age":{"type":"integer","minimum":0}},"required":["age"]}`
	for _, tt := range []struct {
		name, schema string
		answers      [][][]string
		want, fault  string
	}{
		{"corrected", age, [][][]string{{{"old"}}, {{"-1"}}, {{"3"}}}, `{"action":"accept","content":{"age":3}}`, ""},
		{"never fits", age, [][][]string{{{"1.5"}}, {{"null"}}, {nil}}, `{"action":"decline"}`, "age needs an answer"},
		{"declined", age, nil, `{"action":"decline"}`, ""},
		{"consent", "", [][][]string{{{"Yes"}}}, `{"action":"accept","content":{}}`, ""},
		{"no consent", `{"properties":{}}`, [][][]string{{{"No"}}}, `{"action":"decline"}`, ""},
		{"nested", `{"properties":{"a":{"type":"object"}}}`, nil, `{"action":"decline"}`, `field "a": a nested object`},
	} {
		result, err := Ask(t.Context(), &person{answers: tt.answers}, "Well?", []byte(tt.schema))
		got, _ := json.Marshal(result)
		if string(got) != tt.want || (err == nil) != (tt.fault == "") || err != nil && !strings.Contains(err.Error(), tt.fault) {
			t.Errorf("%s: Ask = %s, %v; want %s, %q", tt.name, got, err, tt.want, tt.fault)
		}
	}
}
