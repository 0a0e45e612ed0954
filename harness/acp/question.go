package acp

import (
	"context"
	"fmt"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/elicit"
	"github.com/reins/reins/internal/wire"
)

// askQuestion puts the agent's form to the person. Outside a turn there is nobody to ask.
func (c *conn) askQuestion(m wire.Message) {
	var request elicitationRequest
	t, rpc := c.turn.Load(), c.rpc
	reply := func(result elicit.Result) { _ = rpc.Reply(m.ID, result) } // Prompt reports an agent that is gone
	if wire.Unmarshal(m.Params, &request) != nil || request.Mode != "form" {
		go reply(elicit.Result{Action: "decline"})
		return
	}
	if t.over() {
		go reply(elicit.Result{Action: "cancel"})
		return
	}
	c.await(t, m.ID, func(ctx context.Context) {
		result, err := elicit.Ask(ctx, t.events.sink, request.Message, request.Schema)
		if err != nil {
			t.events.sink.Emit(event.Notice{Topic: "harness", Text: fmt.Sprintf("Declined the form %q: %v", request.Message, err)})
		}
		reply(result)
	})
}

// choose asks a question that came as a request for permission, with a way to
// agree for each answer. It returns the id of an option, or nothing.
func choose(ctx context.Context, sink driver.Sink, text string, options []permissionOption) string {
	field, ids := event.Field{Text: text, Closed: true}, map[string]string{}
	for _, option := range options {
		if option.Kind == "allow_once" {
			field.Options, ids[option.Name] = append(field.Options, event.Option{Label: option.Name}), option.ID
		}
	}
	resolved := sink.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: []event.Field{field}})
	if answers := slices.Concat(resolved.Answers...); resolved.Decision == event.Accept && len(answers) > 0 {
		return ids[answers[0]]
	}
	if ctx.Err() != nil {
		return ""
	}
	return only(options, "reject_once")
}

// asks serves a vendor's request that waits for a person. With nobody to ask, or
// parameters that make no sense, the reply is cancelled.
func asks[P any](cancelled object, ask func(context.Context, driver.Sink, P) object) func(*conn, wire.Message) {
	return func(c *conn, m wire.Message) {
		var params P
		t, rpc := c.turn.Load(), c.rpc
		reply := func(result object) { _ = rpc.Reply(m.ID, result) } // Prompt reports an agent that is gone
		switch {
		case m.ID == nil:
		case wire.Unmarshal(m.Params, &params) != nil || t.over():
			go reply(cancelled)
		default:
			c.await(t, m.ID, func(ctx context.Context) { reply(ask(ctx, t.events.sink, params)) })
		}
	}
}

// await runs ask in the background, under a context that ends if the turn does
// or the agent withdraws the request.
func (c *conn) await(t *turn, request wire.Raw, ask func(context.Context)) {
	ctx, cancel := context.WithCancel(t.asking)
	c.asking.Store(string(request), &cancel)
	go func() {
		defer cancel()
		defer c.asking.CompareAndDelete(string(request), &cancel) // once answered, its id is free
		ask(ctx)
	}()
}

// withdraw ends a question that the agent no longer asks.
func (c *conn) withdraw(params wire.Raw) {
	var withdrawn struct {
		ID wire.Raw `json:"requestId"`
	}
	if wire.Unmarshal(params, &withdrawn) != nil {
		return
	}
	if cancel, ok := c.asking.Load(string(withdrawn.ID)); ok {
		(*cancel.(*context.CancelFunc))()
	}
}

// A vendorQuestion has the form that several agents give one.
type vendorQuestion struct {
	Text     string         `json:"question"`
	Options  []event.Option `json:"options"`
	Multiple bool           `json:"multiSelect"`
}

func askAll(ctx context.Context, sink driver.Sink, questions []vendorQuestion) event.RequestResolved {
	request := event.RequestOpened{Kind: event.Question}
	for _, q := range questions {
		request.Fields = append(request.Fields, event.Field{Text: q.Text, Options: q.Options, Multiple: q.Multiple})
	}
	return sink.Ask(ctx, request)
}
