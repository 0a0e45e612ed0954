package compare

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/git"
)

// quiet keeps the repository's hooks and daemons out of our commands.
const quiet = "GIT_CONFIG_PARAMETERS='core.hooksPath=" + os.DevNull + "' 'core.fsmonitor=false' 'core.splitIndex=false' " +
	"'core.safecrlf=false' 'submodule.recurse=false'"

// A worktree is an attempt's files, but for those that git ignores.
type worktree struct{ repo git.Repo }

func (a *Arena) worktree(info reins.SessionInfo) worktree {
	return worktree{git.Repo{Dir: info.Worktree.Path, Env: a.env}}
}

// snapshot returns the files as a git tree.
func (w worktree) snapshot(ctx context.Context) (tree string, _ error) {
	err := w.aside(ctx, func(repo git.Repo) error {
		if _, err := repo.Run(ctx, nil, "add", "--all"); err != nil {
			return err
		}
		out, err := repo.Run(ctx, nil, "write-tree")
		tree = strings.TrimSpace(string(out))
		return err
	})
	return tree, err
}

// restore puts the files back as they were in a snapshot.
func (w worktree) restore(ctx context.Context, tree string) error {
	return w.aside(ctx, func(repo git.Repo) error {
		if _, err := repo.Run(ctx, nil, "read-tree", "--reset", "-u", tree); err != nil {
			return err
		}
		_, err := repo.Run(ctx, nil, "clean", "--force", "-d", "--quiet")
		return err
	})
}

// aside calls work with a copy of the worktree's index, which spares git from reading every file.
func (w worktree) aside(ctx context.Context, work func(git.Repo) error) error {
	// A worktree that has lost its .git must not be taken for a folder of some other repository.
	repo := w.repo.With(quiet, "GIT_CEILING_DIRECTORIES="+filepath.Dir(w.repo.Dir))
	out, err := repo.Run(ctx, nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	own := filepath.Join(strings.TrimSuffix(string(out), "\n"), "index")
	scratch, err := os.MkdirTemp(filepath.Dir(own), "reins-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// Git replaces an index and never rewrites it, so a link is a copy, and keeps the time that git relies on.
	index := filepath.Join(scratch, "index")
	if repo = repo.With("GIT_INDEX_FILE=" + index); os.Link(own, index) != nil {
		if _, err := repo.Run(ctx, nil, "read-tree", "HEAD"); err != nil {
			return err
		}
	}
	return work(repo)
}
