package checkpoint

import (
	"bufio"
	"context"
	"io"
	"math"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/git"
)

// compare runs git's diff on the changes, with renames found.
func (r *Repo) compare(ctx context.Context, changes Changes, read func(*bufio.Reader) error, format ...string) error {
	if len(changes) == 0 {
		return nil
	}
	return r.use(ctx, func(r *Repo) error {
		from, to, err := r.sides(changes)
		if err != nil {
			return err
		}
		args := append([]string{"diff-tree", "-r", "--find-renames"}, format...)
		return r.git().Stream(ctx, nil, read, append(args, string(from), string(to), "--")...)
	})
}

// Files lists the changes, with their lines counted. The list is never nil.
func (r *Repo) Files(ctx context.Context, changes Changes) ([]event.FileChange, error) {
	files := []event.FileChange{}
	err := r.compare(ctx, changes, func(out *bufio.Reader) error {
		text, err := io.ReadAll(out)
		files = git.ParseFiles(records(text))
		return err
	}, "-z", "--raw", "--numstat")
	return files, err
}

// Patch returns the changes in the form that git apply takes.
func (r *Repo) Patch(ctx context.Context, changes Changes) (string, error) {
	patch, _, err := r.PatchWithin(ctx, changes, math.MaxInt)
	return patch, err
}

// PatchWithin leaves out each file that would take the patch over a number of
// bytes, and reports whether there was one.
func (r *Repo) PatchWithin(ctx context.Context, changes Changes, limit int) (patch string, truncated bool, err error) {
	err = r.compare(ctx, changes, func(out *bufio.Reader) (err error) {
		patch, truncated, err = git.ReadPatch(out, limit)
		return err
	}, "--patch", "--binary")
	return patch, truncated, err
}
