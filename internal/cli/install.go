package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install NAME...",
		Short: "Install agents from their makers' npm packages",
		Long: `Install agents from their makers' npm packages, at the versions that Reins is
tested on. They go in Reins's data folder, and a copy on your PATH comes first.`,
		Example: "  reins install claude codex",
		Args: func(cmd *cobra.Command, names []string) error {
			if err := arguments(cmd, names); err != nil {
				return fmt.Errorf("%w\nNAME is %s", err, oneOf(a.installable()))
			}
			return nil
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return a.installable(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, names []string) error {
			for _, name := range names { // before minutes are spent on those before it
				if err := rt.Check(reins.Prompt{Text: name, Settings: reins.Settings{Harness: name}}); err != nil {
					return err
				}
				if about := a.about(name); about.Name != "" && about.Package.Name == "" {
					return usagef("Reins has no npm package to install for %s. %s", name, cmp.Or(about.Install, "Install it as its maker says."))
				}
			}
			for _, name := range names {
				if err := rt.Install(ctx, name, a.Err); err != nil {
					return err
				}
				a.Err.Line(console.Green("✓ "), console.Plain(name+" is installed."))
			}
			a.hint("`reins harnesses` shows what is logged in.")
			return nil
		}),
	}
}

// installable names the built-in harnesses that have an npm package.
func (a *app) installable() (names []string) {
	for _, d := range a.drivers {
		if about := d.Describe(); about.Package.Name != "" {
			names = append(names, about.Name)
		}
	}
	return names
}
