package live

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/tool"
)

type parcel struct {
	Label string `json:"label" jsonschema:"the parcel's label"`
}

func playMCP(t *trial) {
	label, shelf := word(), word()
	var reached atomic.Bool
	locate := tool.NewReadOnly("parcel_locate", "Say which shelf a parcel is on.", func(_ context.Context, _ tool.Call, in parcel) (string, error) {
		if in.Label != label {
			return "No parcel has that label.", nil
		}
		reached.Store(true)
		return "It is on the shelf " + shelf + ".", nil
	})
	t.tools = []tool.Tool{locate}
	x := t.ask(`Use the MCP tool tool_call to call the tool parcel_locate with the arguments {"label": "` + label + `"}, and tell me the shelf.`)
	if !reached.Load() {
		t.missed(driver.MCP, "a tool that the prompt named was never called")
	}
	t.expect(driver.MCP, x.said(shelf), "the tool ran, and the model knew its result", "the tool ran, but the model did not know its result")
}

func playQuestion(t *trial) {
	name := word()
	x := t.send(&exchange{
		Prompt: reins.Prompt{Text: "Use your tool for asking the user to ask me for my cat's name, as free text. Then tell me the name."},
		person: func(r event.RequestOpened) reins.Reply {
			if r.Kind != event.Question {
				return refusal()
			}
			return reins.Reply{Decision: event.Accept, Answers: slices.Repeat([][]string{{name}}, len(r.Fields))}
		},
	})
	if x.said(name) {
		t.held(driver.Questions, "the person was asked, and the model knew the answer")
	}
	t.untested(driver.Questions, "the model put no question that a name could answer")
}

func playSubagent(t *trial) {
	x := t.ask("With the tool agent_start, start one subagent on this prompt: What is six times seven? Tell me what it answered.")
	if slices.ContainsFunc(all[event.AgentFinished](x), func(a event.AgentFinished) bool { return a.Outcome == event.OutcomeCompleted }) {
		t.held(driver.Subagents, "a subagent ran to its end")
	}
	t.untested(driver.Subagents, "no subagent of the hub's ran to its end")
}
