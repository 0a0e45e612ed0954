package acp

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// askPermission puts a request to the gate. One from a subagent's session is
// answered like the session's own, and one outside a turn is turned down.
func (c *conn) askPermission(m wire.Message) {
	var request permissionRequest
	t, rpc := c.turn.Load(), c.rpc
	if wire.Unmarshal(m.Params, &request) != nil || t.over() {
		go answer(rpc, m.ID, "")
		return
	}
	call := t.events.request(&request.ToolCall)
	action := call.Action
	allow, reject := only(request.Options, "allow_once"), only(request.Options, "reject_once")
	if c.profile.question != nil {
		if text := c.profile.question(call); text != "" {
			c.await(t, m.ID, func(ctx context.Context) {
				answer(rpc, m.ID, choose(ctx, t.events.sink, text, request.Options))
			})
			return
		}
	}
	if allow == "" {
		// "Always" would outlive our grant, and several ways to agree are the
		// answers to a question.
		t.events.sink.Emit(event.Notice{
			Topic: "permission",
			Text:  "Turned down a request that had no single way to allow it once: " + action.Title,
		})
		t.deny("")
		go answer(rpc, m.ID, reject)
		return
	}
	action, cleared := t.events.approvals.recall(action)
	if cleared || call.hub.sure { // the hub decides its own calls
		go answer(rpc, m.ID, allow)
		return
	}

	c.await(t, m.ID, func(ctx context.Context) {
		verdict := t.events.authorize(ctx, action)
		switch {
		case ctx.Err() != nil:
			answer(rpc, m.ID, "")
		case verdict.Allow:
			answer(rpc, m.ID, allow)
		default:
			t.deny(verdict.Reason)
			call.denied.Store(true)
			// ACP has no field for the reason, but a bridge of ours passes it on.
			_ = rpc.Reply(m.ID, object{"outcome": outcome(reject), "_meta": object{"reason": verdict.Reason}})
		}
	})
}

// only returns the id of the one option of that kind, or nothing.
func only(options []permissionOption, kind string) (id string) {
	for _, option := range options {
		if option.Kind != kind {
			continue
		}
		if id != "" {
			return ""
		}
		id = option.ID
	}
	return id
}

// answer selects an option, or with none cancels the request.
func answer(rpc *wire.RPC, request wire.Raw, option string) {
	_ = rpc.Reply(request, object{"outcome": outcome(option)}) // Prompt reports an agent that is gone
}

func outcome(option string) object {
	if option == "" {
		return object{"outcome": "cancelled"}
	}
	return object{"outcome": "selected", "optionId": option}
}
