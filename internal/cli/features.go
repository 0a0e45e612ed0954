package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
)

func (a *app) featuresCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "features [HARNESS]",
		Short: "Show what each agent can do, and on what evidence",
		Long: `Show what each agent can do, and on what evidence. No model is called.

A feature is supported only if it was seen to work on the real CLI: on the
version that Reins is tested on, or on yours, once you have run reins probe.`,
		Example:           "  reins features\n  reins features codex --format json",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeHarnesses),
		RunE: a.withBench(func(ctx context.Context, bench *probe.Bench, subjects []*probe.Subject, named bool) error {
			surveys, err := bench.Survey(ctx, subjects)
			switch {
			case err != nil:
				return err
			case format == formatJSON:
				err = a.printJSON(surveys)
			case named:
				a.showFeatures(surveys[0])
			case len(surveys) > 0:
				a.showMatrix(surveys)
			}
			for _, s := range surveys {
				for _, problem := range s.Problems {
					a.warn(problem)
				}
			}
			return err
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func markStyle(m evidence.Mark) func(string) console.Span {
	switch m {
	case evidence.MarkSupported:
		return console.Green
	case evidence.MarkDegraded, evidence.MarkPending:
		return console.Yellow
	case evidence.MarkViolated:
		return console.Red
	}
	return console.Dim
}

func (a *app) showFeatures(s probe.Survey) {
	version := cmp.Or(s.Version, "of unknown version")
	if s.State == driver.NotInstalled {
		version = "not installed"
	}
	a.Out.Line(console.Bold(s.Harness), console.Plain(fmt.Sprintf(" (%s, %s): %d of %d features supported",
		s.Title, version, s.Count(evidence.MarkSupported), len(s.Features))))
	a.Out.Gap()
	const featureWidth, statusWidth, reachWidth = 21, 16, 10
	row := func(feature, status, reach, last console.Span) {
		line := []console.Span{feature, console.Padding(featureWidth, feature), status}
		if last.Text != "" || reach.Text != "" {
			line = append(line, console.Padding(statusWidth, status), reach)
		}
		if last.Text != "" {
			line = append(line, console.Padding(reachWidth, reach), last)
		}
		a.Out.Line(line...)
	}
	row(console.Dim("FEATURE"), console.Dim("STATUS"), console.Dim("REACH"), console.Dim("EVIDENCE"))
	for _, e := range s.Features {
		var from string
		if e.Evidence != nil {
			from = fmt.Sprintf("%s, %s", e.Evidence.Stage, e.Evidence.Source)
		} else if e.Pending() { // it would double the lines of a harness with no evidence
			from, e.Reason, _ = strings.Cut(e.Reason, "; ")
		}
		row(console.Plain(string(e.Feature)), markStyle(e.Mark())(spaced(e.Status)), console.Plain(spaced(e.Reach)), console.Plain(from))
		for _, detail := range details(e) {
			a.Out.Wrap(console.Plain(""), 2, console.Dim, detail)
		}
	}
	a.Out.Gap()
	a.showProvenance(s)
	a.showBackstop(s.Backstop)
	for _, note := range s.Notes {
		a.Out.Wrap(console.Yellow("!"), 2, console.Plain, note)
	}
	switch command := "reins probe " + console.Quote(s.Harness); {
	case s.State == driver.NotInstalled:
	case !s.Scriptable:
		a.hint("`" + command + " --live` checks your copy, on your account.")
	case len(s.Notes) > 0 || len(s.Sources()) == 0:
		a.hint("`" + command + "` checks your copy, and spends nothing.")
	}
}

func (a *app) showBackstop(b probe.Backstop) {
	a.Out.Wrap(console.Plain(""), 0, console.Plain, "OS backstop for readonly: "+cmp.Or(b.Name, "none")+". "+b.Note)
}

func spaced[T ~string](word T) string { return strings.ReplaceAll(string(word), "_", " ") }

// details returns what there is to say of an entry besides its columns.
func details(e evidence.Entry) (lines []string) {
	if why := e.Why(); why != "" {
		lines = append(lines, why)
	}
	if e.Evidence != nil && e.Evidence.Picks != nil {
		lines = append(lines, fmt.Sprintf("your model picked %v", e.Evidence.Picks))
	} else if e.Evidence != nil && e.Pending() {
		lines = append(lines, e.Evidence.Observations...)
	}
	return lines
}

func (a *app) showProvenance(s probe.Survey) {
	for _, source := range s.Sources() {
		var latest *evidence.Evidence
		for _, e := range s.Features {
			if e.Evidence != nil && e.Evidence.Source == source && (latest == nil || e.Evidence.Date > latest.Date) {
				latest = e.Evidence
			}
		}
		a.Out.Line(console.Dim(string(source)+": "),
			console.Plain(fmt.Sprintf("version %s on %s, %s", cmp.Or(latest.Version, "unknown"), latest.Platform, latest.Date)))
	}
}
