package pi

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/transcript"
)

// History implements [driver.HistoryReader]. A session is a tree, of which this
// reads the branch that Pi would go on from.
func (c *conn) History(ctx context.Context, nativeID string, emit func(event.Event)) error {
	path, err := c.locate(ctx, nativeID)
	if err != nil {
		return err
	}
	f, err := transcript.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	type link struct {
		ID     string `json:"id"`
		Parent string `json:"parentId"`
	}
	tree := transcript.NewTree()
	if err := transcript.Rows(ctx, f, func(l *link) bool { tree.Add(l.ID, l.Parent); return true }); err != nil {
		return err
	}

	type stamped struct {
		entry
		Time string `json:"timestamp"`
	}
	trunk := tree.Trunk()
	r := replay{transcript.Teller{To: emit}, place{c.cfg.Dir, vet.Home(c.cfg.Harness)}}
	defer f.Report(emit)
	return transcript.Rows(ctx, f, func(e *stamped) bool {
		switch r.Time = transcript.Time(e.Time); {
		case e.ID != "" && !trunk[tree.Number(e.ID)]: // the oldest files are plain lists, with no ids
		case e.Type == "message":
			r.message(e.ID, e.Message)
		case e.Type == "compaction":
			r.Tell(event.ContextCompacted{Before: e.Before})
		case !slices.Contains([]string{
			"session", "session_info", "model_change", "thinking_level_change", "usage", "label",
			"branch_summary", "context_edit", "custom", "custom_message",
		}, e.Type):
			f.Unknown(e.Type)
		}
		return true
	})
}

// A replay turns stored messages into events.
type replay struct {
	transcript.Teller
	at place
}

func (r *replay) message(id string, m chatMessage) {
	switch m.Role {
	case "user":
		r.Prompt(id, typed(m.Content))
	case "assistant":
		r.GiveUp()
		if r.Model = m.Model; m.Content.text() != "" {
			r.Tell(event.MessageCompleted{ID: id, Text: m.Content.text()})
		}
		for _, b := range m.Content {
			if b.Type == "toolCall" {
				r.Hold(r.at.describe(b.call))
			}
		}
	case "toolResult":
		tool, held := r.Take(m.CallID)
		if !held {
			tool = r.at.describe(call{ID: m.CallID, Name: m.Tool})
		}
		ended := conclude(tool, result{Content: m.Content, Details: m.Details}, m.IsError)
		if failed, ok := ended.(event.ToolFailed); ok && failed.Kind == event.Shell {
			failed.Output, failed.ExitCode = cutExitCode(failed.Output)
			ended = failed
		}
		r.Tell(ended)
	case "bashExecution":
		r.Finish(event.Tool{ID: id, Name: "bash", Kind: event.Shell, Command: m.Command, Output: m.Output, ExitCode: m.ExitCode}, m.ExitCode == nil)
	}
}

// cutExitCode takes the code out of a command's result, where alone a file has it.
func cutExitCode(result string) (output string, _ *int) {
	const sentence = "Command exited with code "
	if at := strings.LastIndex(result, sentence); at >= 0 {
		if code, err := strconv.Atoi(result[at+len(sentence):]); err == nil {
			return strings.TrimSuffix(result[:at], "\n\n"), &code
		}
	}
	return result, nil
}

// typed returns a prompt's text, with a mark for each image.
func typed(said content) string {
	lines := []string{said.text()}
	for _, b := range said {
		if b.Type == "image" {
			lines = append(lines, "[image]")
		}
	}
	return strings.TrimPrefix(strings.Join(lines, "\n"), "\n")
}
