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
			a.listHarnesses(statuses, len(names) > 0)
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

// about describes a driver. It is zero for a harness whose config names none that exists.
func (a *app) about(driverName string) driver.Description {
	for _, d := range a.drivers {
		if about := d.Describe(); about.Name == driverName {
			return about
		}
	}
	return driver.Description{}
}

// listHarnesses gives a row to each that is here, configured or named. Most
// built-in ones are none of these, and share a line.
func (a *app) listHarnesses(statuses []reins.HarnessStatus, named bool) {
	var shown []reins.HarnessStatus
	var onNPM, elsewhere []string
	for _, h := range statuses {
		switch absent := !named && h.State == driver.NotInstalled && h.Name == h.Driver; {
		case absent && h.Fix != "":
			onNPM = append(onNPM, h.Name)
		case absent && a.about(h.Driver).Package.Name == "":
			elsewhere = append(elsewhere, h.Name)
		default:
			shown = append(shown, h)
		}
	}
	if len(shown) > 0 {
		a.tabulateHarnesses(shown, named)
	}
	for _, group := range []struct {
		names []string
		how   string
	}{{onNPM, "`reins install NAME` gets these:"}, {elsewhere, "`reins harnesses NAME` says how to get these:"}} {
		if len(group.names) > 0 {
			a.Out.Gap()
			a.Out.Line(console.Yellow("Not installed. "), console.Plain(group.how))
			a.Out.Wrap(console.Plain(""), 2, console.Bold, strings.Join(group.names, " "))
		}
	}
}

func (a *app) tabulateHarnesses(statuses []reins.HarnessStatus, named bool) {
	var rows [][]console.Span
	for _, h := range statuses {
		state := console.Yellow(spaced(h.State))
		switch {
		case h.State == driver.Ready && h.Cooldown != nil:
			state = console.Yellow("cooling down")
		case h.State == driver.Ready:
			state = console.Green(spaced(h.State))
		case h.State == driver.Broken:
			state = console.Red(spaced(h.State))
		}
		rows = append(rows, []console.Span{
			console.Bold(h.Name), state,
			console.Plain(h.Version), console.Plain(h.Auth), console.Plain(h.Fix),
		})
	}
	a.Out.Table([]string{"HARNESS", "STATE", "VERSION", "AUTH", "TO FIX, RUN"}, rows)
	for _, h := range statuses {
		if h.Cooldown != nil {
			a.Out.Gap()
			a.Out.Line(console.Bold(h.Name+": "), console.Plain(cooling(*h.Cooldown)))
		}
		if h.State == driver.Broken || h.State != driver.Ready && (named || h.Fix == "") {
			a.Out.Gap()
			a.Out.Line(console.Bold(h.Name+": "), console.Plain(h.Problem))
			if how := a.about(h.Driver).Install; h.State == driver.NotInstalled && !strings.Contains(h.Problem, how) {
				a.Out.Line(console.Plain(how))
			}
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
