package antigravity

import (
	"cmp"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// kindOf takes the name of a tool, or of the permission that one needs.
func kindOf(name string) event.Kind {
	switch name {
	case "view_file", "read_file", "list_dir", "find_by_name", "grep_search":
		return event.Read
	case "write_to_file", "write_file", "edit_file", "replace_file_content", "multi_replace_file_content":
		return event.Edit
	case "run_command", "command", "unsandboxed":
		return event.Shell
	case "read_url_content", "read_url", "search_web":
		return event.Fetch
	}
	return ""
}

// describe adds to a what its name and its arguments say.
func describe(a driver.Action) driver.Action {
	var input map[string]wire.Raw       // so that one of the wrong type hides no other
	_ = wire.Unmarshal(a.Input, &input) // without them, the gate assumes the worst
	text := func(name string) (value string) {
		_ = wire.Unmarshal(input[name], &value) // most are absent
		return value
	}
	switch a.Kind = cmp.Or(kindOf(a.Name), a.Kind, event.Other); a.Kind {
	case event.Shell:
		a.Command, a.Dir = cmp.Or(text("CommandLine"), a.Command), cmp.Or(text("Cwd"), a.Dir)
	case event.Fetch:
		a.URL = cmp.Or(text("Url"), a.URL)
	case event.Read, event.Edit:
		for _, name := range []string{"TargetFile", "AbsolutePath", "DirectoryPath", "SearchPath", "SearchDirectory"} {
			if path := text(name); path != "" && !slices.Contains(a.Paths, path) {
				a.Paths = append(slices.Clip(a.Paths), path)
			}
		}
	}
	return a
}
