package console

import "strings"

// Padding returns the spaces that fill up spans to that many columns.
func Padding(columns int, spans ...Span) Span {
	for _, span := range spans {
		columns -= Width(Clean(span.Text))
	}
	return Plain(strings.Repeat(" ", max(0, columns)))
}

// Flow writes items after a label, with gap between them, on as many lines as they
// need. Each line's first item is at the column indent.
func (s *Stream) Flow(label Span, indent int, gap string, items []Span) {
	line, used := []Span{label, Padding(indent, label)}, indent
	for i, item := range items {
		width := Width(Clean(item.Text))
		if i > 0 && used+len(gap)+width > s.Width() {
			s.Line(line...)
			line, used = []Span{Padding(indent)}, indent
		} else if i > 0 {
			line, used = append(line, Plain(gap)), used+len(gap)
		}
		line, used = append(line, item), used+width
	}
	s.Line(line...)
}

// Wrap is [Stream.Flow] for the words of a text.
func (s *Stream) Wrap(label Span, indent int, style func(string) Span, text string) {
	var words []Span
	for word := range strings.FieldsSeq(text) {
		words = append(words, style(word))
	}
	s.Flow(label, indent, " ", words)
}
