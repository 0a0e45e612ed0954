package layout

import (
	"strings"

	"github.com/reins/reins/internal/cli/console"
)

// openRows is how much of a line that is still growing is held back, since what
// follows may yet restyle it.
const openRows = 3

// Markdown lays out text that arrives in pieces. It returns each row once, and
// keeps only what is not settled.
type Markdown struct {
	Columns int
	// Marked leaves the marks of headings and emphasis in, for a terminal without styles.
	Marked bool
	// Style is laid over all the text.
	Style console.Span

	// open is the line that has yet to end, less the rows already returned.
	open string
	// begun is the open line's block, if some of its rows have been returned.
	begun *block
	// cr is set if a CR is held back, as its LF may be in the next piece.
	cr    bool
	fence string
	table []string
}

// A block says how the rows of one line are set.
type block struct{ first, hang, style console.Span }

// Write adds text, and returns the rows that it has settled.
func (m *Markdown) Write(text string) (rows []Line) {
	if m.cr {
		text = "\r" + text
	}
	text, m.cr = strings.CutSuffix(text, "\r")
	for text = clean(text); ; {
		line, rest, ended := strings.Cut(text, "\n")
		if m.open += line; !ended {
			return append(rows, m.shed()...)
		}
		rows, text = append(rows, m.endLine()...), rest
	}
}

// Flush settles all that is held. More may be written afterwards.
func (m *Markdown) Flush() (rows []Line) {
	if m.open != "" {
		rows = m.endLine()
	}
	return append(rows, m.endTable()...)
}

// Open returns the rows that are held, as they would look now.
func (m Markdown) Open() []Line {
	if m.fence == "" || m.open == "" {
		return m.Flush()
	}
	end := m.open[max(0, len(m.open)-openRows*m.Columns):]
	return Plain(strings.ToValidUTF8(end, ""), m.Columns)
}

func (m *Markdown) endLine() (rows []Line) {
	line, begun := m.open, m.begun
	m.open, m.begun = "", nil
	bare := strings.TrimSpace(line)
	switch {
	case begun != nil:
		rows, _, _ = m.set(*begun, line)
		return rows
	case m.fence != "" && strings.HasPrefix(bare, m.fence) && strings.Trim(bare, m.fence[:1]) == "":
		m.fence = ""
		return []Line{{console.Dim(line)}}
	case m.fence != "": // the terminal wraps code, so that it can be copied
		return []Line{{console.Plain(line).And(m.Style)}}
	case strings.HasPrefix(bare, "|") && len(m.table) < tableRows:
		m.table = append(m.table, line)
		return nil
	}
	rows = m.endTable()
	if m.fence = opensFence(bare); m.fence != "" {
		return append(rows, Line{console.Dim(line)})
	}
	if bare == "---" || bare == "***" {
		return append(rows, Line{console.Dim(strings.Repeat("─", min(m.Columns, 40)))})
	}
	set, _, _ := m.set(m.block(line))
	return append(rows, set...)
}

// shed returns the early rows of a long line that has yet to end.
func (m *Markdown) shed() []Line {
	if m.fence != "" || len(m.open) <= m.Columns {
		return nil
	}
	b, body := m.block(m.open)
	if m.begun != nil {
		b, body = *m.begun, m.open
	}
	rows, pieces, breaks := m.set(b, body)
	for n := len(rows) - openRows; n > 0; n-- {
		if at, ok := origin(pieces, breaks[n]); ok {
			m.open, m.begun = body[at:], &block{b.hang, b.hang, b.style}
			return append(m.endTable(), rows[:n]...)
		}
	}
	return nil
}

func (m *Markdown) set(b block, body string) (rows []Line, pieces []piece, breaks []int) {
	pieces = m.inline(body)
	spans := styled(pieces, b.style.And(m.Style))
	breaks = Breaks(console.Text(spans...), m.Columns-Width(b.first.Text))
	return split(spans, breaks, b.first, b.hang), pieces, breaks
}

func (m *Markdown) inline(source string) []piece {
	if m.Marked {
		return []piece{{spans: Line{console.Plain(source)}, plain: true}}
	}
	return inline(source)
}

// block reads the marks that a line starts with.
func (m *Markdown) block(line string) (b block, body string) {
	body = strings.TrimLeft(line, " ")
	indent := line[:min(len(line)-len(body), m.Columns/2)]
	mark, rest, spaced := strings.Cut(body, " ")
	number := strings.TrimRight(mark, ".)")
	switch {
	case mark == ">":
		bar := console.Dim(indent + "│ ")
		return block{first: bar, hang: bar}, rest
	case !spaced:
	case len(mark) <= 6 && strings.Trim(mark, "#") == "" && !m.Marked:
		return block{style: console.Bold("")}, rest
	case mark == "-", mark == "*", mark == "+":
		indent, body = indent+strings.Replace(mark, "*", "-", 1)+" ", rest
	case len(mark) == len(number)+1 && len(mark) <= 4 && strings.Trim(number, "0123456789") == "":
		indent, body = indent+mark+" ", rest
	}
	return block{first: console.Plain(indent).And(m.Style), hang: console.Padding(len(indent))}, body
}

// opensFence returns the marks with which a line begins a block of code.
func opensFence(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return ""
	}
	return line[:len(line)-len(info)]
}
