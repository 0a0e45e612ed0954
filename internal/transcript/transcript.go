// Package transcript reads the files in which harnesses keep their sessions.
package transcript

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// Read decodes each line of a file for take, until that returns false. If there are
// lines that are no T, as a crash leaves, one notice goes to emit, which may be nil.
// A missing file is [driver.ErrSessionGone].
func Read[T any](ctx context.Context, path string, emit func(event.Data), take func(*T) bool) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return driver.ErrSessionGone
	} else if err != nil {
		return err
	}
	defer f.Close()
	skipped := 0
	for line, err := range wire.Lines(f) {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		var row T
		if wire.Unmarshal(line, &row) != nil {
			skipped++
		} else if !take(&row) {
			break
		}
	}
	if skipped > 0 && emit != nil {
		emit(event.Notice{Topic: "history", Text: fmt.Sprintf("Skipped %d of the lines in %s, which could not be read.", skipped, path)})
	}
	return nil
}

// Title makes one of a session's first prompt, without what Reins put before that.
func Title(prompt string) string {
	const most = 80
	if end := strings.LastIndex(prompt, "</reins-"); end >= 0 {
		_, prompt, _ = strings.Cut(prompt[end:], ">")
	}
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	return strings.TrimSpace(fmt.Sprintf("%.*s", most, line))
}
