package cli

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// An artifact is a file that a session or one of its subagents has kept.
type artifact struct {
	ID string `json:"id"`
	event.Attachment
	Session string `json:"session"`
	Agent   string `json:"agent,omitzero"`
}

func (a *app) artifactsCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "artifacts SESSION [ARTIFACT] [FILE]",
		Short: "List or save the images and files that a session made",
		Long: `List the images and files that a session and its subagents made, or save one as
FILE, which must be new; - is stdout. ARTIFACT is an id, or a name for the latest
that has it.`,
		Example:           "  reins artifacts fix\n  reins artifacts fix screenshot.png ~/before.png",
		Args:              arguments,
		ValidArgsFunction: byPosition(a.completeSessions, cobra.NoFileCompletions, completeFiles),
		RunE: a.withSession(func(ctx context.Context, s *session, args []string) error {
			all, err := s.artifacts(ctx)
			switch {
			case err != nil:
				return err
			case len(args) == 1: // a model chose the name, so it is no place to write
				return usagef("FILE is missing; say where to save it, or give - for stdout")
			case len(args) == 2:
				return a.saveArtifact(ctx, s, all, args[0], args[1])
			case format == formatJSON:
				return a.printJSON(all)
			case len(all) == 0:
				a.hint("The session has no artifacts.")
				return nil
			}
			var rows [][]console.Span
			for _, f := range all {
				rows = append(rows, []console.Span{
					console.Bold(f.ID), console.Plain(render.Size(f.Size)), console.Plain(f.MediaType), console.Plain(f.Agent), console.Plain(f.Name),
				})
			}
			a.Out.Table([]string{"ARTIFACT", "SIZE", "TYPE", "SUBAGENT", "NAME"}, rows)
			return nil
		}),
	}
	formatFlag(cmd, &format, formatText, formatJSON)
	return cmd
}

func (s *session) artifacts(ctx context.Context) (all []artifact, err error) {
	for e, err := range s.tree(ctx, 0) {
		if err != nil {
			return nil, err
		}
		if d, ok := e.Data.(event.ArtifactCreated); ok {
			all = append(all, artifact{render.ArtifactID(d.File), d.File, e.Session, e.Parent.Path})
		}
	}
	return all, nil
}

func (a *app) saveArtifact(ctx context.Context, s *session, all []artifact, wanted, path string) error {
	for _, f := range slices.Backward(all) {
		if f.ID != wanted && f.Name != wanted {
			continue
		}
		owner, err := s.rt.Session(ctx, f.Session)
		if err != nil {
			return err
		}
		data, err := owner.Attachment(ctx, f.Attachment)
		switch {
		case err != nil:
			return err
		case path == "-":
			return a.Out.Data(string(data))
		}
		if err = writeNew(path, data); err == nil {
			a.tell("Saved %s as %s.", console.OneLine(f.Name), path)
		}
		return err
	}
	return usagef("there is no artifact %q; `reins artifacts %s` lists them", wanted, s.ref())
}

func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s exists; name a new file", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
