// Package checkpoint records the files of a git checkout, compares two records,
// and puts files back.
//
// Git does the looking, but in a repository of ours whose work tree is the
// user's checkout. That has its own config, index and objects, so nothing in the
// user's .git is written and no command that it names is run. A file that git
// already holds is not copied, but borrowed until it changes.
package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/git"
	"github.com/reins/reins/internal/workspace"
)

// ErrNoRepository means that a folder is in no git checkout.
var ErrNoRepository = errors.New("not in a git repository")

// A Store holds the checkpoints of all repositories.
type Store struct {
	// Data is Reins's data folder, which is in no checkpoint.
	Data string
	// Env is the user's environment, as KEY=VALUE.
	Env []string
	// Shared pins each new state, which is for a shared database; see [Store.Pin].
	Shared bool
}

// A State names a set of files. A commit of the user's is one too.
type State string

// A Repo is one checkout. It shares its states with the repository's others.
type Repo struct {
	// Top is the top of the checkout, and Name stands for the repository.
	Top, Name string

	store Store
	// opened is the folder that it was opened by, from Top.
	opened string
	// The user's git folders: the checkout's own, and the repository's.
	theirs, common string
	// home is ours for the repository, and shadow is our git folder for the checkout.
	home, shadow string
	locked       bool
}

// Open finds the checkout that holds dir. It starts no process and writes nothing.
func (s Store) Open(dir string) (*Repo, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	top := workspace.Root(dir)
	theirs := filepath.Join(top, ".git")
	theirs = follow(theirs, "gitdir: ", theirs)
	if _, err := os.Stat(filepath.Join(theirs, "HEAD")); err != nil {
		return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
	}
	r := &Repo{Top: top, store: s, theirs: theirs, common: follow(filepath.Join(theirs, "commondir"), "", theirs)}
	r.opened, _ = r.relative(dir)
	r.Name = digest(r.common)
	r.home = s.home(r.Name)
	r.shadow = filepath.Join(r.home, "checkouts", digest(top))
	return r, nil
}

func (s Store) home(name string) string { return filepath.Join(s.Data, "checkpoints", name) }

// follow returns the folder that a file of git's points to, or else otherwise.
func follow(file, prefix, otherwise string) string {
	folder := otherwise
	if text, err := readRegular(file); err == nil {
		folder = strings.TrimPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(filepath.Dir(file), folder)
		}
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return resolved
	}
	return folder
}

// readRegular does not wait on a pipe.
func readRegular(file string) ([]byte, error) {
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", file)
	}
	return os.ReadFile(file)
}

func digest(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }

// relative returns a path as git names it, if it is in the checkout.
func (r *Repo) relative(path string) (string, bool) {
	rel, err := filepath.Rel(r.Top, path)
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

// Hold calls work while no other goroutine or process uses the repository's
// checkpoints. Work must use the Repo that it is given.
func (r *Repo) Hold(ctx context.Context, work func(*Repo) error) error {
	if r.locked {
		return work(r)
	}
	held := *r
	held.locked = true
	return hold(ctx, r.home, func() error { return work(&held) })
}

func hold(ctx context.Context, home string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(home), 0o700); err != nil {
		return err
	}
	lock := flock.New(home + ".lock") // beside it, as the folder may be removed
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	return work()
}

// use is Hold for work that needs our git folder.
func (r *Repo) use(ctx context.Context, work func(*Repo) error) error {
	return r.Hold(ctx, func(r *Repo) error {
		if _, err := os.Stat(r.path("HEAD")); err != nil {
			if _, err := r.create(ctx); err != nil {
				return err
			}
		}
		return work(r)
	})
}

// path names a file in our git folder.
func (r *Repo) path(name string) string { return filepath.Join(r.shadow, name) }

// alone is git without the user's objects, so that all it hashes is stored as ours.
func (r *Repo) alone() git.Repo {
	return git.Repo{Dir: r.Top, Env: r.store.Env}.With(
		"GIT_DIR="+r.shadow, "GIT_WORK_TREE="+r.Top, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.home, "objects"),
		"GIT_OPTIONAL_LOCKS=1", "GIT_DIFF_OPTS=", "GIT_LITERAL_PATHSPECS=0")
}

func (r *Repo) git() git.Repo {
	return r.alone().With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + quote(filepath.Join(r.common, "objects")))
}

// quote writes a value as git's config and its lists of folders take it.
func quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// records splits what git prints with -z.
func records(out []byte) []string {
	if len(out) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
}

// terminated returns each item followed by end, as input for git.
func terminated(items []string, end string) io.Reader {
	if len(items) == 0 {
		return nil
	}
	return strings.NewReader(strings.Join(items, end) + end)
}
