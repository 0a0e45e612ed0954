package render

import (
	"fmt"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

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
