package editor

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/natefinch/atomic"
)

const (
	historyEntries = 500
	// longestEntry keeps a large paste out of the file.
	longestEntry = 16 << 10
)

// A History is what has been entered, in this chat and those before it. Its file
// has one quoted entry a line, so that several chats can add to it.
type History struct {
	path    string
	entries []string
	// back counts the entries stepped through, and draft is what was there before.
	back  int
	draft string
}

// OpenHistory reads a file, which need not exist. The history works even with an error.
func OpenHistory(path string) (*History, error) {
	h := &History{path: path}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return h, nil
	}
	lines := bytes.SplitAfter(data, []byte("\n"))
	recent := lines[max(0, len(lines)-1-historyEntries):]
	for _, line := range recent {
		if entry, err := strconv.Unquote(string(bytes.TrimSpace(line))); err == nil {
			h.entries = append(h.entries, entry)
		}
	}
	if len(lines) > 2*historyEntries {
		err = atomic.WriteFile(path, bytes.NewReader(bytes.Join(recent, nil)))
	}
	return h, err
}

// Keep adds an entry for this chat alone, and reports whether it is a new one.
func (h *History) Keep(entry string) bool {
	h.back = 0
	if len(h.entries) > 0 && h.entries[len(h.entries)-1] == entry {
		return false
	}
	h.entries = append(h.entries, entry)
	return true
}

// Add is [History.Keep] for later chats too, unless the entry starts with a space.
func (h *History) Add(entry string) error {
	if !h.Keep(entry) || strings.HasPrefix(entry, " ") || len(entry) > longestEntry {
		return nil
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strconv.Quote(entry) + "\n")
	return errors.Join(err, file.Close())
}

// Step puts the entry before in an editor, or the one after if by is 1.
func (h *History) Step(e *Editor, by int) {
	back := h.back - by
	if back < 0 || back > len(h.entries) {
		return
	}
	if h.back == 0 {
		h.draft = e.Text()
	}
	if h.back = back; back == 0 {
		e.Set(h.draft)
	} else {
		e.Set(h.entries[len(h.entries)-back])
	}
}

// Entries returns all of them, oldest first.
func (h *History) Entries() []string { return h.entries }
