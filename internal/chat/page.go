package chat

import (
	"bytes"
	"strings"

	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
)

// A page collects the lines that are bound for the scrollback.
type page struct {
	*console.Stream
	flush func() error
	held  bytes.Buffer
	// spaced is set if the last line taken was blank.
	spaced bool
}

func newPage(color bool, columns int) *page {
	p := &page{}
	device := console.Device{Writer: &p.held, Terminal: true, Color: color, Width: columns}
	c := console.New(device, device, true)
	p.Stream, p.flush = c.Out, c.Flush
	return p
}

// take returns the lines that have been added since it was last called.
func (p *page) take() string {
	_ = p.flush() // a buffer has no error
	text := p.held.String()
	if p.held.Reset(); text != "" {
		p.spaced = text == "\n" || strings.HasSuffix(text, "\n\n")
	}
	return text
}

func (p *page) lines(lines []layout.Line) {
	for _, line := range lines {
		p.Line(line...)
	}
}

// note sets off something that the chat itself says.
func (p *page) note(mark console.Span, style func(string) console.Span, text string) {
	p.Gap()
	for line := range strings.SplitSeq(text, "\n") {
		p.lines(layout.Wrap(mark, p.Width(), style(line)))
		mark = console.Padding(console.Width(mark.Text))
	}
	p.Gap()
}

func (p *page) tell(text string) { p.note(console.Dim("· "), console.Dim, text) }
func (p *page) warn(text string) { p.note(console.Yellow("! "), console.Plain, text) }
func (p *page) fail(err error)   { p.note(console.Red("✗ "), console.Plain, err.Error()) }
