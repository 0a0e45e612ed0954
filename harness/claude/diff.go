package claude

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/wire"
)

// preview returns the diff that an Edit or a Write would make to a file that
// holds before, or nothing if it cannot tell.
func preview(call event.Tool, dir, before string, created bool) string {
	var in struct {
		Content    *string `json:"content"`
		Old        string  `json:"old_string"`
		New        string  `json:"new_string"`
		Everywhere bool    `json:"replace_all"`
	}
	if call.Name == "NotebookEdit" || wire.Unmarshal(call.Input, &in) != nil {
		return ""
	}
	from, to := labels(call.Paths[0], dir, created)
	if call.Name == "Write" && in.Content != nil {
		return udiff.Unified(from, to, before, *in.Content)
	}
	// It matches against the file with its line endings made LF.
	before = strings.ReplaceAll(before, "\r\n", "\n")
	if !strings.Contains(before, in.Old) {
		return ""
	}
	times := 1
	if in.Everywhere {
		times = -1
	}
	return udiff.Unified(from, to, before, strings.Replace(before, in.Old, in.New, times))
}

// editDiff returns the diff that an edit made, given its result.
func editDiff(call event.Tool, dir string, result wire.Raw) string {
	var r struct {
		Type     string  `json:"type"`
		Original *string `json:"originalFile"`
		Hunks    []struct {
			OldStart int      `json:"oldStart"`
			OldLines int      `json:"oldLines"`
			NewStart int      `json:"newStart"`
			NewLines int      `json:"newLines"`
			Lines    []string `json:"lines"`
		} `json:"structuredPatch"`
	}
	if len(call.Paths) == 0 || wire.Unmarshal(result, &r) != nil {
		return ""
	}
	if created := r.Type == "create"; created || r.Original != nil {
		if diff := preview(call, dir, *cmp.Or(r.Original, new("")), created); diff != "" {
			return diff
		}
	}
	if len(r.Hunks) == 0 {
		return ""
	}
	// Its own hunks are second best, as they turn leading tabs into spaces.
	var diff strings.Builder
	from, to := labels(call.Paths[0], dir, false)
	fmt.Fprintf(&diff, "--- %s\n+++ %s\n", from, to)
	for _, h := range r.Hunks {
		fmt.Fprintf(&diff, "@@ -%d,%d +%d,%d @@\n%s\n", h.OldStart, h.OldLines, h.NewStart, h.NewLines, strings.Join(h.Lines, "\n"))
	}
	return diff.String()
}

// labels names a file's two versions, as git does for one in the workspace.
func labels(path, dir string, created bool) (from, to string) {
	path = fspath.Short(dir, path)
	from, to = path, path
	if filepath.IsLocal(path) {
		from, to = "a/"+filepath.ToSlash(path), "b/"+filepath.ToSlash(path)
	}
	if created {
		from = "/dev/null"
	}
	return from, to
}
