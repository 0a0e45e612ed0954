package pi

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// isDialog reports whether an extension waits for an answer to m.
func isDialog(m *message) bool {
	return m.Type == "extension_ui_request" && slices.Contains([]string{"input", "editor", "select", "confirm"}, m.Method)
}

// dismissal is the answer to a dialog that nobody saw. The gate takes it as no.
func dismissal() object { return object{"cancelled": true} }

func (r *rpc) answer(dialog *message, answer object) {
	answer["type"], answer["id"] = "extension_ui_response", dialog.ID
	_ = r.Send(answer) // if Pi is gone, the turn will say so
}

// conduct returns the answer to a dialog: the gate's, or another extension's.
func (t *turn) conduct(m *message) object {
	if m.Method == "input" && m.Title == gateTitle {
		return t.decide(m.Placeholder)
	}
	ctx := t.ctx
	if m.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(m.Timeout)*time.Millisecond)
		defer cancel()
	}
	const yes, no = "Yes", "No"
	labels := m.Options
	if m.Method == "confirm" {
		labels = []string{yes, no}
	}
	field := event.Field{Text: strings.TrimSpace(m.Title + "\n" + m.text()), Closed: len(labels) > 0}
	for _, label := range labels {
		field.Options = append(field.Options, event.Option{Label: label})
	}
	reply := t.Ask(ctx, event.RequestOpened{Kind: event.Question, Fields: []event.Field{field}})
	switch {
	case reply.Decision != event.Accept || len(reply.Answers) == 0 || len(reply.Answers[0]) == 0:
		return dismissal()
	case m.Method == "confirm":
		return object{"confirmed": reply.Answers[0][0] == yes}
	}
	return object{"value": reply.Answers[0][0]}
}

// decide puts a call to the core.
func (t *turn) decide(request string) object {
	var asked struct {
		call
		Cwd string `json:"cwd"`
	}
	if wire.Unmarshal([]byte(request), &asked) != nil {
		return dismissal()
	}
	at := place{asked.Cwd, t.at.home}
	action := driver.Action{Tool: at.describe(asked.call), Dir: asked.Cwd}
	switch asked.Name {
	case "codemode", "tool_search": // a script acts only by calls, which come here in turn
		action.Inert = true
	case "powershell": // rules are about POSIX commands, and would misread it
		action.Title, action.Command = action.Command, ""
	}
	action.Diff = at.preview(action.Tool)
	verdict := t.Authorize(t.ctx, action)
	value, err := wire.Marshal(object{"allow": verdict.Allow, "reason": verdict.Reason})
	if err != nil {
		return dismissal()
	}
	return object{"value": string(value)}
}
