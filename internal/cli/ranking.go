package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/compare"
)

const unknownFigure = "-"

// checkLines is how much of a failed check's output is shown.
const checkLines = 5

func (a *app) showComparison(c compare.Comparison, format string) error {
	if format == formatJSON {
		return a.printJSON(c)
	}
	figures := []string{"TIME", "TOKENS", "COST", "DIFF"}
	single := len(c.Attempts) == len(c.Entrants)
	var attempts, ranking [][]console.Span
	if single {
		for _, s := range c.Ranking {
			attempt := c.Attempts[slices.Index(c.Entrants, s.Entrant)]
			attempts = append(attempts, append([]console.Span{console.Plain(fmt.Sprint(s.Rank))}, attemptRow(c, attempt)...))
		}
		a.Out.Table(append([]string{"RANK", "ENTRANT", "ATTEMPT", "RESULT"}, figures...), attempts)
	} else {
		for _, attempt := range c.Attempts {
			attempts = append(attempts, attemptRow(c, attempt))
		}
		for _, s := range c.Ranking {
			ranking = append(ranking, append([]console.Span{
				console.Plain(fmt.Sprint(s.Rank)), console.Bold(s.Entrant),
				console.Plain(fmt.Sprintf("%d/%d", s.Passed, s.Attempts)), console.Plain(fmt.Sprint(s.Broken)),
			}, figureCells(s.Mean)...))
		}
		a.Out.Table(append([]string{"ENTRANT", "ATTEMPT", "RESULT"}, figures...), attempts)
		a.Out.Gap()
		a.Out.Table(append([]string{"RANK", "ENTRANT", "PASSES", "BROKEN"}, figures...), ranking)
	}
	a.explainFigures(c, single)
	a.explainLosses(c)
	return nil
}

func attemptRow(c compare.Comparison, attempt compare.Attempt) []console.Span {
	var figures *compare.Figures
	if attempt.Changes != nil {
		figures = new(compare.Mean(attempt))
	}
	result := attemptResult(attempt)
	if attempt.Applied {
		result.Text += ", applied"
	} else if attempt.Winner {
		result.Text += ", winner"
	}
	return append([]console.Span{console.Bold(attemptLabel(c, attempt)), console.Plain(fmt.Sprint(attempt.Number)), result}, figureCells(figures)...)
}

// attemptLabel says only what tells an attempt from the others.
func attemptLabel(c compare.Comparison, attempt compare.Attempt) string {
	label := attempt.Entrant
	if len(c.Tasks) > 1 {
		label += ", " + attempt.Task
	}
	if c.Repeat > 1 {
		label += fmt.Sprint(", round ", attempt.Round)
	}
	return label
}

func attemptResult(attempt compare.Attempt) console.Span {
	switch attempt.State {
	case compare.Passed:
		return console.Green("passed")
	case compare.Failed:
		if attempt.Check.TimedOut {
			return console.Red("check timed out")
		}
		return console.Red("failed the check")
	case compare.Broken:
		return console.Red("broken (" + strings.ReplaceAll(string(attempt.Error.Code), "_", " ") + ")")
	}
	return console.Plain(string(attempt.State))
}

// figureCells leaves unknown all the figures of a nil f.
func figureCells(f *compare.Figures) []console.Span {
	cells := slices.Repeat([]console.Span{console.Dim(unknownFigure)}, 4)
	if f == nil {
		return cells
	}
	elapsed := time.Duration(f.Seconds * float64(time.Second))
	if cells[0] = console.Plain(fmt.Sprintf("%.1fs", f.Seconds)); elapsed >= time.Minute {
		cells[0].Text = elapsed.Round(time.Second).String()
	}
	if f.Tokens != nil {
		cells[1] = console.Plain(render.Short(*f.Tokens))
	}
	if f.CostUSD != nil {
		if cells[2] = console.Plain(fineDollars(*f.CostUSD)); f.Notional {
			cells[2].Text += "*"
		}
	}
	cells[3] = console.Plain(diffSize(f.Changes))
	return cells
}

// fineDollars tells small costs apart, as they may decide a rank.
func fineDollars(usd float64) string {
	if 0 < usd && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return render.Dollars(usd)
}

func diffSize(size compare.DiffSize) string {
	if size.Files == 0 {
		return "none"
	}
	return fmt.Sprintf("%s +%d -%d", console.Count(size.Files, "file"), size.Added, size.Removed)
}

func (a *app) explainFigures(c compare.Comparison, single bool) {
	var total event.Usage
	partial := false
	for _, attempt := range c.Attempts {
		total = total.Add(attempt.Usage)
		partial = partial || attempt.Usage.CostUSD == nil && attempt.Session != ""
	}
	var notes []string
	if !single {
		notes = append(notes, "An entrant's figures are means over its completed runs.")
	}
	if total.CostUSD != nil && partial {
		notes = append(notes, "It all cost at least "+fineDollars(*total.CostUSD)+".")
	} else if total.CostUSD != nil {
		notes = append(notes, "It all cost "+fineDollars(*total.CostUSD)+".")
	}
	if partial {
		notes = append(notes, "A dash is unknown.")
	}
	if total.Notional {
		notes = append(notes, "* Covered by your plan.")
	}
	a.Err.Gap()
	if a.hint(compare.Rule); notes != nil {
		a.hint(strings.Join(notes, " "))
	}
	switch c.State {
	case compare.Running:
		a.warn("It is still running, so the ranking may change.")
	case compare.Cancelled:
		a.warn("It was cancelled, so the ranking is of the attempts that had ended.")
	case compare.Interrupted:
		a.warn("It was interrupted: the process that ran it died. The ranking is of the attempts that had ended.")
	}
}

// explainLosses says why attempts did not pass: once for each entrant, task and result.
func (a *app) explainLosses(c compare.Comparison) {
	told := map[[3]string]bool{}
	var wanted []string
	denied := 0
	for _, attempt := range c.Attempts {
		denied, wanted = denied+attempt.Denied, append(wanted, attempt.Wanted...)
		loss := [3]string{attempt.Entrant, attempt.Task, attemptResult(attempt).Text}
		if told[loss] || attempt.State != compare.Broken && attempt.State != compare.Failed {
			continue
		}
		told[loss] = true
		a.Err.Gap()
		heading := console.Plain(fmt.Sprintf("Attempt %d, %s: ", attempt.Number, console.OneLine(attemptLabel(c, attempt))))
		if attempt.Error != nil {
			a.Err.Line(console.Red("✗ "), heading, console.Plain(attempt.Error.Message))
			continue
		}
		result := fmt.Sprintf("the check exited with %d.", attempt.Check.ExitCode)
		if attempt.Check.TimedOut {
			result = "the check ran out of time; --check-timeout gives it more."
		}
		a.Err.Line(console.Red("✗ "), heading, console.Plain(result))
		lines := slices.Collect(strings.Lines(strings.TrimSpace(attempt.Check.Output)))
		for _, line := range lines[max(0, len(lines)-checkLines):] {
			a.hint("  " + console.Clip(console.Clean(strings.TrimRight(line, "\r\n")), 2*a.Err.Width()))
		}
	}
	if denied == 0 {
		return
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	fix := ""
	for _, rule := range wanted[:min(len(wanted), 5)] {
		fix += " --allow " + console.Quote(rule)
	}
	if fix != "" {
		fix = " Next time, pass" + fix + ", or --permission auto."
	}
	a.Err.Gap()
	a.warn("Denied " + console.Count(denied, "request") + ", as there was nobody to ask." + fix)
}
