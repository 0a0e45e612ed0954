package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
	"github.com/reins/reins/internal/rehearsal"
)

// A flowOrder starts or resumes a flow, in this process or in a keeper.
type flowOrder struct {
	// Resume is the id of the flow to carry on, if there is one already.
	Resume string
	Rerun  bool

	Flow     spec.Pinned
	Dir, By  string
	Inputs   json.RawMessage
	Worktree bool
	Labels   []string

	Settings reins.Settings
	Wait     bool
	// Queue leaves it to the nodes of a cluster, even if this process could run it.
	Queue bool
}

func (o *flowOrder) begin(ctx context.Context, rt *reins.Runtime) (flow.Flow, error) {
	if o.Resume != "" {
		return flow.New(rt).Resume(ctx, o.Resume, flow.ResumeOptions{Wait: o.Wait, Rerun: o.Rerun, Settings: o.Settings, Here: !o.Queue})
	}
	f, err := o.Flow.Load()
	if err != nil {
		return flow.Flow{}, err
	}
	return flow.New(rt).Start(ctx, flow.Options{
		Flow: f, Dir: o.Dir, Inputs: o.Inputs, Settings: o.Settings, Worktree: o.Worktree, Wait: o.Wait, By: o.By,
		Labels: o.Labels, Here: !o.Queue,
	})
}

// keep is [errand.do] for a flow.
func (o *flowOrder) keep(ctx context.Context, rt *reins.Runtime, send func(receipt)) error {
	f, err := o.begin(ctx, rt)
	if err != nil {
		return err
	}
	send(receipt{Run: f.ID()})
	if f.Run != nil {
		if _, _ = f.Run.Result(ctx); ctx.Err() == nil { // the log has the outcome
			f.Settle()
		}
	}
	return nil
}

// flowFlags are those that `reins flow run` and `reins flow resume` share.
type flowFlags struct {
	flowOrder
	format, onRequest string
	detach            bool
}

func (a *app) flowFlags(cmd *cobra.Command, f *flowFlags) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.Settings.Harness, "harness", "H", "", "the `name` of the agent for steps that name none")
	rightsFlags(cmd, &f.Settings, &f.onRequest)
	flags.Lookup("trust").Usage = "let the project's flows, hooks and plugins run commands"
	flags.Lookup("on-request").Usage = "the `action` on an agent's request: deny or wait"
	budgetFlags(cmd, &f.Settings)
	flags.Lookup("max-cost").Usage = "stop the flow at this many US `dollars`"
	flags.Lookup("max-tokens").Usage = "stop the flow at this `number` of tokens, such as 500k"
	flags.BoolVar(&f.Queue, "queue", false, "in a cluster, run it on a node and not in this terminal")
	formatFlag(cmd, &f.format, formatText, formatJSON, formatQuiet)
	flags.BoolVarP(&f.detach, "detach", "d", false, "run in the background; print the flow's id")
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
}

func (a *app) flowRunCommand() *cobra.Command {
	var f flowFlags
	var inputs inputFlags
	cmd := &cobra.Command{
		Use:   "run FLOW",
		Short: "Run a flow, by its name or its file",
		Long: `Run a flow, by its name or its file. Its output goes to stdout, and what its
steps do to stderr. The permission flags are the most that any step may do.

An approval step asks on a terminal, and otherwise waits for reins answer.
Ctrl-C cancels the flow, and reins flow resume carries it on.

In a cluster it runs on a node if it is detached, or needs a label or a harness
that is not defined here, and otherwise in this terminal.

The exit codes are those of reins run.`,
		Example: `  reins flow run ship -i task="add a --quiet flag" --allow edit
  git diff | reins flow run explain --input-file diff=-
  reins flow run ./try.yaml --inputs inputs.json --worktree --detach`,
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeFlows(&f.Dir)),
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			loaded, err := loadFlow(ctx, flow.New(rt), f.Dir, args[0])
			if err != nil {
				return err
			}
			if f.Inputs, err = a.readInputs(ctx, inputs, loaded); err != nil {
				return err
			}
			if _, err := loaded.Bind(f.Inputs); err != nil {
				return usagef("%v\nUsage: %s", err, flowUsage(args[0], loaded))
			}
			if err := a.castFlow(ctx, rt, &f.flowOrder, loaded); err != nil {
				return err
			}
			f.Flow, f.By = loaded.Pin(), rehearsal.Starter("the command line", a.scripted)
			return a.runFlow(ctx, rt, &f)
		}),
	}
	inputs.add(cmd)
	cmd.Flags().StringVarP(&f.Dir, "dir", "C", "", "the `folder` to work in, instead of this one")
	cmd.Flags().BoolVarP(&f.Worktree, "worktree", "w", false, "have all steps work in one git worktree and branch")
	labelFlag(cmd, &f.Labels)
	a.flowFlags(cmd, &f)
	completeFlag(cmd, "dir", completeFolders)
	completeFlag(cmd, "input", a.completeInputs(&f.Dir))
	completeFlag(cmd, "input-file", a.completeInputs(&f.Dir))
	return cmd
}

// flowUsage is the command that runs a flow, with its inputs.
func flowUsage(word string, f *spec.Flow) string {
	usage := []string{"reins flow run", console.Quote(word)}
	for _, input := range f.Inputs {
		flag := fmt.Sprintf("-i %s=<%s>", input.Name, input.Type)
		if input.Default != nil {
			flag = "[" + flag + "]"
		}
		usage = append(usage, flag)
	}
	return strings.Join(usage, " ")
}

// castFlow is [app.castHarness] for every harness that a flow can reach.
func (a *app) castFlow(ctx context.Context, rt *reins.Runtime, o *flowOrder, f *spec.Flow) error {
	if !a.scripted {
		return nil
	}
	names, err := rehearsal.Harnesses(ctx, rt, o.Dir, f)
	if err != nil {
		return err
	}
	data, err := dataDir()
	if err != nil {
		return err
	}
	for _, name := range names {
		if !slices.Contains(scriptableNames(), name) {
			return usagef("flow %s uses harness %q, which cannot be scripted; those that can are %s", f.Name, name, oneOf(scriptableNames()))
		}
		if err := a.installOwn(ctx, data, a.about(name)); err != nil {
			return err
		}
	}
	o.Settings.Harness, err = a.castHarness(ctx, o.Settings.Harness, nil)
	return err
}

func (a *app) runFlow(ctx context.Context, rt *reins.Runtime, f *flowFlags) error {
	f.Wait = f.onRequest == onRequestWait || f.onRequest == "" && (f.detach || a.Keyboard() != nil)
	if f.Queue && place.Of(rt) == nil {
		return usagef("--queue leaves a flow to the nodes of a cluster, and no database is configured; pass --database, or leave it out")
	}
	if f.detach {
		return a.detachFlow(ctx, rt, f)
	}
	begun, err := f.begin(ctx, rt)
	if err != nil {
		return a.followRival(ctx, rt, f, err)
	}
	s, err := describe(context.WithoutCancel(ctx), rt, begun.Session) // the watcher must get to cancel it
	if err != nil {
		return err
	}
	w := a.newFlowWatcher(s, f.format)
	w.waits = f.Wait
	return w.watchPlaced(ctx, begun)
}
