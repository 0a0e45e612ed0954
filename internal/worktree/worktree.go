// Package worktree makes, merges and removes the git worktrees of sessions.
//
// A worktree's work is the difference between its files and its base: a commit
// of the files that it began with, or that were last merged. So it does not
// matter what has been committed, there or in the checkout.
package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/git"
)

// A Host keeps worktrees.
type Host struct {
	// Dir holds them, each in a folder named for its session.
	Dir string
	// Env is the user's environment.
	Env []string
}

// A Tree is one session's worktree.
type Tree struct {
	Host
	Session, Path, Branch string
	// Head is the commit at which the branch began.
	Head string
	// Checkout is the top of what it is a copy of. Project is that of the user's
	// own checkout, which stands in once the other is gone.
	Checkout, Project string
}

func (t Tree) baseRef() string   { return "refs/reins/worktrees/" + t.Session }
func (t Tree) branchRef() string { return "refs/heads/" + t.Branch }

// Missing reports whether the folder is gone.
func (t Tree) Missing() bool { return !fspath.Taken(t.Path) }

// Target returns the checkout that a merge goes to.
func (t Tree) Target() string {
	if fspath.Taken(t.Checkout) {
		return t.Checkout
	}
	return t.Project
}

// Lock waits for a file's lock, among goroutines as among processes.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	const pause = 10 * time.Millisecond
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, pause); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // closing the file cannot but release it
}

// alone runs commands while no other of ours changes the project. Git itself
// trips over a worktree that another git is adding or removing.
func (t Tree) alone(s *shell, commands func()) {
	if s.err != nil {
		return
	}
	var unlock func()
	name := fmt.Sprintf("%.8x.lock", sha256.Sum256([]byte(t.Project)))
	if unlock, s.err = Lock(s.ctx, filepath.Join(t.Dir, name)); s.err == nil {
		defer unlock()
		commands()
	}
}

// Create makes the worktree on a new branch, and sets Branch and Head. The
// branch has name in it, and seq is the end of the session's log.
func (t *Tree) Create(ctx context.Context, start Start, name string, seq int64) error {
	s := t.shell(ctx, t.Project)
	wish := branchName(name, t.Session)
	if s.resolve("refs/heads/reins") != "" { // a ref cannot be a folder too
		wish = strings.Replace(wish, "/", "-", 1)
	}
	t.Branch, t.Head = wish, start.Head
	for n := 2; s.resolve(t.branchRef()) != ""; n++ {
		t.Branch = fmt.Sprint(wish, "-", n)
	}
	if s.err != nil {
		return s.err
	}
	if start.Base == "" {
		start.Base = s.commit(start.Files, "", fmt.Sprintf(baseMessage, seq))
	}
	s.git("update-ref", t.baseRef(), start.Base)
	if start.Head != "" {
		s.git("update-ref", t.branchRef(), start.Head, "")
	}
	if s.err == nil {
		s.err = t.checkOut(ctx, start)
	}
	if s.err != nil {
		return errors.Join(s.err, t.Remove(context.WithoutCancel(ctx), false))
	}
	return nil
}

// branchName uses only what is plain in a ref, a path and a shell.
func branchName(name, session string) string {
	const longest, unique = 40, 6
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(words, "-")
	return "reins/" + strings.TrimPrefix(slug[:min(len(slug), longest)]+"-", "-") + session[max(len(session)-unique, 0):]
}

// Restore brings back a folder that is gone.
func (t Tree) Restore(ctx context.Context) error {
	start, err := t.Capture(ctx)
	if err != nil {
		return err
	}
	s := t.shell(ctx, t.Project)
	if t.unregister(s); start.Head == "" && t.Head != "" { // the branch went with it
		start.Head = t.Head
		s.git("update-ref", t.branchRef(), t.Head)
	}
	if s.err != nil {
		return s.err
	}
	if err := t.checkOut(ctx, start); err != nil {
		return errors.Join(err, os.RemoveAll(t.Path)) // or what it lacks would count as deleted
	}
	return nil
}

// checkOut makes the folder. What was uncommitted at the start is so there too.
func (t Tree) checkOut(ctx context.Context, start Start) error {
	s := t.shell(ctx, t.Target())
	t.alone(s, func() { s.git("worktree", "add", "--quiet", "--no-checkout", "--detach", "--", t.Path, start.Base) })
	if s.err != nil {
		return s.err
	}
	s = t.shell(ctx, t.Path)
	s.git("symbolic-ref", "HEAD", t.branchRef())
	s.git("read-tree", "--reset", "-u", start.Files)
	index := cmp.Or(start.Index, start.Head)
	if index == "" {
		s.git("read-tree", "--empty")
		return s.err
	}
	// A change that a sparse checkout left out would count as one that the session took back.
	if names := s.lacking(index, start.Files, "d"); len(names) > 0 {
		s.feed(terminated(names), "checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin")
	}
	s.git("read-tree", "--reset", index)
	return s.err
}

// RunHook runs the repository's post-checkout hook, as `git worktree add` would have.
func (t Tree) RunHook(ctx context.Context) error {
	if t.Head == "" {
		return nil
	}
	none := strings.Repeat("0", len(t.Head))
	_, err := git.Repo{Dir: t.Path, Env: t.Env}.Run(ctx, nil, "hook", "run", "--ignore-missing", "post-checkout", "--", none, t.Head, "1")
	return err
}

// Remove removes the folder, whatever it holds. Unless forced, it leaves a
// branch that has commits which no other has.
func (t Tree) Remove(ctx context.Context, force bool) error {
	if err := fspath.RemoveAll(filepath.Dir(t.Path)); err != nil {
		return err
	}
	if !fspath.Taken(filepath.Join(t.Project, ".git")) {
		return nil
	}
	s := t.shell(ctx, t.Project)
	t.unregister(s)
	t.alone(s, func() {
		s.git("update-ref", "-d", t.baseRef())
		tip := s.resolve(t.branchRef())
		if tip == "" {
			return
		}
		if force || tip == t.Head || s.held(tip) {
			s.try("branch", "--quiet", "-D", t.Branch) // it stays if the user has it checked out
		}
	})
	return s.err
}

// held reports whether a commit is safe without the branches of ours that end
// with it. Such a branch may be that of a fork, which goes with its worktree if
// it has added nothing.
func (s *shell) held(commit string) bool {
	refs := s.git("for-each-ref", "--format=%(objectname) %(refname)", "--contains", commit, "refs/heads", "refs/remotes", "refs/tags")
	for ref := range strings.Lines(refs) {
		if !strings.HasPrefix(ref, commit+" refs/heads/reins") {
			return true
		}
	}
	return false
}

// unregister has git forget a folder that is gone. A prune would forget the user's own too.
func (t Tree) unregister(s *shell) {
	t.alone(s, func() {
		if strings.Contains(s.git("worktree", "list", "--porcelain"), "worktree "+filepath.ToSlash(t.Path)+"\n") {
			s.git("worktree", "remove", "--force", "--force", "--", t.Path)
		}
	})
}
