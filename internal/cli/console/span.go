package console

import "strings"

// A Span is text in one style.
type Span struct{ sgr, Text string }

// Plain and the functions below it give text a style.
func Plain(text string) Span      { return Span{"", text} }
func Bold(text string) Span       { return Span{"1", text} }
func Dim(text string) Span        { return Span{"2", text} }
func Italic(text string) Span     { return Span{"3", text} }
func Underlined(text string) Span { return Span{"4", text} }
func Red(text string) Span        { return Span{"31", text} }
func Green(text string) Span      { return Span{"32", text} }
func Yellow(text string) Span     { return Span{"33", text} }
func Cyan(text string) Span       { return Span{"36", text} }

// And returns s with the style of another span as well.
func (s Span) And(style Span) Span {
	s.sgr = strings.Trim(s.sgr+";"+style.sgr, ";")
	return s
}

// Text joins spans without their styles.
func Text(spans ...Span) string {
	var text strings.Builder
	for _, span := range spans {
		text.WriteString(span.Text)
	}
	return text.String()
}

// Paint joins spans, cleaned, as a terminal must be given them.
func Paint(color bool, spans ...Span) string {
	var text strings.Builder
	for _, span := range spans {
		if color && span.sgr != "" {
			text.WriteString("\x1b[" + span.sgr + "m" + Clean(span.Text) + "\x1b[0m")
		} else {
			text.WriteString(Clean(span.Text))
		}
	}
	return text.String()
}
