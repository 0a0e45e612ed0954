package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/console"
)

func (a *app) nativeCommand() *cobra.Command {
	var harness, format string
	cmd := &cobra.Command{
		Use:   "native SESSION",
		Short: "Print the command that reopens a session in the agent's own CLI",
		Long: `Print the command that reopens a session in the own CLI of the agent that had its
last turn. Reins's permissions do not hold there. Afterwards, reins import or
reins continue brings the new turns back.`,
		Example:           "  reins sessions native fix\n  eval \"$(reins sessions native fix --harness claude)\"",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			command, missed, err := s.NativeCommand(ctx, harness)
			if err != nil {
				return err
			}
			if s.busy() {
				a.warn(fmt.Sprintf("The session is %s here. Let that end before you open it there.", s.info.State))
			}
			if missed > 0 {
				a.warn(fmt.Sprintf("That agent has not seen %s of the session.", console.Count(missed, "turn")))
			}
			if format == formatJSON {
				return a.printJSON(struct {
					reins.NativeCommand
					Line   string `json:"line"`
					Missed int    `json:"missed"`
				}{command, command.String(), missed})
			}
			return a.Out.Data(command.String() + "\n")
		}),
	}
	cmd.Flags().StringVarP(&harness, "harness", "H", "", "in the agent of this `name` instead")
	formatFlag(cmd, &format, formatText, formatJSON)
	a.scriptedFlag(cmd)
	completeFlag(cmd, "harness", a.completeHarnesses)
	return cmd
}
