package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/rehearsal"
)

func (a *app) flowResumeCommand() *cobra.Command {
	var f flowFlags
	cmd := a.withFlowRun(&cobra.Command{
		Use:   "resume ID",
		Short: "Carry on a flow that has stopped, or follow one that is running",
		Long: `Carry on a flow that failed, was cancelled or was interrupted, as it was defined
when it began. No step that has finished runs again. Flags are laid over those
of its start.

A flow that another process is running is followed, and Ctrl-C leaves it going.
One that has completed is shown again, with its output.`,
		Example: `  reins flow resume ship   # its latest run in this folder
  reins flow resume ship --max-cost 10 --rerun`,
	}, func(ctx context.Context, found flowRun) error {
		f.Resume = found.ID()
		switch {
		case found.taken():
			return a.followFlow(ctx, found, &f)
		case rehearsal.Is(found.state.Summary) && !a.scripted:
			return usagef("flow %s began on the scripted model; pass --scripted", found.ref())
		case a.scripted && !rehearsal.Is(found.state.Summary):
			return usagef("flow %s began on real models; leave out --scripted", found.ref())
		case a.scripted && f.Settings.Harness != "":
			if _, err := a.castHarness(ctx, f.Settings.Harness, nil); err != nil {
				return err
			}
		}
		return a.runFlow(ctx, found.rt, &f)
	})
	cmd.Flags().BoolVar(&f.Rerun, "rerun", false, "run again, without asking, commands that were cut short")
	a.flowFlags(cmd, &f)
	return cmd
}

// taken reports whether there is nothing to resume, but only a run to follow.
func (f flowRun) taken() bool { return f.state.Status.Going() || f.state.Status == flow.Completed }

func (f flowRun) flow() flow.Flow {
	if f.state.Status == flow.Queued {
		return flow.Flow{Session: f.Session}
	}
	return flow.Flow{Session: f.Session, Run: f.Run(f.state.Run)}
}

// followRival returns why a flow was not begun, unless another process was quicker to resume it.
func (a *app) followRival(ctx context.Context, rt *reins.Runtime, f *flowFlags, why error) error {
	if f.Resume != "" {
		if found, err := findFlowRun(ctx, rt, f.Resume); err == nil && found.taken() {
			return a.followFlow(ctx, found, f)
		}
	}
	return why
}

func (a *app) followFlow(ctx context.Context, found flowRun, f *flowFlags) error {
	switch {
	case found.state.Status == flow.Completed:
		a.hint("The flow has completed, so nothing runs again. Start another: reins flow run " + console.Quote(found.state.Name))
	case !f.detach && found.state.Status == flow.Queued:
		a.hint("Following the flow, which is queued with its own settings. Ctrl-C leaves it so.")
	case !f.detach:
		a.hint("Following the flow, which another process is running with its own settings. Ctrl-C leaves it going.")
	}
	if f.detach {
		return a.announceFlow(found, f.format)
	}
	w := a.newFlowWatcher(found.session, f.format)
	w.waits, w.bystander = true, true
	return w.watchPlaced(ctx, found.flow())
}
