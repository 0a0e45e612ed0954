package opencode

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/textfile"
	"github.com/reins/reins/internal/wire"
)

// arguments has those of all the built-in tools. A value of the wrong type is empty.
type arguments map[string]any

func argumentsOf(input wire.Raw) (args arguments) {
	_ = wire.Unmarshal(input, &args) // a call without them matches no allow rule
	return args
}

func (a arguments) text(name string) string {
	text, _ := a[name].(string)
	return text
}

// describe returns what a tool call in the workspace dir would do.
func describe(id, name string, input wire.Raw, dir string) driver.Action {
	args := argumentsOf(input)
	a := driver.Action{Tool: event.Tool{ID: id, Kind: event.Other, Name: name, Input: json.RawMessage(input)}}
	file := func(path string) []string {
		if path == "" {
			return nil
		}
		return []string{fspath.From(dir, path)}
	}
	switch name {
	case "bash":
		a.Kind, a.Command, a.Title = event.Shell, args.text("command"), args.text("description")
		a.Dir = fspath.From(dir, args.text("workdir"))
	case "read", "lsp":
		a.Kind, a.Paths = event.Read, file(args.text("filePath"))
	case "glob", "grep":
		a.Kind, a.Paths, a.Title = event.Read, file(cmp.Or(args.text("path"), dir)), args.text("pattern")
	case "edit", "write":
		a.Kind, a.Paths = event.Edit, file(args.text("filePath"))
	case "apply_patch":
		a.Kind = event.Edit
		for line := range strings.Lines(args.text("patchText")) {
			for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
				if path, ok := strings.CutPrefix(line, header); ok {
					a.Paths = append(a.Paths, file(trimAsJS(path))...)
				}
			}
		}
	case "webfetch":
		a.Kind, a.URL = event.Fetch, args.text("url")
	case "websearch":
		a.Kind, a.Title = event.Fetch, args.text("query")
	case "task":
		a.Inert, a.Title = true, args.text("description")
	case "todowrite", "question", "skill":
		a.Inert = true
	case "invalid": // what OpenCode makes of a call to a tool that it lacks
		a.Inert, a.Name = true, cmp.Or(args.text("tool"), name)
	}
	return a
}

// jsSpace is white space to JavaScript, whose idea of it differs from Go's.
const jsSpace = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"

func trimAsJS(s string) string { return strings.Trim(s, jsSpace) }

// preview returns the diff that an edit or a write would make, if it can tell.
func preview(call event.Tool, dir string) string {
	if call.Name != "edit" && call.Name != "write" || len(call.Paths) == 0 {
		return ""
	}
	path, args := call.Paths[0], argumentsOf(wire.Raw(call.Input))
	from, to := path, path
	if rel, ok := fspath.Below(dir, path); ok {
		from, to = "a/"+filepath.ToSlash(rel), "b/"+filepath.ToSlash(rel)
	}
	var before string
	if info, err := os.Stat(path); err != nil {
		from = "/dev/null"
	} else if !info.Mode().IsRegular() {
		return ""
	} else if before, err = textfile.Read(path); err != nil {
		return ""
	}
	after, old := args.text("content"), args.text("oldString")
	if call.Name == "edit" {
		if after = args.text("newString"); args["replaceAll"] == true && old != "" {
			after = strings.ReplaceAll(before, old, after)
		} else if old != "" {
			after = strings.Replace(before, old, after, 1)
		}
	}
	return udiff.Unified(from, to, before, after)
}

// details is the metadata of the built-in tools.
type details struct {
	Output  string `json:"output"`
	Exit    *int   `json:"exit"`
	Diff    string `json:"diff"`
	Session string `json:"sessionId"`
}

func (s toolState) details() (d details) {
	_ = wire.Unmarshal(s.Metadata, &d) // another tool's has none
	return d
}

// outcome returns the event that closes a call, given the diff that was foreseen.
func (p part) outcome(dir, foreseen string) event.Data {
	call, d := describe(p.Call, p.Tool, p.State.Input, dir).Tool, p.State.details()
	call.Output = cmp.Or(p.State.Error, p.State.Output)
	if p.State.Status != "completed" || p.Tool == "invalid" {
		return event.ToolFailed(call)
	}
	if call.Kind == event.Edit {
		call.Diff = cmp.Or(d.Diff, foreseen)
	}
	if call.Kind == event.Shell {
		if call.ExitCode = d.Exit; d.Exit == nil || *d.Exit != 0 {
			return event.ToolFailed(call)
		}
	}
	return event.ToolCompleted(call)
}

// artifacts returns the files that a call made, and not those that it only read.
func (p part) artifacts() (files []driver.File) {
	if p.Tool == "read" || p.Tool == "webfetch" {
		return nil
	}
	for _, a := range p.State.Attachments {
		_, encoded, _ := strings.Cut(a.URL, ";base64,")
		if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(data) > 0 {
			files = append(files, driver.File{Name: a.Name, MediaType: a.MediaType, Data: data})
		}
	}
	return files
}

func (p part) plan() (plan event.PlanUpdated, ok bool) {
	var args struct {
		Todos []struct {
			Text   string           `json:"content"`
			Status event.PlanStatus `json:"status"`
		} `json:"todos"`
	}
	if p.Tool != "todowrite" || p.State.Status != "completed" || wire.Unmarshal(p.State.Input, &args) != nil {
		return plan, false
	}
	for _, todo := range args.Todos {
		if todo.Status != "cancelled" {
			plan.Steps = append(plan.Steps, event.PlanStep(todo))
		}
	}
	return plan, true
}
