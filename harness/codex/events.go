package codex

import (
	"strings"

	"github.com/reins/reins/event"
)

// A notification holds the fields of every notification that we read.
type notification struct {
	Thread string `json:"threadId"`
	TurnID string `json:"turnId"`
	Turn   struct {
		ID     string     `json:"id"`
		Root   string     `json:"rootTurnId"`
		Status string     `json:"status"`
		Error  *turnError `json:"error"`
	} `json:"turn"`

	Item         item   `json:"item"`
	ItemID       string `json:"itemId"`
	Delta        string `json:"delta"`
	SummaryIndex int    `json:"summaryIndex"`
	Plan         []struct {
		Step   string `json:"step"`
		Status string `json:"status"`
	} `json:"plan"`
	Usage tokenUsage `json:"tokenUsage"`
	Hook  hookRun    `json:"run"`

	Error     turnError `json:"error"`
	WillRetry bool      `json:"willRetry"`
	ToModel   string    `json:"toModel"`
}

// A transcript maps one turn's notifications to events.
type transcript struct {
	// thought is the last reasoning item that came as deltas.
	thought string
	// used is the size of the context, and before its size when compaction began.
	used, before int64
}

// events returns what a notification on the main thread says.
func (t *transcript) events(method string, n *notification) []event.Data {
	switch method {
	case "item/agentMessage/delta", "item/plan/delta":
		return []event.Data{event.MessageDelta{ID: n.ItemID, Text: n.Delta}}
	case "item/reasoning/summaryTextDelta", "item/reasoning/textDelta":
		t.thought = n.ItemID
		return []event.Data{event.ThoughtDelta{ID: n.ItemID, Text: n.Delta}}
	case "item/reasoning/summaryPartAdded":
		if n.SummaryIndex > 0 {
			return []event.Data{event.ThoughtDelta{ID: n.ItemID, Text: "\n\n"}}
		}
	case "turn/plan/updated":
		steps := make([]event.PlanStep, len(n.Plan))
		for i, s := range n.Plan {
			steps[i] = event.PlanStep{Text: s.Step, Status: event.PlanStatus(strings.Replace(s.Status, "inProgress", "in_progress", 1))}
		}
		return []event.Data{event.PlanUpdated{Steps: steps}}
	case "thread/tokenUsage/updated":
		t.used = n.Usage.Last.Total
		return []event.Data{event.ContextUpdated{Used: t.used, Window: n.Usage.Window}}
	case "item/started":
		if n.Item.Type == "contextCompaction" {
			t.before = t.used
			return []event.Data{event.Progress{Text: "compacting the conversation"}}
		}
	case "item/completed":
		switch it := n.Item; it.Type {
		case "agentMessage", "plan":
			return []event.Data{event.MessageCompleted{ID: it.ID, Text: it.Text}}
		case "reasoning":
			if it.ID != t.thought && len(it.Summary) > 0 {
				return []event.Data{event.ThoughtDelta{ID: it.ID, Text: strings.Join(it.Summary, "\n\n")}}
			}
		case "contextCompaction":
			return []event.Data{event.ContextCompacted{Before: t.before, After: t.used}}
		}
	}
	return toolEvents(method, n)
}

// toolEvents returns what a notification on any thread says of tools.
func toolEvents(method string, n *notification) []event.Data {
	if method == "item/commandExecution/outputDelta" {
		return []event.Data{event.ToolDelta{ID: n.ItemID, Output: n.Delta}}
	}
	if n.Item.ofHub {
		return hubEvents(n.Item)
	}
	tool, ok := n.Item.tool()
	switch {
	case !ok:
		return nil
	case method == "item/started":
		return []event.Data{event.ToolStarted(tool)}
	}
	tool.Input = nil
	if n.Item.failed() {
		return []event.Data{event.ToolFailed(tool)}
	}
	return []event.Data{event.ToolCompleted(tool)}
}
