package editor

import (
	"strings"

	"github.com/reins/reins/internal/chat/layout"
)

// A View is the rows of an editor's text that are around the cursor.
type View struct {
	Rows []string
	// Row holds the cursor, that many bytes in.
	Row, Byte int
	// Above and Below count the rows that are left out.
	Above, Below int
}

// View wraps the text, and returns at most height rows of it.
func (e *Editor) View(columns, height int) View {
	near, above, below := e.near(height)
	text := near.Text()
	rows, at := near.rows(columns)
	top := max(0, min(at-height/2, len(rows)-height))
	end := min(top+height, len(rows))
	v := View{Row: at - top, Byte: len(near.before) - rows[at].start, Above: above + top, Below: below + len(rows) - end}
	for _, r := range rows[top:end] {
		v.Rows = append(v.Rows, text[r.start:r.end])
	}
	return v
}

// near returns that many lines on each side of the cursor's, and counts the
// others, so that a large paste is not wrapped again at every key.
func (e *Editor) near(lines int) (_ *Editor, above, below int) {
	start, end := len(e.before)-lastLine(e.before), firstLine(e.after)
	for range lines {
		if start > 0 {
			start -= 1 + lastLine(e.before[:start-1])
		}
		if end < len(e.after) {
			end += 1 + firstLine(e.after[end+1:])
		}
	}
	return &Editor{before: e.before[start:], after: e.after[:end]}, strings.Count(e.before[:start], "\n"), strings.Count(e.after[end:], "\n")
}

// Climb moves the cursor up one row, or down if by is 1, and reports whether there was one.
func (e *Editor) Climb(by, columns int) bool {
	text := e.Text()
	rows, at := e.rows(columns)
	if at+by < 0 || at+by >= len(rows) {
		return false
	}
	column, to := layout.Width(e.before[rows[at].start:]), rows[at+by]
	place := to.start
	for place < to.end {
		character, width := layout.Next(text[place:to.end])
		if column -= width; column < 0 || to.wraps && place+len(character) == to.end {
			break
		}
		place += len(character)
	}
	e.move(place - len(e.before))
	return true
}

type row struct {
	start, end int
	// wraps is set if its end is the start of the next.
	wraps bool
}

// rows returns all of them, and which one holds the cursor.
func (e *Editor) rows(columns int) (rows []row, at int) {
	offset := 0
	for line := range strings.SplitSeq(e.Text(), "\n") {
		breaks := layout.Breaks(line, columns)
		for i, end := range breaks[1:] {
			if offset+breaks[i] <= len(e.before) {
				at = len(rows)
			}
			rows = append(rows, row{offset + breaks[i], offset + end, end < len(line)})
		}
		offset += len(line) + 1
	}
	return rows, at
}
