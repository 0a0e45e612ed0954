package claude

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// A link places a line of a transcript in the conversation's tree.
type link struct {
	UUID      string `json:"uuid"`
	Parent    string `json:"parentUuid"`
	Before    string `json:"logicalParentUuid"` // across a compaction
	Sidechain bool   `json:"isSidechain"`
}

// A row is a line of a transcript.
type row struct {
	link
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Time    string `json:"timestamp"`
	Dir     string `json:"cwd"`
	Meta    bool   `json:"isMeta"`
	Summary bool   `json:"isCompactSummary"`

	Message    apiMessage `json:"message"`
	ToolResult wire.Raw   `json:"toolUseResult"`
	Attachment struct {
		Type   string   `json:"type"`
		Mode   string   `json:"commandMode"`
		Prompt wire.Raw `json:"prompt"`
	} `json:"attachment"`
	Compaction struct {
		Before int64 `json:"preTokens"`
		After  int64 `json:"postTokens"`
	} `json:"compactMetadata"`
}

func (r *row) known() bool {
	switch r.Type {
	case "user", "assistant", "system", "attachment", "progress",
		"summary", "custom-title", "ai-title", "tag", "last-prompt", "agent-name", "agent-color", "agent-setting",
		"mode", "permission-mode", "queue-operation", "call-started", "tools-used", "cost-state", "atis-latch",
		"file-history-snapshot", "file-history-delta", "attribution-snapshot", "content-replacement",
		"worktree-state", "pr-link", "bridge-session", "fork-context-ref":
		return true
	}
	return strings.HasPrefix(r.Type, "api-request")
}

// said returns the content of a row with which the user acted.
func (r *row) said() content {
	said := r.Message.Content
	switch {
	case r.Sidechain || r.Meta || r.Summary:
		return nil
	case r.Attachment.Type == "queued_command" && r.Attachment.Mode == "prompt": // a steering message
		_ = wire.Unmarshal(r.Attachment.Prompt, &said) // one of another shape is left out
	case r.Type != "user" || slices.ContainsFunc(said, func(b block) bool { return b.Type == "tool_result" }):
		return nil
	}
	return said
}

// typed returns a prompt as the user typed it, without what Claude Code says in
// their name.
func typed(said content) string {
	var own content
	for _, b := range said {
		rest := b.Text
		for _, tag := range []string{"system-reminder", "ide_opened_file", "ide_selection"} {
			for strings.HasPrefix(rest, "<"+tag+">") && strings.Contains(rest, "</"+tag+">") {
				_, rest, _ = strings.Cut(rest, "</"+tag+">")
				rest = strings.TrimSpace(rest)
			}
		}
		begins := func(prefix string) bool { return strings.HasPrefix(rest, prefix) }
		switch b.Text = rest; {
		case begins("<command-message>"): // a skill or a command that prompts the model
			b.Text = strings.TrimSpace(within(rest, "command-name") + " " + within(rest, "command-args"))
		case b.Type == "text" && rest == "", slices.ContainsFunc([]string{
			"<command-name>", "<local-command-", "<task-notification>", "<bash-input>", "<bash-stdout>", "[Request interrupted by user",
		}, begins):
			continue
		}
		own = append(own, b)
	}
	return own.String()
}

func within(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return text
}

// History implements [driver.HistoryReader].
func (c *conn) History(ctx context.Context, nativeID string, emit func(event.Event)) error {
	path, err := c.locate(nativeID)
	if err != nil {
		return err
	}
	f, err := transcript.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	tree := transcript.NewTree()
	if err := transcript.Rows(ctx, f, func(l *link) bool {
		if !l.Sidechain {
			tree.Add(l.UUID, cmp.Or(l.Parent, l.Before))
		}
		return true
	}); err != nil {
		return err
	}

	trunk, latest := tree.Trunk(), int32(0)
	dead := make([]bool, len(trunk))
	told := &retelling{Teller: transcript.Teller{To: emit}, events: translator{dir: c.cfg.Dir, home: vet.Home(c.cfg.Harness)}}
	defer f.Report(emit)
	return transcript.Rows(ctx, f, func(r *row) bool {
		if !r.known() {
			f.Unknown(r.Type)
		}
		n := tree.Number(r.UUID)
		if n <= latest || r.Sidechain { // a compaction repeats some rows
			return true
		}
		// The results of parallel calls are off the trunk too, so only the user begins a dead branch.
		if latest, dead[n] = n, dead[tree.Parent(n)] || !trunk[n] && r.said() != nil; !dead[n] {
			told.row(r)
		}
		return true
	})
}

// A retelling passes on what belongs in a history.
type retelling struct {
	driver.Sink
	transcript.Teller
	events translator
	// shell is the id of the latest command that the user ran with "!".
	shell string
}

func (t *retelling) row(r *row) {
	t.Time = transcript.Time(r.Time)
	m, said := &message{UUID: r.UUID, ToolResult: r.ToolResult}, r.said()
	switch raw, prompt := said.String(), typed(said); {
	case prompt != "":
		t.Prompt(r.UUID, prompt)
	case strings.HasPrefix(raw, "<bash-input>"):
		t.shell = r.UUID
		t.Hold(event.Tool{ID: r.UUID, Kind: event.Shell, Name: "Bash", Command: within(raw, "bash-input")})
	case strings.HasPrefix(raw, "<bash-stdout>"):
		if call, held := t.Take(t.shell); held {
			call.Output = within(raw, "bash-stdout") + within(raw, "bash-stderr")
			t.Finish(call, false)
		}
	case r.Subtype == "compact_boundary":
		t.Tell(event.ContextCompacted{Before: r.Compaction.Before, After: r.Compaction.After})
	case r.Type == "assistant" && r.Message.Model != "<synthetic>":
		t.Teller.Model = r.Message.Model
		t.events.assistant(m, &r.Message, &report{Sink: t})
	case r.Type == "user":
		t.events.finishCalls(m, &r.Message, &report{Sink: t})
	}
}

func (t *retelling) Model(string) {}

func (t *retelling) Emit(data event.Data) {
	switch data := data.(type) {
	case event.MessageCompleted:
		t.Tell(data)
	case event.ToolStarted:
		t.Hold(event.Tool(data))
	case event.ToolCompleted:
		t.finish(event.Tool(data), false)
	case event.ToolFailed:
		t.finish(event.Tool(data), true)
	}
}

func (t *retelling) finish(call event.Tool, failed bool) {
	begun, held := t.Take(call.ID)
	if !held && call.Name != "" { // it was given up
		return
	}
	call.Kind, call.Input = begun.Kind, begun.Input
	call.Output, _, _ = strings.Cut(call.Output, "\n\n<system-reminder>")
	t.Finish(call, failed)
}
