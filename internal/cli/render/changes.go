package render

import (
	"fmt"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// changed sums up what a run did to the workspace.
func (t *Transcript) changed(d event.FilesChanged) {
	var added, removed int
	for _, file := range d.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	t.remark(console.Cyan("± "), console.Dim(fmt.Sprintf("Changed %s, +%d −%d", console.Count(len(d.Files), "file"), added, removed)))
}
