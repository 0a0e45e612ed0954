package cli

import (
	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) printPatch(d reins.Diff)            { render.Patch(a.Out, d.Patch) }
func (a *app) printStat(files []event.FileChange) { render.Stat(a.Out, files) }
