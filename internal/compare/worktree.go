package compare

import (
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/worktree"
)

// files are those of an attempt's worktree, but for what git ignores.
type files struct {
	host worktree.Host
	top  string
}

func (a *Arena) filesOf(info reins.SessionInfo) files {
	return files{worktree.Host{Env: a.env}, info.Worktree.Path}
}

// snapshot returns the files as a git tree.
func (f files) snapshot(ctx context.Context) (tree string, _ error) {
	now, err := f.host.Capture(ctx, f.top)
	return now.Files, err
}

// restore puts the files back as they were in a snapshot.
func (f files) restore(ctx context.Context, tree string) error { return f.host.Reset(ctx, f.top, tree) }
