package codex

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	archive "github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// History implements [driver.HistoryReader].
func (c *conn) History(ctx context.Context, id string, emit func(event.Event)) error {
	s, err := locate(c.cfg.Harness, id)
	if err != nil {
		return err
	}
	f, err := archive.Open(s.threads[id])
	if err != nil {
		return err
	}
	defer f.Close()
	h := headerOf(ctx, f)
	if dir, _ := filepath.EvalSymlinks(h.Dir); h.Dir != "" && h.Dir != c.cfg.Dir && dir != c.cfg.Dir {
		return driver.ErrSessionGone
	}
	parts, missing := s.lineage(ctx, f, h)
	defer parts.closeBases()

	r := replay{Teller: archive.Teller{To: emit}, dir: c.cfg.Dir, home: vet.Home(c.cfg.Harness), paginated: h.Mode == "paginated"}
	if !r.paginated {
		if r.takenBack, err = takenBack(ctx, f); err != nil {
			return err
		}
	}
	for _, part := range parts {
		if err := archive.Rows(ctx, part.File, func(row *row) bool {
			if part.has(row) && !r.row(row) {
				part.Unknown(cmp.Or(row.Payload.Item.Type, row.Type))
			}
			return part.has(row)
		}); err != nil {
			return err
		}
	}
	for _, part := range parts {
		part.Report(emit)
	}
	if missing != "" {
		emit(archive.Notice("The start of the session is missing: it is in the rollout %s, which cannot be read in %s.", missing, s.home))
	}
	return nil
}

// takenBack returns the prompts, counted from 1, whose turns a legacy rollout rolls back.
func takenBack(ctx context.Context, f *archive.File) (map[int]bool, error) {
	gone, kept, prompts := map[int]bool{}, []int{}, 0
	err := f.Lines(ctx, func(line []byte, _ int64) bool {
		var r row
		switch {
		case !bytes.Contains(line, []byte(`"event_msg"`)) || wire.Unmarshal(line, &r) != nil:
		case r.prompt() != "":
			prompts++
			kept = append(kept, prompts)
		case r.Payload.Type == "thread_rolled_back":
			for range min(r.Payload.Turns, len(kept)) {
				gone[kept[len(kept)-1]], kept = true, kept[:len(kept)-1]
			}
		}
		return true
	})
	return gone, err
}

// scriptTool runs JavaScript that calls the other tools.
const scriptTool = "exec"

// A replay turns rows into events. It tells a call by its event, which says more,
// and by what the model saw only if there is none.
type replay struct {
	archive.Teller
	dir, home string
	paginated bool
	takenBack map[int]bool

	prompts, unnamed int
	// script is the id of the script that runs, until a call of its has been told.
	script string
	// running has the commands that outlived their call, and may outlive their turn.
	running map[string]bool
}

// row reports whether it knows that kind.
func (r *replay) row(row *row) (known bool) {
	p, prompt := &row.Payload, row.prompt()
	if r.Time = archive.Time(row.Time); prompt != "" {
		r.prompts++
	}
	switch {
	case row.Type == "turn_context":
		r.Model = p.Model
	case r.takenBack[r.prompts]:
	case prompt != "":
		r.Prompt(r.name(p.Item.ID), prompt)
	case row.Type == "compacted":
		r.Tell(event.ContextCompacted{})
	case row.Type == "response_item":
		r.response(row)
	case p.Type == "agent_message":
		r.say("", string(p.Message))
	case p.Type == "patch_apply_end":
		edit := storedItem{Type: "FileChange", ID: p.Call, Changes: p.Changes, Stdout: p.Stdout, Stderr: p.Stderr}
		if !p.Success {
			edit.Status = "failed"
		}
		r.item(&edit)
	case p.Type == "item_completed":
		return r.item(&p.Item)
	}
	return row.known()
}

// name makes up an id for what has none.
func (r *replay) name(id string) string {
	if id != "" {
		return id
	}
	r.unnamed++
	return fmt.Sprint("item-", r.unnamed)
}

func (r *replay) say(id, text string) {
	if text != "" {
		r.Tell(event.MessageCompleted{ID: r.name(id), Text: text})
	}
}

func (r *replay) item(it *storedItem) (known bool) {
	switch it.Type {
	case "AgentMessage", "Plan":
		r.say(it.ID, cmp.Or(string(it.Content), it.Text))
		return true
	case "UserMessage", "Reasoning", "HookPrompt", "ContextCompaction", "EnteredReviewMode", "ExitedReviewMode",
		"DynamicToolCall", "FunctionCallOutput", "Extension": // other rows tell these, if anyone should
		return true
	}
	call, failed, known := it.tool()
	if !known {
		return false
	}
	asked, held := r.Take(call.ID)
	switch {
	case held && call.Input == nil:
		call.Input = asked.Input
	case !held && r.running[call.ID]: // it was told without its end
		call.ID += ".end"
	case !held && r.paginated: // a legacy rollout has no events for the script's other calls
		r.Take(r.script)
	}
	if call.Input == nil && call.Command != "" {
		call.Input, _ = wire.Marshal(table{"cmd": call.Command}) // any string encodes
	}
	delete(r.running, it.ID)
	r.Finish(call, failed)
	return true
}

func (r *replay) response(row *row) {
	switch p := &row.Payload; p.Type {
	case "function_call", "custom_tool_call", "local_shell_call":
		if p.Name == scriptTool {
			r.script = p.Call
		}
		r.Hold(r.describe(p.Call, cmp.Or(p.Name, "local_shell"), cmp.Or(string(p.Arguments), string(p.Input), string(p.Action))))
	case "web_search_call":
		if !r.paginated {
			r.Finish(event.Tool{ID: r.name(p.Call), Kind: event.Fetch, Name: "web_search", Input: []byte(p.Action)}, false)
		}
	case "function_call_output", "custom_tool_call_output":
		call, held := r.Take(p.Call)
		if !held {
			return
		}
		var running bool
		if call.Output, call.ExitCode, running = cutStatus(string(p.Output)); running && r.paginated && call.Kind == event.Shell {
			if r.running == nil {
				r.running = map[string]bool{}
			}
			r.running[call.ID] = true
			r.Hold(call)
			return
		}
		// A command or an edit that has run has a status.
		r.Finish(call, call.ExitCode == nil && !running && (call.Kind == event.Shell || call.Kind == event.Edit))
	}
}

// describe says what the model asked for. Its input is JSON, or a patch or a script.
func (r *replay) describe(id, name, input string) event.Tool {
	tool := event.Tool{ID: id, Kind: event.Other, Name: name, Input: []byte(input)}
	if wire.Raw(input).Kind() != '{' || !wire.Valid(tool.Input) {
		tool.Input, _ = wire.Marshal(table{"input": input}) // any string encodes
	}
	var in struct {
		Cmd     string   `json:"cmd"`
		Command wire.Raw `json:"command"`
		Patch   string   `json:"input"`
		Path    string   `json:"path"`
	}
	_ = wire.Unmarshal(tool.Input, &in) // other tools have other inputs
	switch name {
	case shellTool, "shell", "shell_command", "local_shell":
		var words []string
		if wire.Unmarshal(in.Command, &words) != nil {
			_ = wire.Unmarshal(in.Command, &in.Cmd) // it may be missing too
		}
		tool.Kind, tool.Command = event.Shell, cmp.Or(in.Cmd, script(words))
	case patchTool:
		patch, _ := wire.Marshal(table{"command": in.Patch})
		edit := call{Name: patchTool, Input: patch, Dir: r.dir}.action(r.home)
		tool.Kind, tool.Paths, tool.Diff = event.Edit, edit.Paths, edit.Diff
	case imageTool:
		tool.Kind, tool.Paths = event.Read, []string{in.Path}
	}
	return tool
}

// cutStatus parts a result from what Codex wrote about it for the model.
func cutStatus(result string) (output string, code *int, running bool) {
	var old struct {
		Output   string `json:"output"`
		Metadata struct {
			Code *int `json:"exit_code"`
		} `json:"metadata"`
	}
	if strings.HasPrefix(result, `{"output":`) && wire.Unmarshal([]byte(result), &old) == nil && old.Metadata.Code != nil {
		return old.Output, old.Metadata.Code, false
	}
	status, output, found := strings.Cut(result, "\nOutput:\n")
	if !found || !strings.Contains(status, "Wall time") {
		return result, nil, false
	}
	for line := range strings.Lines(status) {
		for _, format := range []string{"Process exited with code %d", "Exit code: %d"} {
			var n int
			if _, err := fmt.Sscanf(line, format, &n); err == nil {
				code = &n
			}
		}
	}
	return output, code, strings.Contains(status, "Process running")
}
