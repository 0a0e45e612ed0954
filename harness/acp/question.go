package acp

import (
	"context"
	"fmt"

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
	if t == nil || t.asking.Err() != nil {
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
