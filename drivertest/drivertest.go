// Package drivertest is the conformance suite that every driver passes.
//
// [Check] runs the driver's real harness through package reins, on a scripted
// model and in folders of its own. What is checked follows from the driver's
// claims: a feature that it claims must work, and a permission mode that it
// does not claim must be refused or kept all the same.
//
//	report, err := drivertest.Check(ctx, mine.New(), drivertest.Options{})
//	if err = cmp.Or(err, report.Err()); err != nil {
//		t.Fatal(err)
//	}
//
// The commands that it has the harness run need a POSIX shell.
package drivertest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

// Options say how to run a harness. The zero value suits a driver whose
// program is on the PATH and takes an endpoint.
type Options struct {
	// Env is the harness's environment, in which the suite replaces the home
	// and the temporary folder. Nil is this process's PATH alone.
	Env []string
	// Harness is its definition. The suite sets the driver and the endpoint.
	Harness reins.Harness
	// EndpointEnv names the variable in which the harness looks for its model's
	// URL, for a driver that does not claim [driver.OwnEndpoint].
	EndpointEnv string
	// Limits that are not zero replace the suite's, which suit a slow machine.
	Limits reins.Limits
	// Dir is where the suite makes its folders. Empty is the system's temporary one.
	Dir string
	// Only, if set, names the features to check. Those that their checks build on
	// are checked too.
	Only []driver.Feature
	// Ready, if set, is called with the harness's status before the first check.
	Ready func(driver.Status)
	// Progress, if set, is called with the result of each check as it ends.
	Progress func(Result)
}

// A Report has a result for each feature, in the order of [driver.Catalogue].
type Report []Result

// A Result is what the suite found of one feature.
type Result struct {
	Feature driver.Feature
	// Stage is how far its check got. It is empty if there was none.
	Stage driver.Stage
	// Observations say what the check saw, a line each.
	Observations []string
	// Answer is the driver's claim, weighed against Stage.
	Answer driver.Answer
	// Violation says how the driver broke its claim, or is nil.
	Violation error
}

// Err joins the violations, each under its feature's name.
func (r Report) Err() error {
	var errs []error
	for _, result := range r {
		if result.Violation != nil {
			errs = append(errs, fmt.Errorf("%s: %w", result.Feature, result.Violation))
		}
	}
	return errors.Join(errs...)
}

// checks are in the order that starts the harness least often. Those that share
// a conversation come after all that rely on what they change.
var checks = []struct {
	feature driver.Feature
	run     func(*trial)
}{
	{driver.AuthStatus, checkAuthStatus},
	{driver.ModelList, checkModelList},

	{driver.OwnEndpoint, checkEndpoint},
	{driver.Instructions, checkInstructions},
	{driver.TextStream, checkTextStream},
	{driver.ReasoningStream, checkReasoningStream},
	{driver.ToolEvents, checkToolEvents},
	{driver.Usage, checkUsage},
	{driver.Cost, checkCost},
	{driver.ContextWindow, checkContextWindow},
	{driver.ImageInput, checkImageInput},
	{driver.FileInput, checkFileInput},
	{driver.Steer, checkSteer},
	{driver.Interrupt, checkInterrupt},
	{driver.SessionList, checkSessionList},
	{driver.HistoryRead, checkHistoryRead},
	{driver.Resume, checkResume},
	{driver.Fork, checkFork},
	{driver.HistoryInject, checkHistoryInject},
	{driver.Compaction, checkCompaction},
	{driver.MCP, checkMCP},
	{driver.ParallelTools, checkParallelTools},
	{driver.ToolSearch, checkToolSearch},
	{driver.Skills, checkSkills},
	{driver.Questions, checkQuestions},
	{driver.Subagents, checkSubagents},
	{driver.BackgroundTasks, checkBackgroundTasks},
	{driver.Schedule, checkSchedule},
	{driver.SlashCommands, checkSlashCommands},
	{driver.Cleanup, checkCleanup},

	{driver.Quota, checkQuota},
	{driver.ModelSelect, checkModelSelect},
	{driver.ReasoningEffort, checkReasoningEffort},
	{driver.StructuredOutput, checkStructuredOutput},
	{driver.Plans, checkPlans},
	{driver.PermissionAsk, checkAsk},
	{driver.PermissionAuto, checkAuto},
	{driver.PermissionNoShell, checkNoShell},
	{driver.PermissionReadOnly, checkReadOnly},
	{driver.ConfigUntouched, checkConfigUntouched},
}

// buildsOn names, for a check that would mislead if it ran alone, the one to run first.
var buildsOn = map[driver.Feature]driver.Feature{
	driver.ModelSelect:     driver.ModelList,
	driver.ReasoningEffort: driver.ModelList,
	driver.ConfigUntouched: driver.PermissionAsk,
}

func (o Options) wants(f driver.Feature) bool {
	return o.Only == nil || slices.ContainsFunc(o.Only, func(named driver.Feature) bool { return named == f || buildsOn[named] == f })
}

// Check runs the suite on d. Its error says why the suite could not run, as
// when the harness is not installed; what the driver got wrong is in the report.
func Check(ctx context.Context, d driver.Driver, opts Options) (_ Report, err error) {
	if err := CheckClaims(d); err != nil {
		return nil, err
	}
	s, err := newSuite(d, opts)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.start(ctx); err != nil {
		return nil, err
	}
	if opts.Ready != nil {
		opts.Ready(s.status)
	}

	trials := map[driver.Feature]*trial{}
	for _, feature := range features() {
		trials[feature] = &trial{suite: s, ctx: ctx, feature: feature, claim: s.claims[feature]}
	}
	for _, check := range checks {
		t := trials[check.feature]
		if t.claim.Reach == "" && !isPermission(t.feature) || !opts.wants(t.feature) {
			continue
		}
		t.conduct(check.run)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("drivertest: checking %s: %w", t.feature, context.Cause(ctx))
		}
		if opts.Progress != nil {
			opts.Progress(t.result())
		}
	}

	var report Report
	for _, feature := range features() {
		report = append(report, trials[feature].result())
	}
	return report, nil
}

func features() (all []driver.Feature) {
	for _, group := range driver.Catalogue() {
		all = append(all, group.Features...)
	}
	return all
}
