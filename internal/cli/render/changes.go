package render

import (
	"fmt"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// Patch writes a patch: exactly for a program, and in colour for a person.
func Patch(w *console.Stream, patch string) {
	if !w.Terminal() {
		_ = w.Data(patch) // the console keeps the error
		return
	}
	const header, hunk, binary = 0, 1, 2
	part := header
	for line := range strings.Lines(patch) {
		line = strings.TrimSuffix(line, "\n")
		style := console.Plain
		switch {
		case strings.HasPrefix(line, "diff --git "):
			part, style = header, console.Bold
		case part == binary:
			continue
		case part == header && line == "GIT binary patch":
			part, style, line = binary, console.Dim, "(binary)"
		case strings.HasPrefix(line, "@@"):
			part, style = hunk, console.Cyan
		case part == header:
			style = console.Dim
		case strings.HasPrefix(line, "+"):
			style = console.Green
		case strings.HasPrefix(line, "-"):
			style = console.Red
		}
		w.Line(style(strings.TrimSuffix(line, "\r")))
	}
}

// Stat writes a line for each file, and then their sum.
func Stat(w *console.Stream, files []event.FileChange) {
	var width int
	counts := make([]string, len(files))
	for i, f := range files {
		if counts[i] = fmt.Sprintf("+%d -%d", f.Added, f.Removed); f.Binary {
			counts[i] = "binary"
		}
		width = max(width, len(counts[i]))
	}
	for i, f := range files {
		name, style := showPath(f.Path), console.Yellow
		switch f.Status {
		case event.FileAdded:
			style = console.Green
		case event.FileDeleted:
			style = console.Red
		case event.FileRenamed:
			name = showPath(f.From) + " -> " + name
		case event.FileModified:
		}
		w.Line(style(fmt.Sprintf("%-10s", f.Status)), console.Dim(fmt.Sprintf("%-*s  ", width, counts[i])), console.Plain(name))
	}
	w.Line(console.Dim(sumOf(files)))
}

// showPath quotes a name that could not be told from another as it is.
func showPath(name string) string {
	if quoted := fmt.Sprintf("%q", name); quoted != `"`+name+`"` || strings.TrimSpace(name) != name {
		return quoted
	}
	return name
}

func sumOf(files []event.FileChange) string {
	var added, removed int
	for _, f := range files {
		added, removed = added+f.Added, removed+f.Removed
	}
	return fmt.Sprintf("%s, +%d -%d", console.Count(len(files), "file"), added, removed)
}

func restored(d event.FilesRestored) string {
	if len(d.Runs) == 0 {
		return "Took back an undo: " + sumOf(d.Files)
	}
	return "Undid " + console.Count(len(d.Runs), "run") + ": " + sumOf(d.Files)
}
