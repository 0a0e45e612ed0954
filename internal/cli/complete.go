package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // the name is misspelled
	}
}

// byPosition completes each argument in its own way, and none after the last.
func byPosition(completers ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completers[len(args)](cmd, args, typed)
	}
}

func completeFolders(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func (a *app) completeHarnesses(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.open(cmd.Context(), func(rt *reins.Runtime) error { // a shell has no use for the error
		names = rt.Harnesses()
		return nil
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeSessions(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.open(cmd.Context(), func(rt *reins.Runtime) error {
		infos, err := rt.Sessions(cmd.Context(), reins.Query{})
		for _, info := range infos {
			names = append(names, cobra.CompletionWithDesc(cmp.Or(info.Name, info.ID), console.OneLine(info.Title)))
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
