package worktree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/checkpoint"
	"github.com/reins/reins/internal/fspath"
)

// A Merge is what bringing a worktree's work into its checkout comes to.
type Merge struct {
	// Before and After are trees of the checkout's files.
	Before, After string
	// Conflicts are the files that keep it from being done.
	Conflicts []string
}

// Plan works out a merge, and changes nothing.
func (t Tree) Plan(ctx context.Context) (m Merge, err error) {
	work, err := t.Capture(ctx)
	if err != nil {
		return m, err
	}
	s := t.shell(ctx, t.Target())
	s.aside(func() { m = s.plan(work) })
	return m, s.err
}

// Merge changes the checkout's files, and not its index or its branch, if there
// is no conflict and check agrees. The session's log ends at seq.
func (t Tree) Merge(ctx context.Context, seq int64, check func(Merge) error) error {
	work, err := t.Capture(ctx)
	if err != nil {
		return err
	}
	s := t.shell(ctx, t.Target())
	t.alone(s, func() {
		s.aside(func() {
			m := s.plan(work)
			if s.checkPresent(m); s.err != nil {
				return
			}
			if s.err = check(m); len(m.Conflicts) > 0 {
				return
			}
			s.ctx = context.WithoutCancel(ctx) // half a merge is worse than a whole one
			// This writes nothing if one of the files has changed since the snapshot.
			s.git("read-tree", "-m", "-u", m.Before, m.After)
			s.git("update-ref", t.baseRef(), s.commit(work.Files, work.Base, fmt.Sprintf(baseMessage, seq)))
		})
	})
	return s.err
}

// plan needs an index that is set aside, and leaves it as Before.
func (s *shell) plan(work Start) (m Merge) {
	s.track(work.Base)
	s.track(work.Files)
	if m.Before = s.snapshot(); m.Before == s.resolve(work.Base+"^{tree}") {
		m.After = work.Files
	} else {
		ours, theirs := s.commit(m.Before, work.Base, "The checkout"), s.commit(work.Files, work.Base, "The worktree")
		out, clean := s.try("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
		if s.err != nil {
			if strings.Contains(s.err.Error(), "usage: git merge-tree") {
				s.err = Unfit("merging into a checkout that has changed needs git 2.38 or later; upgrade it")
			}
			return m
		}
		result := fields(out)
		if m.After = result[0]; !clean {
			// A file that is in a folder's way is reported under a name that git makes up.
			for _, name := range result[1:] {
				m.Conflicts = append(m.Conflicts, strings.TrimSuffix(strings.TrimSuffix(name, "~"+ours), "~"+theirs))
			}
			m.Conflicts = slices.Compact(m.Conflicts)
			return m
		}
	}
	m.Conflicts = s.obstacles(m)
	return m
}

// checkPresent fails if a merge would change files that a sparse checkout leaves
// out. Only a change to the user's index could show that they are deleted.
func (s *shell) checkPresent(m Merge) {
	if len(m.Conflicts) > 0 {
		return
	}
	if names := s.lacking(m.Before, m.After, "a"); len(names) > 0 {
		s.err = Unfit(fmt.Sprintf("the sparse checkout leaves out %s, so nothing was changed; "+
			"bring them in with `git sparse-checkout add`, and merge again", checkpoint.List(names)))
	}
}

// obstacles returns the ignored files that lie where a merge would put others.
// Git would take them for expendable.
func (s *shell) obstacles(m Merge) (names []string) {
	changed := func(how string) []string {
		return fields(s.git("diff-tree", "-r", "--name-only", "-z", "--diff-filter="+how, m.Before, m.After))
	}
	leaving := map[string]bool{}
	for _, name := range changed("D") {
		leaving[name] = true
	}
	note := func(name string) {
		if !leaving[name] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	top := s.repo.Dir
	for _, added := range changed("A") {
		for name := added; name != "."; name = path.Dir(name) {
			switch info, err := os.Lstat(filepath.Join(top, name)); {
			case err != nil:
			case !info.IsDir():
				note(name)
			case name == added:
				_ = filepath.WalkDir(filepath.Join(top, name), func(file string, entry fs.DirEntry, err error) error { // it returns none
					if rel, _ := filepath.Rel(top, file); err != nil || !entry.IsDir() {
						note(filepath.ToSlash(rel))
					}
					return nil
				})
			}
		}
	}
	return names
}

// Unmerged says what would be lost with the worktree, or returns "" for nothing.
// Work that the checkout has come by in some other way is not lost.
func (t Tree) Unmerged(ctx context.Context) (string, error) {
	if t.Missing() && !fspath.Taken(filepath.Join(t.Project, ".git")) {
		return "", nil
	}
	work, err := t.Capture(ctx)
	if err != nil {
		return "", err
	}
	s := t.shell(ctx, t.Target())
	for _, entry := range fields(s.git("ls-tree", "-r", "-z", work.Files)) {
		if meta, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(meta, "160000") && fspath.Taken(filepath.Join(t.Path, name, ".git")) {
			return fmt.Sprintf("the repository %q, which no merge brings along", name), nil
		}
	}
	changed := fields(s.git("diff-tree", "-r", "--name-only", "-z", work.Base, work.Files))
	if len(changed) == 0 {
		return "", s.err
	}
	var m Merge
	if s.aside(func() { m = s.plan(work) }); m.Before == m.After && len(m.Conflicts) == 0 {
		return "", s.err
	}
	return "changes to " + checkpoint.List(changed), s.err
}

// Ignored lists the files and folders in the worktree that git ignores.
func (t Tree) Ignored(ctx context.Context) ([]string, error) {
	s := t.shell(ctx, t.Path)
	return fields(s.git("ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z")), s.err
}
