package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/aymanbagabas/go-udiff"
	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A call is a tool call, as its patches so far describe it.
type call struct {
	driver.Action
	// name, kind and status are the agent's own words.
	name, kind, status string
	hub                hubMatch
	// files are the images and the like in its latest content.
	files []content
	// turn is the mapper of the turn that opened it.
	turn *mapper
	// announced is what the last ToolStarted said, and streamed the output
	// that has gone out as deltas.
	announced *event.Tool
	streamed  string
	// unlogged is set if it is only a request about another call.
	unlogged bool
	// denied makes it fail, although some agents report such a call as completed.
	denied atomic.Bool
}

func (c *call) ended() bool { return c.status == "completed" || c.status == "failed" }

// patch applies p and reports what is new.
func (c *call) patch(p *toolCall) {
	if c.ended() {
		return
	}
	c.merge(p)
	if correct := c.turn.profile.tool; correct != nil {
		correct(c, p)
	}
	if c.recognise(p) || c.unlogged {
		return
	}
	if c.ended() && (c.denied.Load() || c.ExitCode != nil && *c.ExitCode != 0) {
		c.status = "failed"
	}

	opening := c.Tool
	opening.Output, opening.ExitCode = "", nil
	if c.announced == nil || !c.ended() && !reflect.DeepEqual(*c.announced, opening) {
		c.announced = &opening
		c.turn.sink.Emit(event.ToolStarted(opening))
	}
	switch c.status {
	case "completed":
		if c.Kind != event.Read { // which made nothing
			for _, file := range c.files {
				c.turn.keep(c.ID, file)
			}
		}
		c.turn.sink.Emit(event.ToolCompleted(c.Tool))
	case "failed":
		c.turn.sink.Emit(event.ToolFailed(c.Tool))
	case "in_progress":
		// A patch holds all the output so far.
		if more, ok := strings.CutPrefix(c.Output, c.streamed); ok && more != "" {
			c.streamed = c.Output
			c.turn.sink.Emit(event.ToolDelta{ID: c.ID, Output: more})
		}
	}
}

func (c *call) merge(p *toolCall) {
	c.ID = p.ID
	c.name, c.kind, c.status = cmp.Or(p.Name, c.name), cmp.Or(p.ToolKind, c.kind), cmp.Or(p.Status, c.status)
	c.Title = cmp.Or(p.Title, c.Title)
	c.Name = cmp.Or(p.Name, c.Name, p.ToolKind, "tool")
	if p.ToolKind != "" || c.Kind == "" {
		c.Kind = kindOf(p.ToolKind)
	}
	for _, location := range p.Locations {
		c.touches(location.Path)
	}
	if p.Input.Kind() == '{' {
		c.Input = json.RawMessage(p.Input)
	}
	c.readInput()
	c.readContent(p.Content)
	c.readOutput(p.Output)
	if c.status == "" || c.status == "pending" {
		c.Output = "" // so far, content describes the call
	}
}

func kindOf(kind string) event.Kind {
	switch kind {
	case "read", "search":
		return event.Read
	case "edit", "delete", "move":
		return event.Edit
	case "execute":
		return event.Shell
	case "fetch":
		return event.Fetch
	}
	return event.Other
}

// touches adds to the call's paths. None is dropped, so the gate sees them all.
func (c *call) touches(path string) {
	if path != "" && !slices.Contains(c.Paths, path) {
		c.Paths = append(slices.Clip(c.Paths), path)
	}
}

// readInput looks for the names that agents commonly give their arguments. A
// title is prose, and never taken for a command.
func (c *call) readInput() {
	var input map[string]any
	if c.Input == nil || wire.Unmarshal(c.Input, &input) != nil {
		return
	}
	switch c.Kind {
	case event.Shell:
		c.Command = commandLine(input["command"], input["args"])
		c.Dir, _ = input["cwd"].(string)
	case event.Fetch:
		c.URL, _ = input["url"].(string)
	case event.Read, event.Edit:
		for _, key := range []string{"path", "file_path", "filePath"} {
			if path, _ := input[key].(string); filepath.IsAbs(path) || len(c.Paths) == 0 {
				c.touches(path)
			}
		}
	}
}

// commandLine takes a line of shell or a list of words, and any further words.
// It returns nothing rather than a part.
func commandLine(command, args any) string {
	var line []string
	words, isList := command.([]any)
	if text, ok := command.(string); ok {
		line = append(line, text)
	} else if !isList {
		return ""
	}
	more, isList := args.([]any)
	if args != nil && !isList {
		return ""
	}
	for _, word := range slices.Concat(words, more) {
		text, isText := word.(string)
		quoted, err := syntax.Quote(text, syntax.LangBash)
		if !isText || err != nil {
			return ""
		}
		line = append(line, quoted)
	}
	return strings.Join(line, " ")
}

func (c *call) readContent(content []toolContent) {
	if content == nil {
		return
	}
	var texts []string
	var diff strings.Builder
	c.files = nil
	for _, item := range content {
		if item.Type == "diff" {
			c.touches(item.Path)
			diff.WriteString(udiff.Unified(item.Path, item.Path, item.OldText, item.NewText))
		} else if item.Type == "terminal" {
			texts = append(texts, c.readTerminal(item.Terminal))
		} else if item.Content.encoded() != "" {
			c.files = append(c.files, item.Content)
		} else if text := cmp.Or(item.Content.Text, item.Content.Resource.Text); text != "" {
			texts = append(texts, text)
		}
	}
	c.Output = strings.Join(texts, "\n")
	c.Diff = cmp.Or(diff.String(), c.Diff)
}

func (c *call) readOutput(raw wire.Raw) {
	var result struct {
		Output string `json:"output"`
		Snake  *int   `json:"exit_code"`
		Camel  *int   `json:"exitCode"`
	}
	switch raw.Kind() {
	case '"':
		_ = wire.Unmarshal(raw, &result.Output)
	case '{':
		_ = wire.Unmarshal(raw, &result) // its shape is the agent's choice
	default:
		return
	}
	c.ExitCode = cmp.Or(result.Snake, result.Camel, c.ExitCode)
	c.Output = cmp.Or(c.Output, result.Output)
}
