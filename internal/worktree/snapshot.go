package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/fspath"
)

// aside runs commands on a copy of the checkout's index, which knows what files
// need no reading. The real one is left alone.
func (s *shell) aside(commands func()) {
	index := s.git("rev-parse", "--path-format=absolute", "--git-path", "index")
	if s.err != nil {
		return
	}
	var temp string
	if temp, s.err = os.MkdirTemp("", "reins-index-"); s.err != nil {
		return
	}
	defer os.RemoveAll(temp)
	copied := filepath.Join(temp, "index")
	if err := copyIndex(index, copied); !errors.Is(err, fs.ErrNotExist) {
		s.err = err
	}
	s.with([]string{"GIT_INDEX_FILE=" + copied, quiet + " 'core.sparseCheckout=false'"}, func() {
		s.reveal()
		commands()
	})
}

// reveal has git look at the files that it was told not to. What a sparse
// checkout lacks stays hidden, or it would count as deleted.
func (s *shell) reveal() {
	hidden := map[string][]string{}
	for _, entry := range fields(s.git("ls-files", "-v", "-z")) {
		tag, name := entry[0], entry[2:]
		if tag == 'h' || tag == 's' {
			hidden["--no-assume-unchanged"] = append(hidden["--no-assume-unchanged"], name)
		}
		if (tag == 'S' || tag == 's') && s.has(name) {
			hidden["--no-skip-worktree"] = append(hidden["--no-skip-worktree"], name)
		}
	}
	for flag, names := range hidden {
		s.feed(terminated(names), "update-index", flag, "-z", "--stdin")
	}
}

func (s *shell) has(name string) bool { return fspath.Taken(filepath.Join(s.repo.Dir, name)) }

// lacking returns the files that two trees differ in, as filter selects them, and that are not there.
func (s *shell) lacking(from, to, filter string) []string {
	return slices.DeleteFunc(fields(s.git("diff-tree", "-r", "--name-only", "-z", "--diff-filter="+filter, from, to)), s.has)
}

// Reset puts the files of a checkout back as they were in a tree, but for those that git ignores.
func (h Host) Reset(ctx context.Context, top, tree string) error {
	s := h.shell(ctx, top)
	s.aside(func() {
		s.git("read-tree", "--reset", "-u", tree)
		s.git("clean", "--force", "-d", "--quiet")
	})
	return s.err
}

// copyIndex keeps the file's time, by which git doubts the entries of the same moment.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// track adds to the index the paths of a tree that it lacks, so that no ignore
// rule can make them seem deleted.
func (s *shell) track(tree string) {
	var entries strings.Builder
	lacking := fields(s.git("diff-index", "--cached", "--diff-filter=D", "--ignore-submodules=none", "-z", tree))
	for i := 0; i+1 < len(lacking); i += 2 {
		meta := strings.Fields(lacking[i][1:]) // old mode, new mode, old id, ...
		fmt.Fprintf(&entries, "%s %s\t%s\x00", meta[0], meta[2], lacking[i+1])
	}
	if entries.Len() > 0 {
		s.feed(entries.String(), "update-index", "-z", "--index-info")
	}
}

// snapshot returns the tree of a user's files. It passes over what git cannot
// add, such as a repository inside that has no commit.
func (s *shell) snapshot() string {
	s.try("add", "--all", "--ignore-errors")
	return s.git("write-tree")
}
