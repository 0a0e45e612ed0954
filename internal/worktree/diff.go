package worktree

import (
	"bufio"
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/git"
)

// Files lists what differs between two trees of the project.
func (t Tree) Files(ctx context.Context, from, to string) ([]event.FileChange, error) {
	s := t.shell(ctx, t.Project)
	records := fields(s.git("diff-tree", "-r", "-M", "-z", "--raw", "--numstat", from, to))
	return git.ParseFiles(records), s.err
}

// Patch returns that as a patch, within a limit as for [git.ReadPatch].
func (t Tree) Patch(ctx context.Context, from, to string, limit int) (patch string, truncated bool, err error) {
	err = t.shell(ctx, t.Project).repo.Stream(ctx, nil, func(out *bufio.Reader) (err error) {
		patch, truncated, err = git.ReadPatch(out, limit)
		return err
	}, "diff-tree", "-r", "-M", "--patch", "--binary", from, to)
	return patch, truncated, err
}
