package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cluster"
)

const noCluster = "There is no cluster, as no database is set. Start each node with reins serve --database postgres://..., " +
	"and give this command the same --database, or set REINS_DATABASE."

func (a *app) nodesCommand() *cobra.Command {
	cmd := a.nodeListing(&cobra.Command{
		Use:   "nodes",
		Short: "Show and drain the servers of a cluster",
		Long: `Show and drain the servers of a cluster, which is several reins serve on one
database. By itself, this lists them. It needs the database, and no server.`,
		Example: `  reins nodes --database postgres://db.internal/reins
  reins nodes drain worker-2 --wait
  reins nodes undrain worker-2`,
	})
	cmd.AddCommand(
		a.nodeListing(&cobra.Command{Use: "list", Short: "List the nodes"}),
		a.drainCommand(),
		a.withNodes(&cobra.Command{Use: "undrain [NODE...]", Short: "Have nodes take work again; by default, this home's"},
			func(ctx context.Context, rt *reins.Runtime, names []string) error {
				nodes, err := drainAll(ctx, rt, names, false)
				a.tellStates(nodes)
				return err
			}),
		a.withNodes(&cobra.Command{Use: "forget NODE...", Short: "Take nodes that are stopped or down off the list"},
			func(ctx context.Context, rt *reins.Runtime, names []string) error {
				for _, name := range names {
					if err := cluster.Forget(ctx, rt, name); err != nil {
						return err
					}
					a.hint("Forgot " + name + ".")
				}
				return nil
			}),
	)
	return cmd
}

func (a *app) nodeListing(cmd *cobra.Command) *cobra.Command {
	var format string
	formatFlag(cmd, &format, formatText, formatJSON)
	cmd.Args = arguments
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error {
		nodes, err := cluster.List(ctx, rt)
		switch {
		case err != nil:
			return err
		case backstage.Of(rt).Process == nil:
			a.hint(noCluster)
		case len(nodes) == 0:
			a.hint("No node has joined. Start one on this database: reins serve")
		case format == formatText:
			a.listNodes(nodes)
		}
		if format != formatJSON {
			return nil
		}
		var described []rest.Node
		for _, n := range nodes {
			described = append(described, n.Wire())
		}
		return a.printJSON(described)
	})
	return cmd
}

func (a *app) listNodes(nodes []cluster.Node) {
	words := func(list []string) console.Span {
		if len(list) == 0 {
			return console.Dim("-")
		}
		return console.Plain(strings.Join(list, ","))
	}
	var rows [][]console.Span
	for _, n := range nodes {
		state := console.Yellow(string(n.State()))
		switch n.State() {
		case cluster.Up:
			state = console.Green(string(cluster.Up))
		case cluster.Stopped:
			state = console.Dim("stopped " + ago(time.Since(n.Seen)))
		case cluster.Down:
			state = console.Red("down, seen " + ago(time.Since(n.Seen)))
		}
		rows = append(rows, []console.Span{
			console.Bold(n.Name), state, console.Plain(fmt.Sprint(n.Load)), console.Plain(fmt.Sprint(n.Capacity)),
			console.Plain(n.URL), words(n.Labels), words(n.Harnesses),
		})
	}
	a.Out.Table([]string{"NODE", "STATE", "LOAD", "CAPACITY", "URL", "LABELS", "HARNESSES"}, rows)
}

func (a *app) drainCommand() *cobra.Command {
	var wait bool
	var timeout duration
	cmd := &cobra.Command{
		Use:   "drain [NODE...]",
		Short: "Have nodes finish their work and take no more; by default, this home's",
		Long: `Have nodes finish their work and take no more, until they are undrained or
restarted. They go on answering requests. With no name, this drains the node
whose home is this one, as for systemd's ExecStop.`,
		Example: "  reins nodes drain worker-2\n  reins nodes drain --wait --timeout 10m",
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "return only once they have no work left")
	cmd.Flags().VarP(&timeout, "timeout", "t", "wait, but exit with 3 after this `duration`")
	return a.withNodes(cmd, func(ctx context.Context, rt *reins.Runtime, names []string) error {
		nodes, err := drainAll(ctx, rt, names, true)
		if err != nil || !wait && timeout == 0 {
			a.tellStates(nodes)
			return err
		}
		if timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Duration(timeout))
			defer cancel()
		}
		for _, n := range nodes {
			if err := a.awaitDrained(ctx, rt, n); err != nil {
				return err
			}
		}
		return nil
	})
}

func (a *app) awaitDrained(ctx context.Context, rt *reins.Runtime, n cluster.Node) error {
	if n.Load > 0 && n.Alive {
		a.hint(fmt.Sprintf("Waiting for %s, which has %s at work.", n.Name, console.Count(n.Load, "session")))
	}
	switch n, err := cluster.AwaitDrained(ctx, rt, n); {
	case errors.Is(err, context.DeadlineExceeded):
		return &exitError{exitTimeout, fmt.Sprintf("node %s goes on draining, with %s at work; `reins sessions` shows any that waits for an answer",
			n.Name, console.Count(n.Load, "session"))}
	case err != nil:
		return err
	case n.State() == cluster.Up:
		return fmt.Errorf("node %s was undrained or restarted meanwhile, and takes work again", n.Name)
	default:
		a.tellStates([]cluster.Node{n})
		return nil
	}
}

func drainAll(ctx context.Context, rt *reins.Runtime, names []string, drain bool) (nodes []cluster.Node, _ error) {
	for _, name := range names {
		n, err := cluster.Drain(ctx, rt, name, drain)
		if err != nil {
			return nodes, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func (a *app) tellStates(nodes []cluster.Node) {
	for _, n := range nodes {
		a.hint(fmt.Sprintf("%s is %s.", n.Name, n.State()))
	}
}

// withNodes is [app.withRuntime] for a command whose arguments name nodes, all of which
// exist. With none, they are those of this home.
func (a *app) withNodes(cmd *cobra.Command, work func(context.Context, *reins.Runtime, []string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments, a.completeNodes
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, names []string) error {
		process := backstage.Of(rt).Process
		if process == nil {
			return usagef("%s", noCluster)
		}
		nodes, err := cluster.List(ctx, rt)
		if err != nil {
			return err
		}
		var known, here []string
		for _, n := range nodes {
			if known = append(known, n.Name); n.Home == process.Home() {
				here = append(here, n.Name)
			}
		}
		for _, name := range names {
			if !slices.Contains(known, name) {
				return usagef("there is no node %q%s", name, suggest(name, known, "see `reins nodes`"))
			}
		}
		if len(names) > 0 {
			return work(ctx, rt, names)
		} else if len(here) == 0 {
			return usagef("no node has this home; name one of those that `reins nodes` lists, or set REINS_HOME to the server's")
		}
		return work(ctx, rt, here)
	})
	return cmd
}

func (a *app) completeNodes(cmd *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.open(cmd.Context(), func(rt *reins.Runtime) error {
		nodes, err := cluster.List(cmd.Context(), rt)
		for _, n := range nodes {
			names = append(names, cobra.CompletionWithDesc(n.Name, string(n.State())))
		}
		return err
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}
