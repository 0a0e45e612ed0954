package acp

import (
	"context"
	"path/filepath"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/grok"
	"github.com/reins/reins/internal/wire"
)

// grokScreen answers the hook. Grok Build takes anything but a denial for consent.
func grokScreen(c *conn, m wire.Message) {
	var call grok.Call
	t, rpc, h := c.turn.Load(), c.rpc, c.cfg.Harness
	reply := func(verdict driver.Verdict) {
		result := object{"decision": "deny", "systemMessage": verdict.Reason}
		if verdict.Allow {
			result = object{"decision": "continue"}
		}
		respond(rpc, m.ID, result, nil)
	}
	switch err := wire.Unmarshal(m.Params, &call); {
	case m.ID == nil:
	case err != nil:
		go reply(driver.Verdict{Reason: "Reins cannot read this call: " + err.Error()})
	case t.over():
		go reply(driver.Verdict{Reason: betweenTurns})
	default:
		var own string
		if filepath.IsAbs(call.Transcript) {
			own = filepath.Dir(call.Transcript)
		}
		c.await(t, m.ID, func(ctx context.Context) {
			if call.Input.Kind() != '{' {
				call.Input = grokWholeInput(ctx, t, call.ID)
			}
			reply(t.screenOnce(ctx, call.Action(h), t.events.isHubTool("", call.Name), own))
		})
	}
}

// grokWholeInput is for a call of which the hook got only the start. The update
// that opens the call has it all, and may be just behind. A subagent's never comes.
func grokWholeInput(ctx context.Context, t *turn, id string) wire.Raw {
	for range 100 {
		if input, ok := t.events.approvals.inputs.Load(id); ok {
			return input.(wire.Raw)
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

type grokForm struct {
	Questions []vendorQuestion `json:"questions"`
}

func grokQuestions(ctx context.Context, sink driver.Sink, form grokForm) object {
	resolved := askAll(ctx, sink, form.Questions)
	if resolved.Decision != event.Accept {
		return object{"outcome": "cancelled"}
	}
	answers := object{}
	for i, answer := range resolved.Answers {
		answers[form.Questions[i].Text] = answer
	}
	return object{"outcome": "accepted", "answers": answers}
}

type grokProposal struct {
	Text string `json:"planContent"`
}

func grokPlan(ctx context.Context, sink driver.Sink, plan grokProposal) object {
	resolved := sink.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: plan.Text})
	if resolved.Decision != event.Accept {
		return object{"outcome": "cancelled", "feedback": resolved.Reason}
	}
	return object{"outcome": "approved"}
}
