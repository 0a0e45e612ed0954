package cli

import (
	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/render"
)

// A diffView says how a command prints a diff.
type diffView struct {
	format string
	stat   bool
}

func (v *diffView) flags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&v.stat, "stat", false, "list the files, without the patch")
	formatFlag(cmd, &v.format, formatText, formatJSON)
}

// print says none in place of a diff that is empty.
func (v *diffView) print(a *app, d reins.Diff, none string) error {
	switch {
	case v.format == formatJSON:
		return a.printJSON(d)
	case len(d.Files) == 0:
		a.hint(none)
	case v.stat:
		render.Stat(a.Out, d.Files)
	default:
		render.Patch(a.Out, d.Patch)
	}
	return nil
}
