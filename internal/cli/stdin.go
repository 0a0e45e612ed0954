package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reins/reins"
)

// How long stdin may stay silent before its first byte. Many programs start
// others with a pipe that they neither write to nor close.
const (
	pipePatience     = 100 * time.Millisecond
	solePipePatience = 5 * time.Second // when the arguments hold no prompt
	forever          = time.Duration(1<<63 - 1)
)

// slowStdin is how long reading may take before the person is told of it.
const slowStdin = 2 * time.Second

// readStdin returns all of stdin, or nothing if it does not begin in time.
func (a *app) readStdin(ctx context.Context, patience time.Duration) (string, error) {
	info, err := os.Stdin.Stat()
	if err != nil || info.Mode()&fs.ModeCharDevice != 0 && patience != forever {
		return "", nil
	}
	if info.Mode().IsRegular() {
		patience = forever
	}
	var data []byte
	begun, done := make(chan struct{}), make(chan error, 1)
	go func() {
		in := bufio.NewReader(os.Stdin)
		_, err := in.Peek(1)
		if close(begun); err == nil {
			text := transform.NewReader(in, unicode.BOMOverride(transform.Nop))
			data, err = io.ReadAll(io.LimitReader(text, reins.MaxPromptBytes+1))
		}
		done <- err
	}()
	for silent, slow := time.After(patience), time.After(slowStdin); ; {
		select {
		case <-begun:
			begun, silent = nil, nil
		case <-silent:
			a.warn("Going on without stdin, which is open but silent. Pass - to wait for it, or close it with </dev/null.")
			return "", nil
		case <-slow:
			a.hint("Waiting for the end of stdin…")
		case <-ctx.Done():
			return "", ctx.Err()
		case err := <-done:
			if err != nil && !errors.Is(err, io.EOF) {
				return "", usagef("%v; pipe text in, or close stdin with </dev/null", err)
			}
			return a.checkPiped(string(data))
		}
	}
}

func (a *app) checkPiped(text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", usagef("stdin is not text; send a file with --attach")
	}
	if len(text) <= reins.MaxPromptBytes && !utf8.ValidString(text) {
		a.warn("Some of stdin is not UTF-8, and will be sent as U+FFFD. Convert it with iconv to keep it.")
	}
	return text, nil
}
