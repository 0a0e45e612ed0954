package git

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/reins/reins/event"
)

var statuses = map[byte]event.FileStatus{
	'A': event.FileAdded, 'D': event.FileDeleted, 'R': event.FileRenamed, 'M': event.FileModified, 'T': event.FileModified,
}

// ParseFiles reads the records of a diff with -z --raw --numstat: a raw one for
// each file, and then their counts in the same order. The list is never nil.
func ParseFiles(records []string) []event.FileChange {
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

// ReadPatch leaves out each file that would take a patch over a number of bytes,
// and reports whether there was one.
func ReadPatch(in *bufio.Reader, limit int) (patch string, truncated bool, _ error) {
	var text []byte
	for start, fits := 0, true; ; {
		line, err := in.ReadBytes('\n')
		if bytes.HasPrefix(line, []byte("diff --git ")) {
			start, fits = len(text), true
		}
		if fits = fits && len(text)+len(line) <= limit; fits {
			text = append(text, line...)
		} else {
			text, truncated = text[:start], true
		}
		if errors.Is(err, io.EOF) {
			return string(text), truncated, nil
		} else if err != nil {
			return "", false, err
		}
	}
}
