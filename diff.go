package reins

import (
	"cmp"
	"context"
	"math"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/checkpoint"
)

// A Diff is what differs between two states of a repository.
type Diff struct {
	Files []event.FileChange `json:"files"`
	// Patch is the change in git's unified form.
	Patch string `json:"patch"`
	// Truncated is set if the patch lacks some of the files, for want of room.
	Truncated bool `json:"truncated,omitzero"`
}

// DiffOptions say what to compare. The zero value is the whole session.
type DiffOptions struct {
	// Run, unless empty, keeps to one run's changes, even if they have been undone.
	Run string
	// MaxPatchBytes, unless zero, leaves out of the patch each file that does not
	// fit. If it is negative, only the files are listed.
	MaxPatchBytes int
}

// Diff returns what the session's runs have done to the files of its repository
// so far, less what has been undone. Files that no run changed are not in it.
// It fails with [ErrNoCheckpoints] outside git.
func (s *Session) Diff(ctx context.Context, opts DiffOptions) (diff Diff, err error) {
	err = s.withHistory(ctx, func(h history) error {
		if opts.Run != "" {
			if h, err = h.only(ctx, opts.Run); err != nil {
				return err
			}
		}
		changes, err := h.sum(ctx)
		if err != nil {
			return err
		}
		latest, err := h.underWay(ctx)
		if err == nil {
			diff, err = describeWithin(ctx, h.repo, checkpoint.Sum(changes, latest), opts.MaxPatchBytes)
		}
		return err
	})
	return diff, err
}

func describeWithin(ctx context.Context, repo *checkpoint.Repo, changes checkpoint.Changes, limit int) (diff Diff, err error) {
	if diff.Files, err = repo.Files(ctx, changes); err == nil && limit >= 0 {
		diff.Patch, diff.Truncated, err = repo.PatchWithin(ctx, changes, cmp.Or(limit, math.MaxInt))
	}
	return diff, err
}
