package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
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

// showMatrix gives each harness a line and each feature one column of it, so that
// any number of harnesses fits in 80.
func (a *app) showMatrix(surveys []probe.Survey) {
	groups, nameWidth := driver.Catalogue(), 0
	for _, s := range surveys {
		nameWidth = max(nameWidth, console.Width(console.OneLine(s.Harness)))
	}
	// row pads each group's cell to its column. A cell has one character a feature, or else is the group's name.
	row := func(name console.Span, last string, cell func(driver.Group) []console.Span) {
		line := []console.Span{name, console.Padding(nameWidth+2, name)}
		for _, g := range groups {
			spans := cell(g)
			line = append(append(line, spans...), console.Padding(max(len(g.Name), len(g.Features))+1, spans...))
		}
		if last == "" {
			line = line[:len(line)-1]
		}
		a.Out.Line(append(line, console.Dim(last))...)
	}
	row(console.Plain(""), "", func(g driver.Group) []console.Span { return []console.Span{console.Dim(g.Name)} })
	row(console.Plain(""), " evidence", func(g driver.Group) (digits []console.Span) {
		for i := range g.Features {
			digits = append(digits, console.Dim(column(i)))
		}
		return digits
	})
	for _, s := range surveys {
		row(console.Bold(console.OneLine(s.Harness)), " "+sourcesOf(s), func(g driver.Group) (marks []console.Span) {
			for _, e := range s.Features {
				if e.Group == g.Name {
					marks = append(marks, markStyle(e.Mark())(string(e.Mark())))
				}
			}
			return marks
		})
	}
	a.showLegend()
	a.Out.Gap()
	a.showBackstop(surveys[0].Backstop)
	a.showMatrixNotes(surveys)
	a.hint("`reins features HARNESS` gives the reasons. `reins probe` checks what you have.")
}

func column(i int) string { return fmt.Sprintf("%x", i+1) }

func sourcesOf(s probe.Survey) string {
	var names []string
	for _, source := range s.Sources() {
		names = append(names, string(source))
	}
	return cmp.Or(strings.Join(names, "+"), "pending")
}

func (a *app) showLegend() {
	var keys []console.Span
	for _, key := range evidence.Legend() {
		keys = append(keys, markStyle(key.Mark)(string(key.Mark)+" "+key.Meaning))
	}
	a.Out.Gap()
	a.Out.Flow(console.Plain(""), 0, "  ", keys)
	a.Out.Gap()
	const indent = 12
	for _, g := range driver.Catalogue() {
		var names []console.Span
		for i, f := range g.Features {
			names = append(names, console.Plain(column(i)+" "+string(f)))
		}
		a.Out.Flow(console.Dim(g.Name), indent, "  ", names)
	}
}

// showMatrixNotes says once what holds for many, such as another platform.
func (a *app) showMatrixNotes(surveys []probe.Survey) {
	var notes []string
	about := map[string][]string{}
	for _, s := range surveys {
		for _, note := range s.Notes {
			if about[note] = append(about[note], s.Harness); !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	for _, note := range notes {
		a.Out.Wrap(console.Yellow("!"), 2, console.Plain, strings.Join(about[note], ", ")+": "+note)
	}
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
	if command := "reins probe " + console.Quote(s.Harness); !s.Scriptable {
		a.hint("`" + command + " --live` checks your copy, on your account.")
	} else if len(s.Notes) > 0 || len(s.Sources()) == 0 {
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
