package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A row is a line of a rollout. An "event_msg" is what the user saw, and a
// "response_item" what the model did, with all that Codex slipped in.
//
// Paginated rollouts have an event for each finished item. Legacy ones have events
// for messages and edits only, under other names.
type row struct {
	Time    string `json:"timestamp"`
	Ordinal int64  `json:"ordinal"`
	Type    string `json:"type"`
	Payload struct {
		Type  string `json:"type"`
		Model string `json:"model"`

		Item    storedItem        `json:"item"`
		Message text              `json:"message"`
		Images  []wire.Raw        `json:"images"`
		Turns   int               `json:"num_turns"`
		Changes map[string]edited `json:"changes"`
		Stdout  string            `json:"stdout"`
		Stderr  string            `json:"stderr"`
		Success bool              `json:"success"`

		Call      string   `json:"call_id"`
		Name      string   `json:"name"`
		Arguments text     `json:"arguments"`
		Input     text     `json:"input"`
		Output    text     `json:"output"`
		Action    wire.Raw `json:"action"`
	} `json:"payload"`
}

func (r *row) known() bool {
	return slices.Contains([]string{
		"event_msg", "response_item", "compacted", "turn_context", "session_meta", "world_state", "token_usage_record", "realtime_item",
		"dynamic_tools_updated", "inter_agent_communication", "inter_agent_communication_metadata", "security_risk_score",
	}, r.Type)
}

// prompt returns what the user said in the row, if anything.
func (r *row) prompt() string {
	switch p := &r.Payload; {
	case r.Type != "event_msg":
	case p.Type == "user_message":
		return strings.TrimPrefix(string(p.Message)+strings.Repeat("\n[image]", len(p.Images)), "\n")
	case p.Type == "item_completed" && p.Item.Type == "UserMessage":
		return string(p.Item.Content)
	}
	return ""
}

// text is written as a string or as a list of parts. Any other value is taken as it stands.
type text string

func (t *text) UnmarshalJSON(b []byte) error {
	var parts []struct {
		Type string  `json:"type"`
		Text *string `json:"text"`
	}
	switch kind := wire.Raw(b).Kind(); {
	case kind == '"' || kind == 'n':
		return wire.Unmarshal(b, (*string)(t))
	case kind != '[' || wire.Unmarshal(b, &parts) != nil:
		*t = text(b)
		return nil
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = *cmp.Or(part.Text, new("["+part.Type+"]"))
	}
	*t = text(strings.Join(texts, "\n"))
	return nil
}

// A storedItem is an [item] as a rollout spells it.
type storedItem struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Status  string `json:"status"`
	Content text   `json:"content"`
	Text    string `json:"text"`

	Command  []string          `json:"command"`
	Output   string            `json:"aggregated_output"`
	ExitCode *int              `json:"exit_code"`
	Changes  map[string]edited `json:"changes"`
	Stdout   string            `json:"stdout"`
	Stderr   string            `json:"stderr"`
	Path     string            `json:"path"`

	Server    string   `json:"server"`
	Tool      string   `json:"tool"`
	Arguments wire.Raw `json:"arguments"`
	Result    wire.Raw `json:"result"`
	Error     struct {
		Message string `json:"message"`
	} `json:"error"`
	Query string `json:"query"`
}

// edited is what became of one file.
type edited struct {
	Type    string `json:"type"`
	Content string `json:"content"`
	Hunks   string `json:"unified_diff"`
	MoveTo  string `json:"move_path"`
}

// tool returns the call that the item stands for, if it is one.
func (s *storedItem) tool() (_ event.Tool, failed, ok bool) {
	if s.Type == "" {
		return event.Tool{}, false, false
	}
	it := item{
		Type: strings.ToLower(s.Type[:1]) + s.Type[1:], ID: s.ID, Status: s.Status, Output: s.Output, ExitCode: s.ExitCode, Path: s.Path,
		Server: s.Server, Tool: s.Tool, Arguments: s.Arguments, Result: s.Result, Error: s.Error, Query: s.Query,
	}
	for _, path := range slices.Sorted(maps.Keys(s.Changes)) {
		e := s.Changes[path]
		c := change{Path: path, Diff: cmp.Or(e.Hunks, e.Content)}
		c.Kind.Type, c.Kind.MoveTo = e.Type, e.MoveTo
		it.Changes = append(it.Changes, c)
	}
	call, ok := it.tool()
	call.Command, call.Output = script(s.Command), cmp.Or(call.Output, s.Stdout+s.Stderr)
	return call, it.failed(), ok
}

// script returns what a command such as ["bash", "-lc", SCRIPT] runs.
func script(words []string) string {
	if n := len(words); n >= 3 && slices.Contains([]string{"-lc", "-c", "-Command", "/c"}, words[n-2]) {
		return words[n-1]
	}
	return strings.Join(words, " ")
}
