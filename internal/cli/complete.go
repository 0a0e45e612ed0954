package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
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

func completeFiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

// completeRules leaves room for a pattern after the kind.
var completeRules = cobra.FixedCompletions(
	[]string{string(event.Read), string(event.Edit), string(event.Shell), string(event.Fetch), string(event.Other)},
	cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace,
)

// completeFeatures completes the last of a list, and leaves room for a comma.
func completeFeatures(_ *cobra.Command, _ []string, typed string) (lists []cobra.Completion, _ cobra.ShellCompDirective) {
	before := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, name := range featureNames() {
		if !slices.Contains(strings.Split(before, ","), name) {
			lists = append(lists, before+name)
		}
	}
	return lists, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

func (a *app) completeModels(f *runFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, m := range a.offered(cmd.Context(), f) {
			names = append(names, cobra.CompletionWithDesc(console.OneLine(m.ID), console.OneLine(m.Name)))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeEfforts(f *runFlags) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (levels []cobra.Completion, _ cobra.ShellCompDirective) {
		for _, m := range a.offered(cmd.Context(), f) {
			for _, level := range m.Efforts {
				if level = console.OneLine(level); cmp.Or(f.settings.Model, m.ID) == m.ID && !slices.Contains(levels, level) {
					levels = append(levels, level)
				}
			}
		}
		return levels, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// offered returns the models of the harness that the flags typed so far choose, if they choose one.
func (a *app) offered(ctx context.Context, f *runFlags) (models []driver.Model) {
	_ = a.open(ctx, func(rt *reins.Runtime) (err error) {
		name := f.settings.Harness
		if s, _ := f.find(ctx, rt); s != nil {
			name = cmp.Or(name, s.info.Settings.Harness)
		}
		models, err = rt.Models(ctx, name)
		return err
	})
	return models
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
		infos, err := rt.Sessions(cmd.Context(), reins.SessionQuery{Limit: sessionsSuggested})
		for _, info := range infos {
			names = append(names, cobra.CompletionWithDesc(cmp.Or(info.Name, info.ID), console.OneLine(info.Title)))
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
