package gemini

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

// A message is one of a transcript's.
type message struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Time    string `json:"timestamp"`
	Model   string `json:"model"`
	Content prose  `json:"content"`
	// Typed is a prompt before the files that it mentions were put in.
	Typed prose      `json:"displayContent"`
	Calls []toolCall `json:"toolCalls"`
}

type toolCall struct {
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Status string   `json:"status"`
	Time   string   `json:"timestamp"`
	Args   wire.Raw `json:"args"`
	Result []struct {
		Function struct {
			Response struct {
				Output prose `json:"output"`
				Error  prose `json:"error"`
			} `json:"response"`
		} `json:"functionResponse"`
	} `json:"result"`
	Display display `json:"resultDisplay"`
}

// display is what the user was shown of a call, of which only a diff is kept.
type display struct {
	Diff string `json:"fileDiff"`
}

func (d *display) UnmarshalJSON(b []byte) error {
	type plain display
	if wire.Raw(b).Kind() != '{' {
		return nil
	}
	return wire.Unmarshal(b, (*plain)(d))
}

// prose is written as a string, or as a list of parts. What hooks add is left out.
type prose string

func (t *prose) UnmarshalJSON(b []byte) error {
	switch wire.Raw(b).Kind() {
	case '{':
		*t = prose(b)
		return nil
	case '"', 'n':
		return wire.Unmarshal(b, (*string)(t))
	}
	var parts []struct {
		Text    string `json:"text"`
		Thought bool   `json:"thought"`
	}
	err := wire.Unmarshal(b, &parts)
	for _, part := range parts {
		if !part.Thought && !strings.HasPrefix(part.Text, "<hook_context>") {
			*t += prose(part.Text)
		}
	}
	return err
}

// prompt returns what the user said in the message, if anything.
func (m message) prompt() string {
	text := string(cmp.Or(m.Typed, m.Content))
	if m.Type != "user" || strings.HasPrefix(text, "<session_context>") || text == "System: Please continue." {
		return ""
	}
	return text
}

func (m message) retell(t *transcript.Teller, dir string) {
	if prompt := m.prompt(); prompt != "" {
		t.Prompt(m.ID, prompt)
	}
	if m.Type != "gemini" {
		return
	}
	t.GiveUp()
	if t.Model = cmp.Or(m.Model, t.Model); m.Content != "" {
		t.Tell(event.MessageCompleted{ID: m.ID, Text: string(m.Content)})
	}
	waiting := false // the calls of a message are told in their order
	for _, c := range m.Calls {
		t.Time = transcript.Time(cmp.Or(c.Time, m.Time))
		if waiting = waiting || c.Status != "success" && c.Status != "error" && c.Status != "cancelled"; waiting {
			t.Hold(c.tool(dir))
		} else {
			t.Finish(c.tool(dir), c.Status != "success")
		}
	}
}

func (c toolCall) tool(dir string) event.Tool {
	var args struct {
		Command string `json:"command"`
		File    string `json:"file_path"`
	}
	_ = wire.Unmarshal(c.Args, &args) // other tools have others
	var paths []string
	if filepath.IsAbs(args.File) {
		paths = []string{args.File}
	} else if args.File != "" {
		paths = []string{filepath.Join(dir, args.File)}
	}
	call := event.Tool{ID: c.ID, Name: c.Name, Kind: event.Other, Input: []byte(c.Args)}
	for _, result := range c.Result {
		call.Output += string(cmp.Or(result.Function.Response.Output, result.Function.Response.Error))
	}
	if inner, wrapped := strings.CutPrefix(call.Output, "<untrusted_context>\n"); wrapped {
		call.Output = strings.TrimSuffix(inner, "\n</untrusted_context>")
	}
	switch c.Name {
	case "run_shell_command":
		call.Kind, call.Command = event.Shell, args.Command
		call.Output, call.ExitCode = cutStatus(call.Output)
	case "write_file", "replace":
		call.Kind, call.Paths = event.Edit, paths
		call.Diff = c.Display.Diff[max(0, strings.Index(c.Display.Diff, "--- ")):]
	case "read_file":
		call.Kind, call.Paths = event.Read, paths
	case "list_directory", "glob", "grep_search", "read_many_files":
		call.Kind = event.Read
	case "web_fetch", "google_web_search":
		call.Kind = event.Fetch
	}
	return call
}

// cutStatus parts a command's output from the lines that follow it. There is an
// exit code only if it is not zero.
func cutStatus(result string) (output string, code *int) {
	output, labelled := strings.CutPrefix(result, "Output: ")
	if !labelled {
		return result, nil
	}
	if at := strings.LastIndex(output, "\nProcess Group PGID: "); at >= 0 {
		output = output[:at]
	}
	if at := strings.LastIndex(output, "\n"); at >= 0 {
		var n int
		if _, err := fmt.Sscanf(output[at+1:], "Exit Code: %d", &n); err == nil {
			return output[:at], &n
		}
	}
	return output, nil
}
