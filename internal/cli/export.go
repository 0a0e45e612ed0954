package cli

import (
	"context"
	"path"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/render"
)

func (a *app) exportCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:               "export SESSION",
		Short:             "Print a whole conversation as Markdown or JSON",
		Long:              "Print a whole conversation as Markdown or JSON. The JSON holds attachments and\nartifacts too, and reins import reads it on another machine.",
		Example:           "  reins sessions export fix >fix.md\n  reins sessions export fix --format json >fix.json",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions),
		RunE: a.withSession(func(ctx context.Context, s *session, _ []string) error {
			c, err := s.conversation(ctx)
			if err != nil {
				return err
			}
			if format == formatMarkdown {
				return a.Out.Data(render.Markdown(c))
			}
			whole, err := s.portable(ctx, c)
			if err != nil {
				return err
			}
			return a.printJSON(whole)
		}),
	}
	formatFlag(cmd, &format, formatMarkdown, formatJSON)
	return cmd
}

// conversation gathers the session's, with those of its subagents.
func (s *session) conversation(ctx context.Context) (c render.Conversation, err error) {
	c.Session = s.info
	if c.Messages, err = s.Messages(ctx); err != nil {
		return c, err
	}
	asked, met := map[string]int{}, map[string]bool{}
	for e, err := range s.Events(ctx, 0) {
		switch e.Data.(type) {
		case event.RequestOpened, event.RequestResolved:
			e, err = s.Expand(ctx, e)
		}
		if err != nil {
			return c, err
		}
		switch d := e.Data.(type) {
		case event.RequestOpened:
			if d.Kind != event.Approval && d.Agent == "" {
				asked[d.ID] = len(c.Requests)
				c.Requests = append(c.Requests, render.Exchange{Time: e.Time, Source: e.Source, Opened: d})
			}
		case event.RequestResolved:
			if i, ok := asked[d.ID]; ok {
				c.Requests[i].Resolved = d
			}
		case event.ArtifactCreated:
			c.Artifacts = append(c.Artifacts, d.File)
		case event.AgentStarted:
			child, err := s.relative(ctx, d.Session)
			if err != nil {
				return c, err
			} else if child == nil || met[d.Session] {
				continue
			}
			met[d.Session] = true
			below, err := child.conversation(ctx)
			if err != nil {
				return c, err
			}
			c.Subagents = append(c.Subagents, render.Subagent{Path: path.Join(e.Parent.Path, d.Name), Conversation: below})
		}
	}
	return c, nil
}
