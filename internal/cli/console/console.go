// Package console writes to a person's terminal and reads their answers. No text
// passes through it to a terminal with its control sequences.
package console

import (
	"bufio"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

const defaultWidth = 100

// A Device is where a stream leads.
type Device struct {
	io.Writer
	Terminal, Color bool
	// Width is zero if it is not known.
	Width int
}

// A Console is stdout and stderr. It is safe for concurrent use.
type Console struct {
	// Out holds what it is given until Flush, or until Err is written to.
	Out, Err *Stream

	mu sync.Mutex
}

// A Stream is one of the two.
type Stream struct {
	device  Device
	buffer  *bufio.Writer
	console *Console
	// newlines counts those that the output ends with. Two streams that lead to
	// one place share it.
	newlines *int
}

// Standard returns the console of this process.
func Standard() *Console {
	out, _ := os.Stdout.Stat()
	err, _ := os.Stderr.Stat()
	return New(inspect(os.Stdout), inspect(os.Stderr), os.SameFile(out, err))
}

func inspect(f *os.File) Device {
	d := Device{Writer: f, Terminal: term.IsTerminal(int(f.Fd()))}
	if d.Terminal {
		d.Color = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableColor(f)
		d.Width, _, _ = term.GetSize(int(f.Fd()))
	}
	return d
}

// New returns a console on two devices, which may be joined in one place.
func New(out, err Device, joined bool) *Console {
	c := &Console{}
	c.Out = &Stream{out, bufio.NewWriterSize(out, 64<<10), c, new(2)}
	c.Err = &Stream{err, bufio.NewWriter(err), c, new(2)}
	if joined || out.Terminal && err.Terminal {
		c.Err.newlines = c.Out.newlines
	}
	return c
}

// Flush writes out what is held, and returns the first error that Out has met.
func (c *Console) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Out.buffer.Flush()
}

// Terminal reports whether the stream leads to one.
func (s *Stream) Terminal() bool { return s.device.Terminal }

// Color reports whether the stream shows styles.
func (s *Stream) Color() bool { return s.device.Color }

// Resize changes the stream's width. It must not be called while the stream is in use.
func (s *Stream) Resize(columns int) { s.device.Width = columns }

// Width returns the columns that a line may take.
func (s *Stream) Width() int {
	if s.device.Width > 0 {
		return s.device.Width
	}
	return defaultWidth
}

// Write is [Stream.Data] for whole characters.
func (s *Stream) Write(p []byte) (int, error) {
	if err := s.Data(string(p)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Data writes what a program may be reading. It is exact on a stdout that is no
// terminal, and clean anywhere else.
func (s *Stream) Data(text string) error {
	defer s.hold()()
	if s.device.Terminal || s == s.console.Err {
		text = Clean(strings.TrimSuffix(text, "\r")) // its LF may be in the next piece
	}
	return s.put(text)
}

// Print writes for a person.
func (s *Stream) Print(spans ...Span) {
	defer s.hold()()
	s.print(spans)
}

// Line is [Stream.Print] on a line of its own.
func (s *Stream) Line(spans ...Span) {
	defer s.hold()()
	s.pad(1)
	s.print(spans)
	_ = s.put("\n")
}

// EndLine ends the line, if one was begun.
func (s *Stream) EndLine() {
	defer s.hold()()
	s.pad(1)
}

// Gap leaves one blank line after what has been written, if anything has.
func (s *Stream) Gap() {
	defer s.hold()()
	s.pad(2)
}

// Echoed notes that the terminal has ended the line, as it does on Enter.
func (s *Stream) Echoed() {
	defer s.hold()()
	*s.newlines = 1
}

// hold takes the console until release, and keeps the two streams in order.
func (s *Stream) hold() (release func()) {
	c := s.console
	c.mu.Lock()
	if s == c.Out {
		return c.mu.Unlock
	}
	_ = c.Out.buffer.Flush() // it keeps its error for Flush
	return func() {
		_ = s.buffer.Flush() // there is nowhere left to complain
		c.mu.Unlock()
	}
}

func (s *Stream) print(spans []Span) {
	for _, span := range spans {
		if s.device.Color && span.sgr != "" {
			_, _ = s.buffer.WriteString("\x1b[" + span.sgr + "m")
		}
		_ = s.put(Clean(span.Text))
		if s.device.Color && span.sgr != "" {
			_, _ = s.buffer.WriteString("\x1b[0m")
		}
	}
}

func (s *Stream) pad(newlines int) {
	_ = s.put(strings.Repeat("\n", max(0, newlines-*s.newlines)))
}

func (s *Stream) put(text string) error {
	body := strings.TrimRight(text, "\n")
	if body != "" {
		*s.newlines = 0
	}
	*s.newlines += len(text) - len(body)
	_, err := s.buffer.WriteString(text)
	return err
}
