package console

import "strings"

// Table writes rows in columns, each cell on one line. On a terminal, the last
// column is cut to fit.
func (s *Stream) Table(header []string, rows [][]Span) { s.table(header, rows, OneLine, s.Terminal()) }

// Tree is [Stream.Table] for cells that are on one line already, and keep their
// indentation. None is cut.
func (s *Stream) Tree(header []string, rows [][]Span) { s.table(header, rows, Clean, false) }

func (s *Stream) table(header []string, rows [][]Span, tidy func(string) string, cut bool) {
	const gutter, narrowest = 2, 20
	top := make([]Span, len(header))
	for i, name := range header {
		top[i] = Dim(name)
	}
	rows = append([][]Span{top}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(tidy(cell.Text))+gutter)
		}
	}
	for _, row := range rows {
		var line []Span
		start, end := 0, 0 // of this column, and of the text so far
		for i, cell := range row {
			if cell.Text = tidy(cell.Text); cell.Text != "" {
				if i == len(header)-1 && cut {
					cell.Text = Clip(cell.Text, max(s.Width()-start, narrowest))
				}
				line = append(line, Plain(strings.Repeat(" ", start-end)), cell)
				end = start + Width(cell.Text)
			}
			start += widths[i]
		}
		s.Line(line...)
	}
}
