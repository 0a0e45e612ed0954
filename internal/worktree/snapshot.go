package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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
	s.with([]string{"GIT_INDEX_FILE=" + copied}, commands)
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
