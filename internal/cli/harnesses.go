package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) harnessesCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:               "harnesses [NAME...]",
		Short:             "Show which agents are installed and logged in",
		Long:              "Show which agents are installed and logged in, and what to run for those that\nare not. No model is called.",
		Example:           "  reins harnesses\n  reins harnesses claude --format json",
		ValidArgsFunction: a.completeHarnesses,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, names []string) error {
			statuses, err := rt.Probe(ctx, names...)
			if err != nil {
				return err
			}
			if format == formatJSON {
				return a.printJSON(statuses)
			}
			a.listHarnesses(statuses)
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) listHarnesses(statuses []reins.HarnessStatus) {
	var rows [][]console.Span
	for _, h := range statuses {
		style := console.Yellow
		switch h.State {
		case driver.Ready:
			style = console.Green
		case driver.Broken:
			style = console.Red
		}
		rows = append(rows, []console.Span{
			console.Bold(h.Name), style(strings.ReplaceAll(string(h.State), "_", " ")),
			console.Plain(h.Version), console.Plain(h.Auth), console.Plain(h.Fix),
		})
	}
	a.Out.Table([]string{"HARNESS", "STATE", "VERSION", "AUTH", "TO FIX, RUN"}, rows)
	for _, h := range statuses {
		if h.State == driver.Broken || h.State != driver.Ready && h.Fix == "" {
			a.Out.Gap()
			a.Out.Line(console.Bold(h.Name+": "), console.Plain(h.Problem))
		}
	}
}

func (a *app) modelsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:               "models HARNESS",
		Short:             "List the models that an agent offers",
		Example:           "  reins models codex",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeHarnesses),
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			models, err := rt.Models(ctx, args[0])
			switch {
			case err != nil:
				return err
			case format == formatJSON:
				return a.printJSON(models)
			case len(models) == 0:
				a.hint(args[0] + " lists no models.")
				return nil
			}
			var rows [][]console.Span
			for _, m := range models {
				if m.Default {
					m.Name += " (default)"
				}
				rows = append(rows, []console.Span{console.Bold(m.ID), console.Plain(m.Name), console.Plain(strings.Join(m.Efforts, ", "))})
			}
			a.Out.Table([]string{"MODEL", "NAME", "EFFORTS"}, rows)
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) installCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install NAME...",
		Short: "Install agents from their makers' npm packages",
		Long: `Install agents from their makers' npm packages, at the versions that Reins is
tested on. They go in Reins's data folder, and a copy on your PATH comes first.`,
		Example:           "  reins install claude codex",
		Args:              arguments,
		ValidArgsFunction: a.completeHarnesses,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, names []string) error {
			for _, name := range names { // before minutes are spent on those before it
				if err := rt.Check(reins.Prompt{Text: name, Settings: reins.Settings{Harness: name}}); err != nil {
					return err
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

func (a *app) trustCommand() *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust [FOLDER]",
		Short: "Let a project's hooks, plugins and MCP commands run",
		Long: `Let agents run the hooks, plugins and MCP commands of the project that holds
FOLDER, or this one. They run as you and without approval, so read them first.`,
		Example:           "  reins trust\n  reins trust --revoke ~/src/project",
		Args:              arguments,
		ValidArgsFunction: byPosition(completeFolders),
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			change, done := rt.Trust, "Trusted %s: its hooks, plugins and MCP commands may run."
			if revoke {
				change, done = rt.Distrust, "%s is not trusted, and what was always allowed there is forgotten."
			}
			project, err := change(ctx, strings.Join(args, ""))
			if err == nil {
				a.tell(done, project)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take the trust back, with the project's lasting approvals")
	return cmd
}
