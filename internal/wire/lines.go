package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// MaxLine is the longest line that a harness may send.
const MaxLine = 128 << 20

// Lines yields those of a harness's output or file. Each is valid until the next.
func Lines(r io.Reader) iter.Seq2[[]byte, error] { return lines(r, MaxLine) }

// lines splits r on LF alone and strips a CR. A line is valid until the next.
// Unlike bufio.Scanner, it gives back the memory of a long line.
func lines(r io.Reader, limit int) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		in := bufio.NewReaderSize(r, 64<<10)
		var pieces [][]byte
		size := 0
		for {
			line, err := in.ReadSlice('\n')
			if size += len(line); size > limit+len("\r\n") {
				yield(nil, &driver.Error{
					Code: event.CodeTooLarge,
					Err:  errors.New("sent a line over the limit of 128 MiB"),
					Fix:  "Ask for less output at a time; the session can go on.",
				})
				return
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				pieces = append(pieces, bytes.Clone(line))
				continue
			}
			if pieces != nil {
				line = bytes.Join(append(pieces, line), nil)
			}
			pieces, size = nil, 0
			if line = bytes.TrimRight(line, "\r\n"); len(line) > 0 && !yield(line, nil) {
				return
			}
			if err != nil {
				return // whatever broke the pipe, the exit status tells more
			}
		}
	}
}
