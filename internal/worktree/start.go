package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/internal/fspath"
)

// A Start is the state in which a worktree begins.
type Start struct {
	// Head is the commit for its branch, or empty before the first.
	Head string
	// Files is the tree of its files. Index is that of what is staged, or empty for nothing.
	Files, Index string
	// Base is the commit that its work is measured from. If it is empty, Files is.
	Base string
}

// An Unfit error says why a folder can have no worktree.
type Unfit string

func (u Unfit) Error() string { return string(u) }

// Check returns an [Unfit] error unless dir, in the checkout top, can have a worktree.
func (h Host) Check(ctx context.Context, top, dir string) error {
	if !fspath.Taken(filepath.Join(top, ".git")) {
		return Unfit(dir + " is not in a git repository, so it can have no worktree; run `git init` there, or do without")
	}
	s := h.shell(ctx, top)
	ignored := func(path string) bool {
		_, yes := s.try("check-ignore", "--quiet", "--", path)
		return yes
	}
	if dir != top && ignored(dir) {
		return Unfit(fmt.Sprintf("git ignores %s, so a worktree would hold none of it; work in another folder, or do without", dir))
	}
	if fspath.Within(top, h.Dir) && !ignored(h.Dir) && s.err == nil {
		return Unfit(fmt.Sprintf("worktrees are kept in %s, which is inside this repository; have git ignore it, or set REINS_HOME elsewhere", h.Dir))
	}
	if s.git("rev-parse", "--git-dir"); errors.Is(s.err, exec.ErrNotFound) {
		return Unfit("a worktree needs git; install it, or do without")
	} else if s.err != nil && ctx.Err() == nil {
		return Unfit(fmt.Sprintf("git cannot use the repository in %s: %v", top, s.err))
	}
	return s.err
}

// Capture returns a checkout as its user sees it.
func (h Host) Capture(ctx context.Context, top string) (Start, error) {
	s := h.shell(ctx, top)
	start := Start{Head: s.resolve("HEAD")}
	s.aside(func() {
		start.Index = s.staged()
		start.Files = s.snapshot()
	})
	return start, s.err
}

// staged returns the tree of the index, which has none amid a conflict.
func (s *shell) staged() string {
	if s.git("ls-files", "--unmerged") != "" {
		return ""
	}
	return s.git("write-tree")
}

// Capture returns the worktree as it is, with its unmerged work as such.
func (t Tree) Capture(ctx context.Context) (Start, error) {
	if t.Missing() {
		return t.remains(ctx)
	}
	s := t.shell(ctx, t.Path)
	start := Start{Head: s.resolve("HEAD"), Base: s.git("rev-parse", "--verify", t.baseRef())}
	s.aside(func() {
		start.Index = s.staged()
		s.track(start.Base)
		s.git("add", "--all") // a file that is passed over would be lost with the worktree
		start.Files = s.git("write-tree")
	})
	return start, s.err
}

// remains returns what git knows of a worktree whose folder is gone: its base,
// and the commits on its branch.
func (t Tree) remains(ctx context.Context) (Start, error) {
	s := t.shell(ctx, t.Project)
	start := Start{Head: s.resolve(t.branchRef()), Base: s.git("rev-parse", "--verify", t.baseRef())}
	start.Files = s.resolve(start.Base + "^{tree}")
	if start.Head != "" && start.Head != t.Head {
		merged, clean := s.try("merge-tree", "--write-tree", "--allow-unrelated-histories", s.commit(start.Files, t.Head, "The base"), start.Head)
		if start.Files = merged; !clean {
			start.Files = s.resolve(start.Head + "^{tree}")
		}
	}
	return start, s.err
}

// Rewind returns start with the commit that was the latest at that time, and nothing staged.
func (h Host) Rewind(ctx context.Context, top string, start Start, to time.Time) (Start, error) {
	s := h.shell(ctx, top)
	if start.Index = ""; start.Head != "" {
		then := s.git("rev-list", "-1", "--first-parent", fmt.Sprint("--min-age=", to.Unix()), start.Head, "--")
		start.Head = cmp.Or(then, start.Head)
	}
	return start, s.err
}

// Rebase makes the files as they are now the only base, so that none counts as work.
func (t Tree) Rebase(ctx context.Context, seq int64) error {
	now, err := t.Capture(ctx)
	if err != nil {
		return err
	}
	s := t.shell(ctx, t.Path)
	s.git("update-ref", t.baseRef(), s.commit(now.Files, "", fmt.Sprintf(baseMessage, seq)))
	return s.err
}

// baseMessage is that of each base, which has the one before it for a parent.
const baseMessage = "Base of a worktree since event %d"

// BaseAt returns the commit that work was measured from when the session's log
// ended at seq, or "" if the worktree is younger.
func (t Tree) BaseAt(ctx context.Context, seq int64) (string, error) {
	s := t.shell(ctx, t.Project)
	for line := range strings.Lines(s.git("rev-list", "--format=oneline", t.baseRef(), "--")) {
		var id string
		var since int64
		if _, err := fmt.Sscanf(line, "%s "+baseMessage, &id, &since); err == nil && since <= seq {
			return id, nil
		}
	}
	return "", s.err
}
