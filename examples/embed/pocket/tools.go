package pocket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func ownTools() []declaration {
	takes := func(names ...string) any {
		properties := map[string]any{}
		for _, name := range names {
			properties[name] = map[string]string{"type": "string"}
		}
		return map[string]any{"type": "object", "properties": properties, "required": names}
	}
	return []declaration{
		declare("bash", "Run a command in a POSIX shell.", takes("command")),
		declare("read", "Read a file.", takes("path")),
		declare("write", "Write a whole file.", takes("path", "content")),
	}
}

// use makes a call, and returns what to tell the model.
func (c *conn) use(ctx context.Context, t *driver.Turn, call call) (string, error) {
	name, input := call.Function.Name, json.RawMessage(call.Function.Arguments)
	if slices.Contains(c.hub.Tools, name) {
		return c.callHub(ctx, name, input)
	}
	var args struct{ Command, Path, Content string }
	if err := json.Unmarshal(input, &args); err != nil {
		return "", err
	}
	path := args.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.cfg.Dir, path)
	}

	tool := event.Tool{ID: call.ID, Name: name, Input: input}
	var act func() ([]byte, error)
	switch name {
	case "bash":
		tool.Kind, tool.Command = event.Shell, args.Command
		act = func() ([]byte, error) { return c.shell(ctx, args.Command) }
	case "read":
		tool.Kind, tool.Paths = event.Read, []string{path}
		act = func() ([]byte, error) { return os.ReadFile(path) }
	case "write":
		tool.Kind, tool.Paths = event.Edit, []string{path}
		act = func() ([]byte, error) { return nil, os.WriteFile(path, []byte(args.Content), 0o644) }
	default:
		return "", fmt.Errorf("there is no tool %q", name)
	}

	// This one question is all that the four permission modes take.
	t.Emit(event.ToolStarted(tool))
	var output []byte
	var err error
	if verdict := t.Authorize(ctx, driver.Action{Tool: tool}); verdict.Allow {
		output, err = act()
	} else {
		err = errors.New(verdict.Reason)
	}
	if tool.Output = string(output); err != nil {
		t.Emit(event.ToolFailed(tool))
	} else {
		t.Emit(event.ToolCompleted(tool))
	}
	return tool.Output, err
}

// shell runs a command under Reins's guard, so that nothing it starts outlives the program.
func (c *conn) shell(ctx context.Context, command string) ([]byte, error) {
	return c.cfg.Harness.Output(ctx, driver.Command{Program: "sh", Args: []string{"-c", command}, Dir: c.cfg.Dir, MergeStderr: true})
}
