package cli

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func (a *app) eventsCommand() *cobra.Command {
	var after uint64
	var follow, full, tree bool
	cmd := &cobra.Command{
		Use:   "events SESSION",
		Short: "Print a session's log, one JSON event a line",
		Example: `  reins events fix | jq -r 'select(.type == "tool.started").data.name'
  reins events fix --after 120 --follow`,
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			read := s.Events
			switch {
			case tree && after > 0:
				return usagef("each subagent counts its own seq, so --after cannot go with --tree; keep one")
			case tree && follow:
				read = s.followTree
			case tree:
				read = s.tree
			case follow:
				read = s.Follow
			}
			for e, err := range read(ctx, int64(min(after, math.MaxInt64))) {
				if err == nil && full {
					e, err = s.Expand(ctx, e)
				}
				if err == nil {
					err = a.printEvent(e)
				}
				if err == nil {
					err = a.Flush()
				}
				if err != nil {
					return err
				}
			}
			return nil
		}),
	}
	cmd.Flags().Uint64Var(&after, "after", 0, "start after the event with this `seq`")
	cmd.Flags().BoolVar(&follow, "follow", false, "go on printing new events until interrupted")
	cmd.Flags().BoolVar(&tree, "tree", false, "print the events of subagents too")
	cmd.Flags().BoolVar(&full, "full", false, "print large payloads whole, instead of their previews")
	formatFlag(cmd, new(string), formatJSON) // so that a script can pass it to every listing
	return cmd
}

func (a *app) printEvent(e event.Event) error { return a.printLine(e.MarshalJSON()) }

func (a *app) printJSON(v any) error { return a.printLine(wire.Marshal(v)) }

// printLine leaves any error in writing to Flush.
func (a *app) printLine(line []byte, err error) error {
	if err == nil {
		_, _ = a.Out.Write(append(line, '\n'))
	}
	return err
}
