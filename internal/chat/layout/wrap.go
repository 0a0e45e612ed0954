// Package layout fits text and Markdown to the width of a terminal.
package layout

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/reins/reins/internal/cli/console"
)

// A Line is one row of a terminal.
type Line = []console.Span

// Tab is what a tab is shown as.
const Tab = "    "

// narrowest is the fewest columns that text is wrapped to.
const narrowest = 4

// Next returns the first character of text as a person sees it, and its width.
func Next(text string) (character string, columns int) {
	switch {
	case text[0] == '\t':
		return text[:1], len(Tab)
	case text[0] < 0x80 && (len(text) == 1 || text[1] < 0x80):
		return text[:1], 1
	}
	return ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
}

// Width returns the columns that a clean line takes.
func Width(text string) (columns int) {
	for text != "" {
		character, width := Next(text)
		text, columns = text[len(character):], columns+width
	}
	return columns
}

// Breaks returns where each row of a clean line starts, and last of all its
// length. A row ends after a space if it can, which may hang over by one column.
func Breaks(text string, columns int) []int {
	columns = max(columns, narrowest)
	starts := []int{0}
	used, word, usedBeforeWord := 0, 0, 0
	for i := 0; i < len(text); {
		character, width := Next(text[i:])
		if hangs := character == " " && used == columns; used+width > columns && !hangs {
			if word <= starts[len(starts)-1] {
				word, usedBeforeWord = i, used
			}
			starts, used = append(starts, word), used-usedBeforeWord
			continue
		}
		if i, used = i+len(character), used+width; character == " " || width > 1 {
			word, usedBeforeWord = i, used
		}
	}
	return append(starts, len(text))
}

// Wrap breaks spans into rows. The first begins with mark, and the others are indented as far.
func Wrap(mark console.Span, columns int, spans ...console.Span) []Line {
	spans, margin := flatten(spans), Width(mark.Text)
	return split(spans, Breaks(console.Text(spans...), columns-margin), mark, console.Padding(margin))
}

// split cuts spans at the breaks of their text.
func split(spans []console.Span, breaks []int, first, hang console.Span) (rows []Line) {
	taken := 0 // of spans[0]
	for i, end := range breaks[1:] {
		row := Line{first}
		for need := end - breaks[i]; need > 0; {
			span := spans[0]
			n := min(need, len(span.Text)-taken)
			if span.Text = span.Text[taken : taken+n]; n == need {
				span.Text = strings.TrimRight(span.Text, " ")
			}
			row = append(row, span)
			if need, taken = need-n, taken+n; taken == len(spans[0].Text) {
				spans, taken = spans[1:], 0
			}
		}
		rows, first = append(rows, row), hang
	}
	return rows
}

// Fit cleans a line, and cuts it down to that many columns.
func Fit(line Line, columns int) Line {
	line = flatten(line)
	if Width(console.Text(line...)) <= columns {
		return line
	}
	for i, span := range line {
		for at := 0; at < len(span.Text); {
			character, width := Next(span.Text[at:])
			if columns -= width; columns < 1 {
				line[i].Text = span.Text[:at] + "…"
				return line[:i+1]
			}
			at += len(character)
		}
	}
	return line
}

// flatten returns a clean copy of spans that holds no newline or tab.
func flatten(spans []console.Span) []console.Span {
	flat := make([]console.Span, len(spans))
	for i, span := range spans {
		span.Text = strings.ReplaceAll(clean(span.Text), "\n", " ")
		flat[i] = span
	}
	return flat
}

func clean(text string) string { return strings.ReplaceAll(console.Clean(text), "\t", Tab) }

// Plain wraps each line of a text.
func Plain(text string, columns int) (rows []Line) {
	for line := range strings.SplitSeq(clean(text), "\n") {
		rows = append(rows, Wrap(console.Span{}, columns, console.Plain(line))...)
	}
	return rows
}
