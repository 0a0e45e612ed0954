package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := a.withSkills(&cobra.Command{
		Use:     "skills",
		Short:   "List or check the skills that every agent gets",
		Long:    "List the skills that a session in this folder gets, on any harness.",
		Example: "  reins skills\n  reins skills check",
	}, a.listSkills)
	cmd.AddCommand(
		a.withSkills(&cobra.Command{Use: "list", Short: "List the skills"}, a.listSkills),
		a.withSkills(&cobra.Command{Use: "check", Short: "Show what is wrong with any skill; exit with 2 if one cannot be used"}, a.checkSkills),
	)
	return cmd
}

func (a *app) withSkills(cmd *cobra.Command, work func([]reins.Skill, []reins.SkillProblem, string) error) *cobra.Command {
	var dir, format string
	cmd.Args = arguments
	cmd.RunE = a.withRuntime(func(_ context.Context, rt *reins.Runtime, _ []string) error {
		skills, problems, err := rt.Skills(dir)
		if err != nil {
			return err
		}
		return work(skills, problems, format)
	})
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the project's `folder`, instead of this one")
	formatFlag(cmd, &format, formatText, formatJSON)
	completeFlag(cmd, "dir", completeFolders)
	return cmd
}

func (a *app) listSkills(skills []reins.Skill, problems []reins.SkillProblem, format string) error {
	if len(problems) > 0 {
		defer a.warn(fmt.Sprintf("Found %s; `reins skills check` says more.", console.Count(len(problems), "problem")))
	}
	if format == formatJSON {
		return a.printJSON(skills)
	}
	if len(skills) == 0 {
		a.hint("There are no skills. Add one as .agents/skills/NAME/SKILL.md, here or in your home folder.")
	}
	for _, s := range skills {
		where := s.Dir
		if s.Hidden {
			where += " (hidden from models)"
		}
		about := console.OneLine(s.Description)
		if a.Out.Terminal() {
			about = console.Clip(about, a.Out.Width()-2)
		}
		a.Out.Line(console.Bold(console.OneLine(s.Name)), console.Dim("  "+console.OneLine(where)))
		a.Out.Line(console.Plain("  " + about))
	}
	return nil
}

func (a *app) checkSkills(skills []reins.Skill, problems []reins.SkillProblem, format string) error {
	skipped := 0
	for _, p := range problems {
		if p.Skipped {
			skipped++
		}
		if format == formatText {
			a.printProblem(p.Path, 0, p.Skipped, p.Message)
		}
	}
	if format == formatText {
		a.tell("%s can be used, with %s.", console.Count(len(skills), "skill"), console.Count(len(problems)-skipped, "warning"))
	} else if err := a.printJSON(problems); err != nil {
		return err
	}
	if skipped > 0 {
		return usagef("%s cannot be used", console.Count(skipped, "skill"))
	}
	return nil
}

// printProblem prints a fault of a file as compilers do. Line is 0 if it has none.
func (a *app) printProblem(path string, line int, fatal bool, message string) {
	where, grade := console.OneLine(fromHere(path)), console.Yellow("warning: ")
	if line > 0 {
		where += fmt.Sprint(":", line)
	}
	if fatal {
		grade = console.Red("error: ")
	}
	a.Out.Line(console.Bold(where+": "), grade, console.Plain(console.OneLine(message)))
}
