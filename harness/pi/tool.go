package pi

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

// previewLimit is the size of the largest file whose change is worked out beforehand.
const previewLimit = 1 << 20

func (p place) describe(c call) event.Tool {
	// Pi ignores an argument that the tool lacks, whatever its type. It must not
	// end the decoding, and so hide those that follow.
	var in struct {
		Command any `json:"command"`
		Path    any `json:"path"`
	}
	_ = wire.Unmarshal(c.Args, &in) // Pi refuses arguments that are no object
	command, _ := in.Command.(string)
	path, _ := in.Path.(string)
	tool := event.Tool{ID: c.ID, Name: c.Name, Kind: event.Other, Input: []byte(c.Args)}
	switch c.Name {
	case "bash", "powershell":
		tool.Kind, tool.Command = event.Shell, command
	case "edit", "write":
		if tool.Kind = event.Edit; path != "" {
			tool.Paths = []string{p.resolve(path)}
		}
	case "read":
		if tool.Kind = event.Read; path != "" {
			tool.Paths = []string{respell(p.resolve(path))}
		}
	case "grep", "find", "ls":
		tool.Kind, tool.Paths = event.Read, []string{p.resolve(path)}
	}
	return tool
}

// conclude returns the event that closes a call.
func conclude(tool event.Tool, r result, failed bool) event.Data {
	var extra struct {
		Patch    string `json:"patch"`
		ExitCode *int   `json:"exit_code"`
	}
	// Each tool gives these its own shape, or none.
	switch tool.Kind {
	case event.Shell:
		_ = wire.Unmarshal(r.Structured, &extra)
	case event.Edit:
		_ = wire.Unmarshal(r.Details, &extra)
	}
	tool.Output, tool.ExitCode, tool.Diff = r.Content.text(), extra.ExitCode, cmp.Or(tool.Diff, extra.Patch)
	if failed {
		tool.Diff = ""
		return event.ToolFailed(tool)
	}
	return event.ToolCompleted(tool)
}

// preview returns the diff that an edit would make now, or nothing if it cannot tell.
func (p place) preview(tool event.Tool) string {
	if tool.Kind != event.Edit || len(tool.Paths) == 0 {
		return ""
	}
	path := tool.Paths[0]
	from, to := path, path
	if rel, ok := fspath.Below(p.dir, path); ok {
		from, to = "a/"+filepath.ToSlash(rel), "b/"+filepath.ToSlash(rel)
	}
	var before []byte
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		from = "/dev/null"
	} else if err != nil || !info.Mode().IsRegular() || info.Size() > previewLimit {
		return ""
	} else if before, err = os.ReadFile(path); err != nil {
		return ""
	}
	return diff(from, to, string(before), tool)
}

func diff(from, to, before string, tool event.Tool) string {
	var in struct {
		Content string `json:"content"`
		Edits   []struct {
			Old string `json:"oldText"`
			New string `json:"newText"`
		} `json:"edits"`
	}
	if wire.Unmarshal(tool.Input, &in) != nil {
		return ""
	}
	if tool.Name == "write" {
		return udiff.Unified(from, to, before, in.Content)
	}
	// Pi matches each edit against the file as it was, with line endings made LF.
	before = strings.ReplaceAll(before, "\r\n", "\n")
	var pairs []string
	for _, edit := range in.Edits {
		if strings.Count(before, edit.Old) != 1 {
			return ""
		}
		pairs = append(pairs, edit.Old, edit.New)
	}
	return udiff.Unified(from, to, before, strings.NewReplacer(pairs...).Replace(before))
}
