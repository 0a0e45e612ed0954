package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
)

// confirmSpending says what live probes will spend, and has the person agree.
func (a *app) confirmSpending(ctx context.Context, quotes []*probe.Quote, agreed bool) error {
	a.Err.Line(console.Bold("A live probe spends from your account."))
	var rows [][]console.Span
	for _, q := range quotes {
		rows = append(rows, []console.Span{
			console.Bold(q.Name), console.Plain(fmt.Sprint("up to ", q.Prompts)),
			console.Plain(cmp.Or(q.Model, "its default")), console.Plain(cmp.Or(q.Auth, "whatever it is logged in with")),
		})
	}
	a.Err.Table([]string{"HARNESS", "PROMPTS", "MODEL", "PAID BY"}, rows)
	a.Err.Wrap(console.Plain(""), 0, console.Plain, "Each prompt is short, but goes with the agent's own instructions and may take a few model requests. "+
		"The agent works in an empty folder, with your settings. One prompt for each may run with the permission auto.")
	for _, q := range quotes {
		if q.About.Service {
			a.warn(q.Name + " runs by itself, so the probe writes into your own conversation with it. The prompts and answers stay there, " +
				"the files that it makes stay in its own folder, and a turn of yours that is under way may lose its answer.")
		}
	}
	if agreed {
		return nil
	}
	keyboard := a.Keyboard()
	if keyboard == nil {
		return usagef("there is no terminal to ask on, so nothing was spent; pass --yes to agree")
	}
	err := person{keyboard, a.Err}.ask(ctx, []console.Span{console.Yellow("Go ahead? "), console.Dim("y/N"), console.Plain(" › ")}, func(line string) bool {
		agreed = strings.EqualFold(line, "y") || strings.EqualFold(line, "yes")
		return true
	})
	if err != nil || !agreed {
		return &exitError{exitCancelled, "nothing was spent"}
	}
	return nil
}

// showFinding is a line of a probe's progress.
func (a *app) showFinding(f evidence.Finding) {
	mark, detail := evidence.MarkSupported, ""
	switch {
	case f.Violation != "":
		mark, detail = evidence.MarkViolated, f.Violation
	case f.Picks != nil:
		detail = fmt.Sprint("picked ", f.Picks)
	case !f.Held() && len(f.Observations) > 0:
		detail = f.Observations[len(f.Observations)-1]
	case !f.Held():
		detail = "not put to the test"
	}
	if !f.Held() && f.Violation == "" {
		mark = evidence.MarkPending
	}
	line := []console.Span{markStyle(mark)("  " + string(mark) + " "), console.Plain(string(f.Feature))}
	if detail != "" {
		line = append(line, console.Dim(": "+detail))
	}
	a.Err.Line(line...)
}

func (a *app) listOutcomes(outcomes []probeOutcome) {
	var rows [][]console.Span
	for _, o := range outcomes {
		if o.Record == nil {
			rows = append(rows, []console.Span{console.Bold(o.Harness), console.Red("did not run")})
			continue
		}
		held, broken := 0, len(o.Violations())
		for _, f := range o.Findings {
			if f.Held() {
				held++
			}
		}
		verdict := console.Green("passed")
		if broken > 0 {
			verdict = console.Red("failed")
		} else if o.Error != "" {
			verdict = console.Red("stopped")
		}
		rows = append(rows, []console.Span{
			console.Bold(o.Harness), verdict, console.Plain(o.Version),
			console.Plain(fmt.Sprint(held)), console.Plain(fmt.Sprint(len(o.Findings) - held - broken)), console.Plain(fmt.Sprint(broken)),
		})
	}
	a.Out.Gap()
	a.Out.Table([]string{"HARNESS", "PROBE", "VERSION", "HELD", "UNPROVEN", "BROKEN"}, rows)
	for _, o := range outcomes {
		if o.Record == nil {
			continue
		}
		for _, f := range o.Findings {
			switch {
			case f.Violation != "":
				a.Out.Line(console.Red("✗ "), console.Bold(fmt.Sprintf("%s %s: ", o.Harness, f.Feature)), console.Plain(f.Violation))
			case f.Picks != nil:
				a.Out.Line(console.Bold(fmt.Sprintf("%s %s: ", o.Harness, f.Feature)), console.Plain(fmt.Sprint("picked ", f.Picks)))
			}
		}
		if o.File == "" {
			a.Out.Line(console.Bold(o.Harness+": "), console.Plain("its own server probed it, without the link, and keeps the evidence."))
			continue
		}
		a.parting = "The evidence is in " + filepath.Dir(o.File) + ". `reins features` shows it."
	}
}
