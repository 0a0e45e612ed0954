package console

import (
	"bufio"
	"context"
	"os"
)

// A Keyboard reads lines from the controlling terminal, whatever stdin is. It
// reads only when asked to, so what is typed ahead for the shell stays there.
type Keyboard struct {
	file *os.File
	// pending gets the outcome of the read in progress, if there is one.
	pending chan typed
}

type typed struct {
	line string
	err  error
}

// Keyboard returns nil if no person is there to see a question and answer it.
func (c *Console) Keyboard() *Keyboard {
	if !c.Err.Terminal() {
		return nil
	}
	file, err := os.OpenFile(keyboardPath, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	return &Keyboard{file: file}
}

// Discard drops what has been typed so far, which cannot be the answer to a
// question that is yet to be shown.
func (k *Keyboard) Discard() {
	discardInput(k.file)
	select {
	case <-k.pending:
		k.pending = nil
	default:
	}
}

// ReadLine waits for a line, until ctx ends.
func (k *Keyboard) ReadLine(ctx context.Context) (string, error) {
	if k.pending == nil {
		pending := make(chan typed, 1)
		k.pending = pending
		go func() {
			line, err := bufio.NewReader(k.file).ReadString('\n') // a terminal gives one line a read
			pending <- typed{line, err}
		}()
	}
	select {
	case t := <-k.pending:
		k.pending = nil
		return t.line, t.err
	case <-ctx.Done():
		discardInput(k.file) // half an answer must not reach the shell
		return "", ctx.Err()
	}
}
