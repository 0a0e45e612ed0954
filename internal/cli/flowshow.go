package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/rehearsal"
)

func (a *app) flowShowCommand() *cobra.Command {
	var format string
	cmd := a.withFlowRun(&cobra.Command{
		Use:   "show ID",
		Short: "Show how far a flow has come, step by step",
		Long: `Show how far a flow has come, step by step, and what it waits for. In place of
an id, a flow's name stands for its latest run in this folder.`,
		Example: "  reins flow show ship\n  reins flow show ship --format json | jq .output",
	}, func(ctx context.Context, f flowRun) error {
		if format == formatJSON {
			return a.printJSON(f.state)
		}
		return a.showFlow(ctx, f)
	})
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (a *app) showFlow(ctx context.Context, f flowRun) error {
	state := f.state
	about := []string{"", state.ID, "started " + ago(time.Since(state.Created))}
	if !rehearsal.Is(state.Summary) {
		about = append(about, render.Usage(state.Usage)...)
	}
	a.Out.Line(console.Bold(console.OneLine(state.Name)+" "), flowStatus(state.Status), console.Dim(strings.Join(about, " · ")))
	if state.Node == "" {
		a.Out.Line(console.Dim("in " + state.Dir))
	} else {
		a.Out.Line(console.Dim("in " + state.Dir + ", on node " + state.Node))
	}
	if state.Reason != "" {
		a.Out.Line(console.Yellow(console.OneLine(state.Reason)))
	}
	a.Out.Gap()
	a.showSteps(state)
	a.Out.Gap()

	for i, step := range state.Steps {
		holder := i+1 < len(state.Steps) && state.Steps[i+1].Depth > step.Depth // what it holds says why
		if step.Error != "" && !holder && !strings.Contains(state.Error, step.Error) {
			a.Out.Line(console.Red("✗ "), console.Bold(step.Path+": "), console.Plain(console.OneLine(step.Error)))
		}
	}
	switch state.Status {
	case flow.Waiting:
		return a.listRequests(ctx, f.session, formatText)
	case flow.Running, flow.Queued:
		a.parting = "Follow it: reins flow resume " + f.ref()
	case flow.Completed:
		if output := cmp.Or(state.Text, string(state.Output)); output != "" {
			a.Out.Line(console.Plain(strings.TrimRight(output, "\n")))
		}
	default:
		if state.Status == flow.Failed {
			a.Out.Line(console.Red("✗ "), console.Plain(state.Error))
		}
		if !state.Final {
			a.parting = f.resumeHint()
		}
	}
	return nil
}

func (f flowRun) resumeHint() string {
	if rehearsal.Is(f.state.Summary) {
		return "Carry on: reins flow resume --scripted " + f.ref()
	}
	return "Carry on: reins flow resume " + f.ref()
}

func (a *app) showSteps(state flow.State) {
	const widestName, widestDoer = 32, 24
	var rows [][]console.Span
	for _, step := range state.Steps {
		name := console.Clip(console.OneLine(cmp.Or(step.Label, step.ID)), widestName)
		status := flowStatus(step.Status)
		if step.Attempt > 1 && step.Kind != event.StepApproval {
			status.Text += fmt.Sprintf(" (attempt %d)", step.Attempt)
		}
		rows = append(rows, []console.Span{
			console.Plain(branches(state.Steps, len(rows)) + name), status, console.Plain(console.Clip(doer(step), widestDoer)),
			console.Plain(stepTime(step)), flowCost(state.Summary, step.Usage), console.Dim(step.Session),
		})
	}
	a.Out.Tree([]string{"STEP", "STATE", "BY", "TIME", "COST", "SESSION"}, rows)
}

// branches draws the lines that lead to a step of a tree that is listed depth first.
func branches(steps []flow.Step, at int) (lines string) {
	later := steps[at+1:]
	for depth := steps[at].Depth; depth > 0; depth-- {
		next := slices.IndexFunc(later, func(s flow.Step) bool { return s.Depth <= depth })
		switch own, more := lines == "", next >= 0 && later[next].Depth == depth; {
		case own && more:
			lines = "├ "
		case own:
			lines = "└ "
		case more:
			lines = "│ " + lines
		default:
			lines = "  " + lines
		}
	}
	return lines
}

// doer says who or what does a step.
func doer(step flow.Step) string {
	switch role := cmp.Or(step.Team, step.Expert); {
	case step.Repeats != "":
		return strings.ReplaceAll(string(step.Repeats), "_", " ")
	case step.Kind == event.StepCommand:
		return cmp.Or(console.OneLine(render.Command(step.Command)), "a command")
	case step.Kind == event.StepApproval:
		return "a person"
	case role != "" && step.Harness != "":
		return role + " on " + step.Harness
	default:
		return cmp.Or(role, step.Harness, step.Flow)
	}
}

func stepTime(step flow.Step) string {
	switch {
	case step.Started.IsZero(), step.Status == flow.Skipped:
	case step.Status.Live():
		return render.Took(time.Since(step.Started))
	case !step.Ended.IsZero():
		return render.Took(step.Ended.Sub(step.Started))
	}
	return ""
}

func flowStatus(status flow.Status) console.Span {
	style := console.Dim
	switch status {
	case flow.Completed:
		style = console.Green
	case flow.Failed:
		style = console.Red
	case flow.Running:
		style = console.Cyan
	case flow.Queued, flow.Waiting, flow.Interrupted:
		style = console.Yellow
	}
	return style(string(status))
}

// flowCost is empty if it is not known, or is what a scripted model made up.
func flowCost(of flow.Summary, u event.Usage) console.Span {
	if u.CostUSD == nil || rehearsal.Is(of) {
		return console.Plain("")
	}
	return console.Plain(render.Dollars(*u.CostUSD))
}
