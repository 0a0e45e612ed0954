package worktree

import (
	"context"
	"strconv"
	"strings"

	"github.com/reins/reins/event"
)

// Compare returns what differs between two trees of the project, by file and as a patch.
func (t Tree) Compare(ctx context.Context, from, to string) (files []event.FileChange, patch string, err error) {
	s := t.shell(ctx, t.Project)
	// First comes ":modes ids STATUS", [old path,] path for each file; then the counts, in the same order.
	words := fields(s.git("diff-tree", "-r", "-M", "-z", "--raw", "--numstat", from, to))
	next := func() (word string) {
		word, words = words[0], words[1:]
		return word
	}
	files = []event.FileChange{}
	for len(words) > 0 && words[0][0] == ':' {
		file := event.FileChange{Status: event.FileModified}
		switch meta := strings.Fields(next()); meta[len(meta)-1][0] {
		case 'A':
			file.Status = event.FileAdded
		case 'D':
			file.Status = event.FileDeleted
		case 'R':
			file.Status, file.From = event.FileRenamed, next()
		}
		file.Path = next()
		files = append(files, file)
	}
	for i := range files {
		file, counts := &files[i], strings.Split(next(), "\t")
		if file.From != "" {
			words = words[2:]
		}
		file.Binary = counts[0] == "-"
		file.Added, _ = strconv.Atoi(counts[0]) // a dash is zero
		file.Removed, _ = strconv.Atoi(counts[1])
	}
	if len(files) > 0 {
		patch = s.git("diff-tree", "-r", "-M", "--patch", "--binary", from, to) + "\n"
	}
	return files, patch, s.err
}
