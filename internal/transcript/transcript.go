// Package transcript reads the files in which harnesses keep their sessions.
package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const (
	// window is how much is read at a time, and how far [Last] looks from each end.
	window = 64 << 10
	bom    = "\ufeff"
)

// A File holds JSON lines. Each pass sees it as it was when opened, though its
// harness may be adding to it.
type File struct {
	*io.SectionReader
	io.Closer
	Path     string
	Modified time.Time

	// What the latest pass has skipped.
	damaged, unknown int
	kinds            []string
}

// Open returns [driver.ErrSessionGone] for a file that is missing.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, driver.ErrSessionGone
	} else if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, &driver.Error{Err: err, Fix: "Check that the file is yours to read."}
	}
	var start int64
	var head [len(bom)]byte
	if _, err := f.ReadAt(head[:], 0); err == nil && string(head[:]) == bom {
		start = int64(len(bom))
	}
	return &File{SectionReader: io.NewSectionReader(f, start, info.Size()-start), Closer: f, Path: path, Modified: info.ModTime()}, nil
}

// A listing goes through thousands of files.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, window) }}

// Lines makes a pass: it gives take each line that is not blank, with its offset,
// until that returns false. A line is valid until the next.
func (f *File) Lines(ctx context.Context, take func(line []byte, offset int64) bool) error {
	f.damaged, f.unknown, f.kinds = 0, 0, nil
	in := readers.Get().(*bufio.Reader)
	defer readers.Put(in)
	in.Reset(io.NewSectionReader(f, 0, f.Size()))
	for start, end := int64(0), int64(0); ctx.Err() == nil; {
		line, err := in.ReadSlice('\n')
		end += int64(len(line))
		switch length := end - start; {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case length == 0:
			return nil
		case length > wire.MaxLine:
			f.Damaged()
			line = nil
		case length > int64(len(line)): // reading it again spares a second copy in memory
			line = make([]byte, length)
			if _, err := f.ReadAt(line, start); err != nil {
				return err
			}
		}
		if len(bytes.TrimSpace(line)) > 0 && !take(line, start) {
			return nil
		}
		start = end
	}
	return ctx.Err()
}

// Rows is a pass that decodes each line, and skips those that are no T.
func Rows[T any](ctx context.Context, f *File, take func(*T) bool) error {
	return f.Lines(ctx, func(line []byte, _ int64) bool {
		var row T
		if wire.Unmarshal(line, &row) != nil {
			f.Damaged()
			return true
		}
		return take(&row)
	})
}

// Last decodes the last line that holds mark, of those near either end of the file.
// It returns the zero T if there is none.
func Last[T any](f *File, mark string) (row T) {
	in := readers.Get().(*bufio.Reader)
	defer readers.Put(in)
	for _, start := range slices.Compact([]int64{max(0, f.Size()-window), 0}) {
		in.Reset(io.NewSectionReader(f, start, window))
		part, _ := in.Peek(window) // the file may be shorter
		if !bytes.Contains(part, []byte(mark)) {
			continue
		}
		for _, line := range slices.Backward(bytes.Split(part, []byte("\n"))) {
			if bytes.Contains(line, []byte(mark)) && wire.Valid(line) && wire.Unmarshal(line, &row) == nil {
				return row
			}
		}
	}
	return row
}

// Damaged counts a line that cannot be read, as a crash leaves.
func (f *File) Damaged() { f.damaged++ }

// Unknown counts a line of a kind that the driver does not know.
func (f *File) Unknown(kind string) {
	const most = 5
	f.unknown++
	if kind = fmt.Sprintf("%.40q", kind); len(f.kinds) < most && !slices.Contains(f.kinds, kind) {
		f.kinds = append(f.kinds, kind)
	}
}

// Report emits one notice for all that the latest pass has skipped.
func (f *File) Report(emit func(event.Event)) {
	var why []string
	if f.damaged > 0 {
		why = append(why, fmt.Sprintf("%d cut short or damaged", f.damaged))
	}
	if f.unknown > 0 {
		why = append(why, fmt.Sprintf("%d of a kind that Reins does not know (%s)", f.unknown, strings.Join(f.kinds, ", ")))
	}
	if why != nil {
		emit(Notice("Skipped %d of the lines in %s: %s.", f.damaged+f.unknown, f.Path, strings.Join(why, ", and ")))
	}
}

// Notice says what a history lacks.
func Notice(format string, args ...any) event.Event {
	return event.Event{Data: event.Notice{Topic: "history", Text: fmt.Sprintf(format, args...)}}
}

// Time returns the zero time for a stamp that is not in RFC 3339 form.
func Time(stamp string) time.Time {
	t, _ := time.Parse(time.RFC3339, stamp)
	return t
}
