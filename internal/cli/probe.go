package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
)

type probeFlags struct {
	live, yes bool
	only      featureList
	format    string
}

func (a *app) probeCommand() *cobra.Command {
	var f probeFlags
	cmd := &cobra.Command{
		Use:   "probe [HARNESS...]",
		Short: "Check what works on the versions that you have",
		Long: `Check what works on the versions that you have: those named, or all that are
installed. Each agent runs on a scripted model, in an empty home and without your
variables, so no login is used and no token spent. What is found is kept for
reins features. The exit code is 1 if a claim no longer holds.

--live uses your account instead, and first says what it will spend. It is the
only way for an agent that cannot be given another endpoint, and it also measures
how often your model picks the right skill and the right tool.`,
		Example:           "  reins probe\n  reins probe claude --only mcp,permission_readonly\n  reins probe cursor --live",
		ValidArgsFunction: a.completeHarnesses,
		PreRunE: func(*cobra.Command, []string) error {
			if f.yes && !f.live {
				return errors.New("--yes goes with --live; without that, a probe spends nothing and does not ask")
			}
			return nil
		},
		RunE: a.withBench(func(ctx context.Context, _ *probe.Bench, subjects []*probe.Subject, named bool) error {
			return a.probe(ctx, subjects, named, f)
		}),
	}
	cmd.Flags().Var(&f.only, "only", "check only these `features`, with commas between them")
	cmd.Flags().BoolVar(&f.live, "live", false, "use your account and a real model")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "with --live, spend without asking")
	formatFlag(cmd, &f.format, formatText, formatJSON)
	completeFlag(cmd, "only", completeFeatures)
	return cmd
}

// A featureList is a flag that names features of the catalogue.
type featureList []driver.Feature

func (*featureList) Type() string   { return "features" }
func (*featureList) String() string { return "" }

func (l *featureList) Set(text string) error {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(featureNames(), name) {
			return fmt.Errorf("there is no feature %q%s", name, suggest(name, featureNames(), "`reins features` lists them"))
		}
		*l = append(*l, driver.Feature(name))
	}
	return nil
}

func featureNames() (names []string) {
	for _, f := range evidence.Features() {
		names = append(names, string(f))
	}
	return names
}

// withBench makes a command's action of work, which gets the harnesses that the
// arguments name, or else all whose config is sound.
func (a *app) withBench(work func(ctx context.Context, bench *probe.Bench, subjects []*probe.Subject, named bool) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		a.parsed = true
		bench, err := probe.Open(a.drivers, harness.Evidence(), nil)
		if err != nil {
			return usagef("%v", err)
		}
		bench.Limits = a.limits
		names, named := args, len(args) > 0
		if !named {
			names = bench.Names()
		}
		var subjects []*probe.Subject
		for i, name := range names {
			switch s, err := bench.Subject(name); {
			case err != nil && named:
				return usagef("%v", err)
			case err != nil:
				a.warn(err.Error())
			case slices.Index(names, name) == i:
				subjects = append(subjects, s)
			}
		}
		return work(cmd.Context(), bench, subjects, named)
	}
}

// A probeJob is the probe of one harness, which is sure to be installed.
type probeJob struct {
	*probe.Subject
	run func(context.Context, probe.Options) (probe.Result, error)
}

// A probeOutcome has what was found, and why the probe stopped if it did.
type probeOutcome struct {
	Harness string `json:"harness"`
	probe.Result
	Error string `json:"error,omitzero"`
}

func (a *app) probe(ctx context.Context, subjects []*probe.Subject, named bool, f probeFlags) error {
	jobs, err := a.planProbes(ctx, subjects, named, f)
	if err != nil {
		return err
	}
	var outcomes []probeOutcome
	code, model := exitDone, "the scripted model"
	if f.live {
		model = "your account"
	}
	for _, job := range jobs {
		a.Err.Gap()
		a.Err.Line(console.Bold("Probing "+job.Name), console.Plain(" on "+model))
		result, err := job.run(ctx, probe.Options{Only: f.only, Found: a.showFinding})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcome := probeOutcome{Harness: job.Name, Result: result}
		if err != nil {
			a.Err.Line(console.Red("  ✗ "), console.Plain(err.Error()))
			outcome.Error, code = err.Error(), cmp.Or(code, exitCode(err))
		}
		if result.Record != nil && len(result.Violations()) > 0 {
			code = exitFailed
		}
		outcomes = append(outcomes, outcome)
	}
	if f.format == formatJSON {
		err = a.printJSON(outcomes)
	} else {
		a.listOutcomes(outcomes)
	}
	if err == nil && code != exitDone {
		return &exitError{code: code}
	}
	return err
}

// planProbes finds all that is wrong before anything runs. That is an error for a
// harness that was named, and otherwise leaves it out.
func (a *app) planProbes(ctx context.Context, subjects []*probe.Subject, named bool, f probeFlags) (jobs []probeJob, _ error) {
	var quotes []*probe.Quote
	installed := false
	for _, s := range subjects {
		err := s.Find(ctx)
		if err != nil && !named {
			continue
		}
		installed = true
		job := probeJob{s, s.Scripted}
		switch {
		case err != nil:
		case f.live:
			var quote *probe.Quote
			if quote, err = s.Quote(ctx, f.only); err == nil {
				job.run, quotes = quote.Spend, append(quotes, quote)
			}
		case !s.Scriptable():
			err = usagef("%s cannot be put on the scripted model, so it is not probed. `reins probe %s --live` uses your account, and first says what it will spend.",
				s.Name, console.Quote(s.Name))
		default:
			err = s.Checks(f.only)
		}
		switch {
		case err == nil:
			jobs = append(jobs, job)
		case named || ctx.Err() != nil:
			return nil, err
		default:
			a.warn(err.Error())
		}
	}
	switch {
	case !installed:
		return nil, &exitError{exitNoHarness, "no harness is installed; `reins harnesses` says how to get one"}
	case len(jobs) == 0:
		return nil, &exitError{exitNoHarness, "none of the installed harnesses can be probed this way"}
	case f.live:
		return jobs, a.confirmSpending(ctx, quotes, f.yes)
	}
	return jobs, nil
}
