package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
)

func (a *app) flowCommand() *cobra.Command {
	cmd := a.flowListing(&cobra.Command{
		Use:   "flow",
		Short: "Run, follow, resume or check flows of agents, commands and approvals",
		Long: `Work with flows: YAML files in .reins/flows whose steps are turns of agents,
commands and approvals. With no command, list them and their latest runs.`,
		Example: `  reins init              # write three examples
  reins flow
  reins flow run ship -i task="add a --quiet flag"`,
	})
	cmd.AddCommand(
		a.flowRunCommand(), a.flowListing(&cobra.Command{Use: "list", Short: "List the flows, and their latest runs"}),
		a.flowShowCommand(), a.flowResumeCommand(), a.flowCancelCommand(), a.flowCheckCommand(), a.flowSchemaCommand(),
	)
	return cmd
}

// A flowRun is a flow that was started, as of when it was found.
type flowRun struct {
	*session
	state flow.State
}

// withFlowRun makes cmd's action of work, which gets the flow that its argument names.
func (a *app) withFlowRun(cmd *cobra.Command, work func(context.Context, flowRun) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = arguments, byPosition(a.completeFlowRuns)
	cmd.RunE = a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
		f, err := findFlowRun(ctx, rt, args[0])
		if err != nil {
			return err
		}
		return work(ctx, f)
	})
	return cmd
}

// findFlowRun takes an id, or a flow's name for its latest run in this folder.
func findFlowRun(ctx context.Context, rt *reins.Runtime, word string) (f flowRun, err error) {
	engine := flow.New(rt)
	if f.state, err = engine.Get(ctx, word); errors.Is(err, reins.ErrNotFound) || errors.Is(err, reins.ErrInvalid) {
		f.state, err = latestRunOf(ctx, engine, word)
	}
	if err == nil {
		f.session, err = findSession(ctx, rt, f.state.ID)
	}
	return f, err
}

func latestRunOf(ctx context.Context, engine *flow.Engine, name string) (flow.State, error) {
	for q := (reins.SessionQuery{Dir: ".", Limit: 20}); ; {
		runs, err := engine.List(ctx, q)
		if err != nil {
			return flow.State{}, err
		} else if len(runs) == 0 {
			break
		}
		for _, run := range runs {
			if strings.EqualFold(run.Name, name) {
				return engine.Get(ctx, run.ID)
			}
			q.After = &reins.SessionInfo{ID: run.ID, Updated: run.Updated}
		}
	}
	return flow.State{}, usagef("%q is neither the id of a flow nor one that has run in this folder; `reins flow list` lists them", name)
}

// loadFlow takes the name of one of a folder's flows, or the path of a file.
func loadFlow(ctx context.Context, engine *flow.Engine, dir, word string) (*spec.Flow, error) {
	library, err := engine.Library(ctx, dir)
	if err != nil {
		return nil, err
	}
	load := library.Load
	if spec.IsPath(word) {
		load = library.LoadFile
	}
	f, err := load(word)
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		return nil, usagef("%s has %s, so nothing was run:\n%v", word, console.Count(len(problems), "problem"), problems)
	} else if err != nil {
		return nil, usagef("%v", err)
	}
	return f, nil
}

func (a *app) flowCancelCommand() *cobra.Command {
	return a.withFlowRun(&cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a flow",
		Long:    "Stop a flow, and wait until its steps have ended. It can still be resumed.",
		Example: "  reins flow cancel ship   # its latest run in this folder",
	}, a.cancelFlow)
}

func (a *app) cancelFlow(ctx context.Context, f flowRun) error {
	if !f.state.Status.Going() && f.state.Status != flow.Interrupted {
		a.tell("Flow %s is not running: it is %s.", f.ref(), f.state.Status)
		return nil
	}
	if err := flow.New(f.rt).Cancel(ctx, f.ID()); err != nil {
		return err
	}
	if now, err := flow.New(f.rt).Get(ctx, f.ID()); err != nil || now.Status == flow.Completed { // it may have, after all
		return err
	}
	a.tell("Cancelled %s, a run of %s.", f.ref(), console.OneLine(f.state.Name))
	return nil
}

func (a *app) completeFlowRuns(cmd *cobra.Command, _ []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	_ = a.open(cmd.Context(), func(rt *reins.Runtime) error { // a shell has no use for the error
		runs, err := flow.New(rt).List(cmd.Context(), reins.SessionQuery{Limit: 50})
		for _, run := range runs {
			ids = append(ids, cobra.CompletionWithDesc(run.ID, console.OneLine(run.Name)+", "+string(run.Status)))
		}
		return err
	})
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeFlows leaves a path to the shell.
func (a *app) completeFlows(dir *string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if strings.ContainsAny(typed, `./\`) {
			return []cobra.Completion{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		}
		_ = a.open(cmd.Context(), func(rt *reins.Runtime) error {
			files, err := flowFiles(cmd.Context(), flow.New(rt), *dir)
			for _, file := range files {
				names = append(names, cobra.CompletionWithDesc(console.OneLine(file.Name), console.OneLine(file.Description)))
			}
			return err
		})
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) completeInputs(dir *string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = a.open(cmd.Context(), func(rt *reins.Runtime) error {
			f, err := loadFlow(cmd.Context(), flow.New(rt), *dir, strings.Join(args, ""))
			if err != nil {
				return err
			}
			for _, input := range f.Inputs {
				names = append(names, cobra.CompletionWithDesc(input.Name+"=", console.OneLine(input.Description)))
			}
			return nil
		})
		return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
}
