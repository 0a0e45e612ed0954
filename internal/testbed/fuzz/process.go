package fuzz

import (
	"io"
	"strings"

	"github.com/reins/reins/driver"
)

// Process returns a harness that prints the text and exits, whatever it is sent.
func Process(text string) driver.Process { return process{strings.NewReader(text), io.Discard} }

type process struct {
	io.Reader
	io.Writer
}

func (process) Close() error   { return nil }
func (process) Wait() error    { return nil }
func (process) Kill()          {}
func (process) Stderr() string { return "" }
