package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

func (a *app) steerCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "steer SESSION TEXT...",
		Short: "Add a message to a run in progress",
		Long: `Add a message to a run in progress. If the harness cannot take it in mid-turn,
it is queued, and runs next in the background under the same permissions.`,
		Example:           `  reins steer fix "leave the public API alone"`,
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, words []string) error {
			return a.steer(ctx, s, strings.Join(words, " "), format)
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	a.scriptedFlag(cmd)
	return cmd
}

func (a *app) steer(ctx context.Context, s *session, text, format string) error {
	runs, err := s.Pending(ctx)
	if err := cmp.Or(s.converses(), err); err != nil {
		return err
	}
	if len(runs) == 0 {
		return fmt.Errorf("nothing is running in session %s; send the text with `reins run -s %[1]s`", s.ref())
	}
	if _, err := a.castHarness(ctx, "", s); err != nil {
		return err
	}
	queued, release, err := a.delegate(ctx, errand{Session: s.ID(), Steers: runs[0].ID(), Prompt: reins.Prompt{Text: text}})
	if err != nil {
		return err
	}
	release()
	switch {
	case format == formatJSON:
		return a.printJSON(struct {
			Run    string `json:"run"`
			Queued bool   `json:"queued"`
		}{cmp.Or(queued, runs[0].ID()), queued != ""})
	case queued == "":
		a.tell("The message joined the turn.")
	default:
		a.tell("The harness could not take it in mid-turn, so it is queued as %s.", queued)
	}
	return nil
}
