package reins

import (
	"context"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// A Role says whom a [Message] is from.
type Role string

// The parties to a conversation.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// A Message is one finished thing that was said or done in a session.
type Message struct {
	Role   Role         `json:"role"`
	Run    string       `json:"run"`
	Time   time.Time    `json:"time"`
	Source event.Source `json:"source"`
	Text   string       `json:"text,omitzero"`
	// Attachments came with a user's message.
	Attachments []event.Attachment `json:"attachments,omitzero"`
	// Tool is the call of a tool's message, with its input and its output.
	Tool   *event.Tool `json:"tool,omitzero"`
	Failed bool        `json:"failed,omitzero"`
}

// Messages folds the log into the conversation so far, with every text whole.
func (s *Session) Messages(ctx context.Context) ([]Message, error) {
	var messages []Message
	started := map[string]event.ToolStarted{}
	finish := func(call event.Tool) *event.Tool {
		call.Input = started[call.ID].Input
		delete(started, call.ID)
		return &call
	}
	for e, err := range s.rt.store.Events(ctx, s.id, store.Range{Settled: true}) {
		if err == nil && !e.Ends() {
			e, err = s.Expand(ctx, e)
		}
		if err != nil {
			return nil, err
		}
		m := Message{Run: e.Run, Time: e.Time, Source: e.Source}
		switch d := e.Data.(type) {
		case event.MessageUser:
			m.Role, m.Text, m.Attachments = RoleUser, d.Text, d.Attachments
		case event.MessageCompleted:
			m.Role, m.Text = RoleAssistant, d.Text
		case event.ToolStarted:
			started[d.ID] = d
		case event.ToolCompleted:
			m.Role, m.Tool = RoleTool, finish(event.Tool(d))
		case event.ToolFailed:
			m.Role, m.Tool, m.Failed = RoleTool, finish(event.Tool(d)), true
		}
		if m.Role != "" {
			messages = append(messages, m)
		}
	}
	return messages, nil
}
