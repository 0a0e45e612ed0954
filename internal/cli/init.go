package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/flow/starter"
)

func (a *app) initCommand() *cobra.Command {
	var harnesses []string
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Write example flows, experts and a team to .reins",
		Long: `Write three flows, with the experts and the team that they need, to the .reins
folder of the project that holds FOLDER, or this one. No file is overwritten.

  implement  implement, test, and review by another vendor until approved
  review     review from several angles at once, with a merged verdict
  triage     a nightly report on the day's commits and the tests`,
		Example:           "  reins init\n  reins init --harness codex,gemini",
		Args:              arguments,
		ValidArgsFunction: byPosition(completeFolders),
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, args []string) error {
			dir, err := filepath.Abs(strings.Join(args, ""))
			if info, unseen := os.Stat(dir); err != nil || unseen != nil || !info.IsDir() {
				return usagef("%s is not a folder; name the project's", dir)
			}
			return a.writeExamples(ctx, rt, dir, harnesses)
		}),
	}
	cmd.Flags().StringSliceVarP(&harnesses, "harness", "H", nil, "who implements and who reviews, as `NAME,NAME`; by default, two that are ready")
	completeFlag(cmd, "harness", a.completeHarnesses)
	return cmd
}

func (a *app) writeExamples(ctx context.Context, rt *reins.Runtime, dir string, named []string) error {
	if len(named) > 2 {
		return usagef("--harness takes two names at most: who implements, and who reviews")
	}
	statuses, err := rt.Probe(ctx, named...)
	if err != nil {
		return err
	}
	implementer, reviewer := statuses[0], statuses[len(statuses)-1]
	if len(named) == 0 {
		implementer, reviewer = pickPair(statuses, rt.Defaults().Harness)
	}
	files, err := starter.Write(dir, implementer.Name, reviewer.Name)
	for _, f := range files {
		verb := console.Green("wrote ")
		if f.Kept {
			verb = console.Dim("kept  ")
		}
		a.Out.Line(verb, console.Plain(console.OneLine(fromHere(f.Path))))
	}
	if err != nil || !slices.ContainsFunc(files, func(f starter.File) bool { return !f.Kept }) {
		return err
	}
	a.tell("In new experts, %s implements and %s reviews. Check the test command in the flows, then:", implementer.Name, reviewer.Name)
	a.hint(`  reins trust    # flows run commands
  reins flow run review
  reins flow run implement --allow edit -i task="add a --verbose flag"
  reins schedule add --cron "0 3 * * *" --flow triage    # runs under reins serve`)
	for _, h := range slices.CompactFunc([]reins.HarnessStatus{implementer, reviewer}, func(a, b reins.HarnessStatus) bool { return a.Name == b.Name }) {
		if h.Anonymous {
			a.warn(h.Name + " has no login, and would send your code to " + h.Auth + ": log in, or name another in .reins/experts.")
		} else if h.State != driver.Ready {
			a.warn(h.Name + " is not ready: see `reins harnesses " + h.Name + "`, or name another in .reins/experts.")
		}
	}
	return nil
}

// pickPair prefers the default harness, then those that are ready, and for the second another driver.
func pickPair(statuses []reins.HarnessStatus, preferred string) (first, second reins.HarnessStatus) {
	rank := func(h reins.HarnessStatus) int {
		own := !h.Anonymous
		return slices.Index([]bool{h.Name == preferred, own && h.State == driver.Ready, own && h.State != driver.NotInstalled, own, true}, true)
	}
	slices.SortStableFunc(statuses, func(a, b reins.HarnessStatus) int { return rank(a) - rank(b) })
	other := slices.IndexFunc(statuses, func(h reins.HarnessStatus) bool { return h.Driver != statuses[0].Driver })
	return statuses[0], statuses[max(other, 0)]
}
