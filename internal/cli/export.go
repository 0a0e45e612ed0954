package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) exportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:               "export SESSION",
		Short:             "Print a whole conversation as Markdown or JSON",
		Example:           "  reins sessions export fix >fix.md\n  reins sessions export fix --format json",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			messages, err := s.Messages(ctx)
			if err != nil {
				return err
			}
			if format == formatMarkdown {
				return a.Out.Data(render.Markdown(s.info, messages))
			}
			return a.printJSON(struct {
				Session  reins.SessionInfo `json:"session"`
				Messages []reins.Message   `json:"messages"`
			}{s.info, messages})
		}),
	}
	formatFlag(cmd, &format, formatMarkdown, formatJSON)
	return cmd
}
