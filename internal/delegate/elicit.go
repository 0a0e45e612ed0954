package delegate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/elicit"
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

// A form is a request as an elicitation.
type form struct {
	*jsonschema.Schema
	sheet   elicit.Sheet
	request event.RequestOpened
}

func newForm(r event.RequestOpened) form {
	sheet := elicit.Sheet{Fields: r.Fields, Line: console.OneLine}
	f := form{sheet.Schema(), sheet, r}
	if r.Kind != event.Question {
		// A client that accepts a form unseen has then decided nothing.
		f.Required = []string{"decision"}
		elicit.Add(f.Schema, "decision", "string", "Decision", f.decisions()...)
		elicit.Add(f.Schema, "reason", "string", "If you deny, why")
	}
	return f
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
	return reins.Reply{Decision: event.Accept, Answers: f.sheet.Answers(content)}
}
