package cli

import (
	"cmp"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var dir, format string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Explain what is wrong with this set-up, and how to fix it",
		Long: `Check config, the home, the store, the agents, MCP servers, skills, experts and
flows, and what Reins needs of this machine. Each problem comes with its fix.
It changes nothing, calls no model and prints no secret.

Warnings and notes leave the exit code at 0. Otherwise it is that of the first
error: 2 for a file of yours, 4 for an agent, and 1 for all else.`,
		Example: "  reins doctor\n  reins doctor --format json",
		Args:    arguments,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			a.parsed = true
			if dir, err = workspace(dir); err != nil {
				return err
			}
			var findings []doctor.Finding
			found := func(f doctor.Finding) {
				if findings = append(findings, f); format == formatText {
					a.showDiagnosis(f)
				}
			}
			found(doctor.Finding{Check: "reins", Level: doctor.OK, Message: version() + " for " + runtime.GOOS + "/" + runtime.GOARCH})
			opts := doctor.Options{Drivers: a.drivers, Evidence: harness.Evidence(), Dir: dir, Database: a.database}
			if err = doctor.Examine(cmd.Context(), opts, found); err == nil && format == formatJSON {
				err = a.printJSON(findings)
			}
			if err != nil {
				return err
			}
			return a.sumUp(findings, format)
		},
	}
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the project's `folder`, instead of this one")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

// showDiagnosis wraps nothing, so that a command or a path can be copied.
func (a *app) showDiagnosis(f doctor.Finding) {
	const column = 12
	mark := map[doctor.Level]console.Span{
		doctor.OK: console.Green("✓ "), doctor.Note: console.Dim("· "), doctor.Warning: console.Yellow("! "), doctor.Error: console.Red("✗ "),
	}[f.Level]
	line := []console.Span{mark, console.Bold(f.Check), console.Padding(column, mark, console.Plain(f.Check))}
	if f.Subject != "" {
		line = append(line, console.Bold(console.OneLine(f.Subject)+": "))
	}
	for text := range strings.SplitSeq(strings.TrimSpace(f.Message), "\n") {
		a.Out.Line(append(line, console.Plain(text))...)
		line = []console.Span{console.Padding(column)}
	}
	if f.Fix != "" {
		a.Out.Line(console.Padding(column), console.Cyan("→ "), console.Plain(f.Fix))
	}
	_ = a.Flush() // the next check may be slow; Main has the error
}

// sumUp returns the exit code of the first error, from which the others may come.
func (a *app) sumUp(findings []doctor.Finding, format string) error {
	code, counts := exitDone, map[doctor.Level]int{}
	for _, f := range findings {
		if counts[f.Level]++; f.Level == doctor.Error {
			code = cmp.Or(code, exitAfter(f.Check))
		}
	}
	if format == formatText {
		a.Err.Gap()
		a.tell("Found %s and %s.", console.Count(counts[doctor.Error], "error"), console.Count(counts[doctor.Warning], "warning"))
	}
	if code != exitDone {
		return &exitError{code: code}
	}
	return nil
}

func exitAfter(check string) int {
	switch check {
	case doctor.Config, doctor.Skills, doctor.Experts, doctor.Flows:
		return exitUsage
	case doctor.Harness:
		return exitNoHarness
	}
	return exitFailed
}
