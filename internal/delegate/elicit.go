package delegate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// asker returns the client, if it can and may put a form to its person.
func (s *server) asker() *mcp.ServerSession {
	for client := range s.mcp.Sessions() {
		if p := client.InitializeParams(); s.Elicit && p != nil && p.Capabilities != nil {
			if e := p.Capabilities.Elicitation; e != nil && (e.Form != nil || e.URL == nil) {
				return client
			}
		}
	}
	return nil
}

// elicit puts a request to the client's person. It fails if they dismiss the form.
func (s *server) elicit(ctx context.Context, client *mcp.ServerSession, agent string, r event.RequestOpened) (reins.Reply, error) {
	f := newForm(r)
	result, err := client.Elicit(ctx, &mcp.ElicitParams{
		Message:         fmt.Sprintf("Reins subagent %s asks:\n%s", console.OneLine(agent), s.Describe(r)),
		RequestedSchema: f.Schema,
	})
	switch {
	case err != nil:
		return reins.Reply{}, err
	case result.Action == "decline":
		return reins.Reply{Decision: event.Deny}, nil
	case result.Action != "accept":
		return reins.Reply{}, errors.New("the form was dismissed")
	}
	return f.read(result.Content), nil
}

// A form is a request in the flat fields that every version of elicitation has.
type form struct {
	*jsonschema.Schema
	request event.RequestOpened
}

func newForm(r event.RequestOpened) form {
	f := form{&jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}, r}
	if r.Kind != event.Question {
		// A client that accepts a form unseen has then decided nothing.
		f.Required = []string{"decision"}
		f.add("decision", "string", "Decision", f.decisions()...)
		f.add("reason", "string", "If you deny, why")
	}
	for i, field := range r.Fields {
		title := console.OneLine(field.Text)
		var labels []any
		for n, option := range field.Options {
			if label := console.OneLine(option.Label); field.Multiple {
				f.add(boxKey(i, n), "boolean", title+" "+label)
			} else if !slices.Contains(labels, any(label)) {
				labels = append(labels, label)
			}
		}
		if len(labels) > 0 {
			f.add(choiceKey(i), "string", title, labels...)
		}
		if len(field.Options) == 0 {
			f.add(textKey(i), "string", title)
		} else if !field.Closed {
			f.add(textKey(i), "string", "Or in your own words")
		}
	}
	return f
}

func choiceKey(field int) string      { return fmt.Sprint("q", field+1) }
func boxKey(field, option int) string { return fmt.Sprint(choiceKey(field), "_", option+1) }
func textKey(field int) string        { return choiceKey(field) + "_text" }

func (f form) add(key, kind, title string, choices ...any) {
	f.Properties[key] = &jsonschema.Schema{Type: kind, Title: title, Enum: choices}
	f.PropertyOrder = append(f.PropertyOrder, key)
}

func (f form) decisions() []any {
	switch {
	case f.request.Kind == event.Plan:
		return []any{string(event.Accept), string(event.Deny)}
	case len(f.request.Grants) == 0:
		return []any{string(event.AllowOnce), string(event.Deny)}
	}
	return []any{string(event.AllowOnce), string(event.AllowSession), string(event.AllowAlways), string(event.Deny)}
}

func (f form) read(content map[string]any) reins.Reply {
	text := func(key string) string {
		value, _ := content[key].(string)
		return strings.TrimSpace(value)
	}
	if f.request.Kind != event.Question {
		if decision := event.Decision(text("decision")); decision != event.Deny {
			return reins.Reply{Decision: decision}
		}
		return reins.Reply{Decision: event.Deny, Reason: text("reason")}
	}
	reply := reins.Reply{Decision: event.Accept}
	for i, field := range f.request.Fields {
		answers := []string{}
		for n, option := range field.Options {
			if content[boxKey(i, n)] == true || content[choiceKey(i)] == console.OneLine(option.Label) {
				answers = append(answers, option.Label)
			}
		}
		if own := text(textKey(i)); own != "" {
			answers = append(answers, own)
		}
		if !field.Multiple && len(answers) > 1 { // their own words win
			answers = answers[len(answers)-1:]
		}
		reply.Answers = append(reply.Answers, answers)
	}
	return reply
}
