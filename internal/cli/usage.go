package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/period"
)

// usualRange is what is shown unless the flags choose a time or a session.
const usualRange = "30d"

type usageFlags struct {
	query                reins.UsageQuery
	by                   []string
	since, until, format string
	limit                uint
}

func (a *app) usageCommand() *cobra.Command {
	var f usageFlags
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show tokens, cost and remaining quota",
		Long: `Add up the tokens and cost of runs, in the last 30 days unless you choose a time
or a session. Then show what harnesses last told of their subscriptions' limits.`,
		Example: `  reins usage
  reins usage --by model --since 7d
  reins usage --by session -n 10
  reins usage --session fix --by harness --format json`,
		Args: arguments,
		RunE: a.withRuntime(func(ctx context.Context, rt *reins.Runtime, _ []string) error { return a.showUsage(ctx, rt, f) }),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.by, "by", []string{"day", "harness"}, "make a row for each of these `keys`: day, harness, model, session")
	flags.StringVar(&f.since, "since", "", "begin at this `time`: 2026-01-31, today, yesterday, 7d, 12h or all")
	flags.StringVar(&f.until, "until", "", "end at this `time`; a day is included")
	flags.StringVarP(&f.query.Harness, "harness", "H", "", "only the harness of this `name`")
	flags.StringVarP(&f.query.Model, "model", "m", "", "only this `model`")
	flags.StringVarP(&f.query.Session, "session", "s", "", "only this `session`, with its subagents")
	flags.UintVarP(&f.limit, "limit", "n", 0, "at most this `number` of rows; the total counts them all")
	formatFlag(cmd, &f.format, formatText, formatJSON)
	completeFlag(cmd, "by", cobra.FixedCompletions([]string{"day", "harness", "model", "session"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "since", cobra.FixedCompletions([]string{"today", "yesterday", "7d", "all"}, cobra.ShellCompDirectiveNoFileComp))
	completeFlag(cmd, "harness", a.completeHarnesses)
	completeFlag(cmd, "session", a.completeSessions)
	return cmd
}

func (f usageFlags) parse(now time.Time) (q reins.UsageQuery, err error) {
	q = f.query
	q.Limit = int(min(f.limit, math.MaxInt32))
	for _, word := range f.by {
		if key := reins.UsageKey(strings.ToLower(strings.TrimSpace(word))); !slices.Contains(q.By, key) {
			q.By = append(q.By, key)
		}
	}
	if f.since == "" && f.until == "" && q.Session == "" {
		f.since = usualRange
	}
	if q.Since, err = period.Since(f.since, now); err != nil {
		return q, usagef("--since cannot be %q; %v", f.since, err)
	}
	if q.Until, err = period.Until(f.until, now); err != nil {
		return q, usagef("--until cannot be %q; %v", f.until, err)
	}
	return q, nil
}

func (a *app) showUsage(ctx context.Context, rt *reins.Runtime, f usageFlags) error {
	q, err := f.parse(time.Now())
	if err != nil {
		return err
	}
	report, err := rt.Usage(ctx, q)
	if err != nil {
		return err
	}
	quotas, err := rt.Quotas(ctx)
	if err != nil {
		return err
	}
	if q.Harness != "" {
		quotas = slices.DeleteFunc(quotas, func(quota reins.Quota) bool { return quota.Harness != q.Harness })
		// One that has left the config is still in the ledger.
		if known := rt.Harnesses(); report.Total.Turns == 0 && !slices.Contains(known, q.Harness) {
			a.warn(fmt.Sprintf("There is no harness %q%s", q.Harness, suggest(q.Harness, known, "see `reins harnesses`.")))
		}
	}
	if f.format == formatJSON {
		return a.printJSON(struct {
			reins.UsageReport
			Quotas []reins.Quota `json:"quotas"`
		}{report, quotas})
	}

	switch {
	case report.Total.Turns > 0:
		a.listUsage(q, report)
	case q.Since.IsZero():
		a.hint("No usage is recorded for that.")
	default:
		a.hint(fmt.Sprintf("No usage is recorded%s. To look further back, add --since all.", since(q.Since)))
	}
	if len(quotas) > 0 {
		a.Out.Line()
		a.listQuotas(quotas, time.Now())
	}
	return nil
}

func since(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return " since " + strings.TrimSuffix(t.Local().Format("2006-01-02 15:04"), " 00:00")
}

func (a *app) listUsage(q reins.UsageQuery, report reins.UsageReport) {
	var header []string
	for _, key := range q.By {
		header = append(header, strings.ToUpper(string(key)))
	}
	if header == nil {
		header = []string{""}
	}
	total := make([]console.Span, len(header))
	total[0] = console.Bold("Total")
	header = append(header, "TURNS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST")
	titled := slices.Contains(q.By, reins.BySession)
	if titled {
		header = append(header, "FIRST PROMPT")
	}

	var rows [][]console.Span
	var shown int64
	for _, r := range report.Rows {
		labels := map[reins.UsageKey]string{
			reins.ByDay: r.Day, reins.ByHarness: r.Harness,
			reins.ByModel: cmp.Or(r.Model, "(unnamed)"), reins.BySession: cmp.Or(r.Name, r.Session),
		}
		var row []console.Span
		for _, key := range q.By {
			row = append(row, console.Plain(labels[key]))
		}
		row = append(row, figures(r.Spending, console.Plain)...)
		if r.Deleted {
			row = append(row, console.Dim("(deleted)"))
		} else if titled {
			row = append(row, console.Plain(r.Title))
		}
		rows, shown = append(rows, row), shown+r.Turns
	}
	sum := report.Total
	a.Out.Table(header, append(rows, slices.Concat(total, figures(sum, console.Bold))))

	note := func(applies bool, format string, args ...any) {
		if applies {
			a.Out.Line(console.Dim(fmt.Sprintf(format, args...)))
		}
	}
	note(!q.Since.IsZero(), "Counted%s.", since(q.Since))
	note(0 < shown && shown < sum.Turns, "The total includes rows that are not shown.")
	note(sum.Unpriced > 0, "No cost was reported for %d of %d turns.", sum.Unpriced, sum.Turns)
	note(sum.Uncounted > 0, "No tokens were reported for %d of %d turns.", sum.Uncounted, sum.Turns)
	note(sum.Notional, "* Of the cost, %s is notional: a subscription covers it.", render.Dollars(sum.NotionalUSD))
}

// figures returns the columns of a sum. A dash is unknown, and ≥ marks what falls short.
func figures(s reins.Spending, style func(string) console.Span) []console.Span {
	unknown := console.Dim("-")
	atLeast := func(lacking int64, text string) console.Span {
		if lacking > 0 {
			text = "≥" + text
		}
		return style(text)
	}
	cells := []console.Span{style(fmt.Sprint(s.Turns))}
	for _, n := range []*int64{s.Input, s.CacheRead, s.CacheWrite, s.Output} {
		if n == nil {
			cells = append(cells, unknown)
		} else {
			cells = append(cells, atLeast(s.Uncounted, render.Short(*n)))
		}
	}
	if s.CostUSD == nil {
		return append(cells, unknown)
	}
	cost := fmt.Sprintf("$%.2f", *s.CostUSD)
	if 0 < *s.CostUSD && *s.CostUSD < 0.01 {
		cost = fmt.Sprintf("$%.4f", *s.CostUSD)
	}
	if s.Notional {
		cost += "*"
	}
	return append(cells, atLeast(s.Unpriced, cost))
}
