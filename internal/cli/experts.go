package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/expert"
)

func (a *app) expertsCommand() *cobra.Command {
	cmd := a.withExperts(&cobra.Command{
		Use:   "experts",
		Short: "List or check the experts and teams",
		Long: `List the experts and teams that a session in this folder can use.

Each is a Markdown file with front matter: .reins/experts/NAME.md or
.reins/teams/NAME.md, or the same under experts/ and teams/ beside config.toml.`,
		Example: "  reins experts\n  reins experts check\n  reins run --expert reviewer \"review my changes\"",
	}, a.listExperts)
	cmd.AddCommand(
		a.withExperts(&cobra.Command{Use: "list", Short: "List the experts and teams"}, a.listExperts),
		a.withExperts(&cobra.Command{Use: "check", Short: "Show what is wrong with any file; exit with 2 if one cannot be used"}, a.checkExperts),
	)
	return cmd
}

func (a *app) withExperts(cmd *cobra.Command, work func(set expert.Set, format string) error) *cobra.Command {
	var dir, format string
	cmd.Args = arguments
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		set, err := backstage.HandsOf(rt).Experts(ctx, dir)
		if err != nil {
			return err
		}
		return work(set.Shown(), format)
	})
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the project's `folder`, instead of this one")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) checkExperts(set expert.Set, format string) error {
	broken := map[string]bool{}
	for _, p := range set.Problems {
		if p.Skipped {
			broken[p.Path] = true
		}
		if format == formatText {
			a.printProblem(p.Path, p.Line, p.Skipped, p.Message)
		}
	}
	if format == formatText {
		a.tell("%s and %s can be used.", console.Count(len(set.Experts), "expert"), console.Count(len(set.Teams), "team"))
	} else if err := a.printJSON(set.Problems); err != nil {
		return err
	}
	if len(broken) > 0 {
		return usagef("%s cannot be used", console.Count(len(broken), "file"))
	}
	return nil
}

func (a *app) listExperts(set expert.Set, format string) error {
	if len(set.Problems) > 0 {
		defer a.warn(fmt.Sprintf("Found %s; `reins experts check` says more.", console.Count(len(set.Problems), "problem")))
	}
	if format == formatJSON {
		return a.printJSON(set)
	}
	if len(set.Experts)+len(set.Problems) == 0 {
		a.hint("There are no experts. Write one as .reins/experts/NAME.md, or get some examples with `reins init`.")
	}
	entry := func(name, description, path string, traits ...string) {
		traits = slices.DeleteFunc(traits, func(trait string) bool { return trait == "" })
		a.Out.Line(console.Bold(console.OneLine(name)), console.Plain("  "+console.OneLine(strings.Join(traits, ", "))),
			console.Dim("  "+console.OneLine(path)))
		if description != "" {
			a.Out.Line(console.Plain("  " + console.OneLine(description)))
		}
	}
	for _, e := range set.Experts {
		entry(e.Name, e.Description, e.Path, cmp.Or(e.Harness, "any harness"), e.Model, string(e.Permission), e.Mode)
	}
	for _, t := range set.Teams {
		var members []string
		for _, m := range t.Members {
			members = append(members, m.Name)
		}
		entry(t.Name, t.Description, t.Path, fmt.Sprintf("a team: %s leads %s", t.Lead, strings.Join(members, ", ")))
	}
	return nil
}

func (a *app) roleFlags(cmd *cobra.Command, f *runFlags) {
	cmd.Flags().StringVarP(&f.settings.Expert, "expert", "e", "", "work as the expert of this `name`, or none")
	cmd.Flags().StringVar(&f.settings.Team, "team", "", "lead the team of this `name`, or none")
	for _, kind := range []string{expert.KindExpert, expert.KindTeam} {
		completeFlag(cmd, kind, func(cmd *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			_ = a.open(cmd.Context(), func(rt *reins.Runtime) error { // a shell has nowhere to show it
				set, err := backstage.HandsOf(rt).Experts(cmd.Context(), f.dir)
				names = set.Names(kind)
				return err
			})
			return names, cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// castRole is [app.castHarness] for a run that may have an expert or a team. It
// installs the members' harnesses too.
func (a *app) castRole(ctx context.Context, rt *reins.Runtime, dir string, run reins.Settings, s *session) (string, error) {
	if !a.scripted || run.Expert+run.Team == "" {
		return a.castHarness(ctx, run.Harness, s)
	}
	if s != nil {
		dir = s.info.Dir
	}
	set, err := backstage.HandsOf(rt).Experts(ctx, dir)
	if err != nil {
		return "", err
	}
	data, err := dataDir()
	if err != nil {
		return "", err
	}
	harnesses := set.Harnesses(expert.Member{Expert: run.Expert, Team: run.Team})
	for _, about := range scriptable() {
		if slices.Contains(harnesses[1:], about.Name) {
			if err := a.installOwn(ctx, data, about); err != nil {
				return "", err
			}
		}
	}
	return a.castHarness(ctx, cmp.Or(run.Harness, harnesses[0]), s)
}
