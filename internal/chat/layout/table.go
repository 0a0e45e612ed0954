package layout

import (
	"strings"

	"github.com/reins/reins/internal/cli/console"
)

const (
	// tableRows is the most that are held back to be aligned.
	tableRows = 200
	gutter    = 2
	// narrowestCell is the least that a column is squeezed to.
	narrowestCell = 8
)

// endTable sets the table that is held in columns. If it is none, or cannot fit, its lines stay as they are.
func (m *Markdown) endTable() (rows []Line) {
	lines := m.table
	m.table = nil
	cells, widths := m.cells(lines)
	if cells == nil || !squeeze(widths, m.Columns) {
		for _, line := range lines {
			set, _, _ := m.set(block{}, line)
			rows = append(rows, set...)
		}
		return rows
	}
	var rule []Line
	for _, width := range widths {
		rule = append(rule, Line{console.Dim(strings.Repeat("─", width))})
	}
	rows = append(tableRow(cells[0], widths), tableRow(rule, widths)...)
	for _, row := range cells[1:] {
		rows = append(rows, tableRow(row, widths)...)
	}
	return rows
}

// cells returns those of each row but the rule under the header, and the widest of each column.
func (m *Markdown) cells(lines []string) (cells [][]Line, widths []int) {
	if len(lines) < 2 || strings.Trim(lines[1], "|-: ") != "" {
		return nil, nil
	}
	style := console.Bold("")
	for _, line := range append([]string{lines[0]}, lines[2:]...) {
		var row []Line
		line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, "\n") // which no line holds
		for i, text := range strings.Split(strings.TrimSuffix(line[1:], "|"), "|") {
			cell := styled(m.inline(strings.ReplaceAll(strings.TrimSpace(text), "\n", "|")), style.And(m.Style))
			if row = append(row, cell); i == len(widths) {
				widths = append(widths, narrowest)
			}
			widths[i] = max(widths[i], Width(console.Text(cell...)))
		}
		cells, style = append(cells, row), console.Span{}
	}
	return cells, widths
}

// squeeze narrows the widest columns until all fit, and reports whether they do.
func squeeze(widths []int, columns int) bool {
	for limit := columns; limit >= narrowestCell; limit-- {
		total := -gutter
		for i := range widths {
			widths[i] = min(widths[i], limit)
			total += widths[i] + gutter
		}
		if total <= columns {
			return true
		}
	}
	return false
}

func tableRow(cells []Line, widths []int) (rows []Line) {
	start := 0
	for i, cell := range cells {
		for n, part := range Wrap(console.Span{}, widths[i], cell...) {
			if n == len(rows) {
				rows = append(rows, nil)
			}
			rows[n] = append(append(rows[n], console.Padding(start-Width(console.Text(rows[n]...)))), part...)
		}
		start += widths[i] + gutter
	}
	return rows
}
