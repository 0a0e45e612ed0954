package codex

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/elicit"
	"github.com/reins/reins/internal/wire"
)

// asyncQuestionTool returns at once, and expects its answer as a user message.
const asyncQuestionTool = "request_user_input_async"

// A formField is a question of the tool request_user_input.
type formField struct {
	ID      string         `json:"id"`
	Text    string         `json:"question"`
	Options []event.Option `json:"options"`
	Open    bool           `json:"isOther"`
}

// fillIn returns the response to request_user_input. It has no way to decline
// but to answer nothing.
func (c *conn) fillIn(ctx context.Context, form []formField) table {
	answers := table{}
	if t := c.origin(""); t != nil {
		fields := make([]event.Field, len(form))
		for i, f := range form {
			fields[i] = event.Field{Text: f.Text, Options: f.Options, Closed: len(f.Options) > 0 && !f.Open}
		}
		for i, answer := range t.sink.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: fields}).Answers {
			if len(answer) > 0 {
				answers[form[i].ID] = table{"answers": answer}
			}
		}
	}
	return table{"answers": answers}
}

// askAhead holds a call of [asyncQuestionTool] at the gate until it is answered.
// Otherwise the turn could end, and the question with it.
func (c *conn) askAhead(ctx context.Context, t *turn, call call) driver.Verdict {
	var input struct {
		Questions []struct {
			Title   string   `json:"title"`
			Options []string `json:"options"`
		} `json:"questions"`
	}
	if wire.Unmarshal(call.Input, &input) != nil || len(input.Questions) == 0 {
		return driver.Verdict{Allow: true} // for Codex to explain
	}
	fields := make([]event.Field, len(input.Questions))
	for i, q := range input.Questions {
		fields[i].Text = q.Title
		for _, label := range q.Options {
			fields[i].Options = append(fields[i].Options, event.Option{Label: label})
		}
	}
	outcome := t.sink.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: fields})
	if outcome.Decision != event.Accept {
		return driver.Verdict{Reason: outcome.Reason}
	}
	var reply strings.Builder
	for i, answer := range outcome.Answers {
		fmt.Fprintf(&reply, "%s\nAnswer: %s\n", fields[i].Text, strings.Join(answer, ", "))
	}
	if call.Thread != c.thread || c.Steer(ctx, reply.String()) != nil {
		return driver.Verdict{Reason: "The user has answered already.\n" + reply.String()}
	}
	return driver.Verdict{Allow: true}
}

// elicit puts an MCP server's own request for input to the person.
func (c *conn) elicit(ctx context.Context, q question) elicit.Result {
	result := elicit.Result{Action: decision(false)}
	var err error
	switch t := c.origin(""); {
	case t == nil || t.ctx.Err() != nil:
		err = errIdle
	case q.Schema == nil && q.URL == "":
		err = fmt.Errorf("only Codex's own interface can show a request of mode %q", q.Mode)
	default:
		message := fmt.Sprintf("The MCP server %s asks: %s\n%s", q.Server, q.Message, q.URL)
		result, err = elicit.Ask(ctx, t.sink, strings.TrimSpace(message), q.Schema)
	}
	if err != nil {
		c.cfg.Host.Notify(event.Notice{Topic: "question", Text: fmt.Sprintf("The MCP server %s asked for input, and was declined: %v.", q.Server, err)})
	}
	return result
}
