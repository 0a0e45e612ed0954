package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/reins/reins/event"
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
		files = parseFiles(records(text))
		return err
	}, "-z", "--raw", "--numstat")
	return files, err
}

var statuses = map[byte]event.FileStatus{
	'A': event.FileAdded, 'D': event.FileDeleted, 'R': event.FileRenamed, 'M': event.FileModified, 'T': event.FileModified,
}

// parseFiles reads a raw record for each file, and then their counts in the same order.
func parseFiles(records []string) []event.FileChange {
	next := func() (record string) {
		if len(records) > 0 {
			record, records = records[0], records[1:]
		}
		return record
	}
	files := []event.FileChange{}
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		header := next()
		f := event.FileChange{Status: statuses[header[strings.LastIndexByte(header, ' ')+1]], Path: next()}
		if f.Status == event.FileRenamed {
			f.From, f.Path = f.Path, next()
		}
		files = append(files, f)
	}
	for i := range files {
		f := &files[i]
		added, rest, _ := strings.Cut(next(), "\t")
		removed, _, _ := strings.Cut(rest, "\t")
		f.Added, _ = strconv.Atoi(added)
		f.Removed, _ = strconv.Atoi(removed)
		f.Binary = added == "-"
		if f.Status == event.FileRenamed {
			next()
			next()
		}
	}
	return files
}

// Patch returns the changes in the form that git apply takes.
func (r *Repo) Patch(ctx context.Context, changes Changes) (string, error) {
	patch, _, err := r.PatchWithin(ctx, changes, math.MaxInt)
	return patch, err
}

// PatchWithin leaves out each file that would take the patch over a number of
// bytes, and reports whether there was one.
func (r *Repo) PatchWithin(ctx context.Context, changes Changes, limit int) (patch string, truncated bool, err error) {
	var text []byte
	err = r.compare(ctx, changes, func(out *bufio.Reader) error {
		for start, fits := 0, true; ; {
			line, err := out.ReadBytes('\n')
			if bytes.HasPrefix(line, []byte("diff --git ")) {
				start, fits = len(text), true
			}
			if fits = fits && len(text)+len(line) <= limit; fits {
				text = append(text, line...)
			} else {
				text, truncated = text[:start], true
			}
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}, "--patch", "--binary")
	return string(text), truncated, err
}
