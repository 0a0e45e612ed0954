package console

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Clean returns text with all that could drive a terminal spelled out as an
// escape. Newlines and tabs stay, CRLF becomes LF, and JSON stays valid.
func Clean(text string) string {
	return escape(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
}

// Reveal is a stricter [Clean], for text that a person must judge: it spells
// out every character that cannot be seen.
func Reveal(text string) string {
	return escape(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

func escape(text string, hidden func(rune) bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(text); {
		if b := text[i]; ' ' <= b && b <= '~' || b == '\n' || b == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if invalid := r == utf8.RuneError && size == 1; invalid || hidden(r) {
			out.WriteString(text[copied:i])
			switch {
			case r == '\r':
				out.WriteString(`\r`)
			case invalid || r < ' ':
				fmt.Fprintf(&out, `\x%02x`, text[i])
			case r > 0xffff:
				fmt.Fprintf(&out, `\U%08x`, r)
			default:
				fmt.Fprintf(&out, `\u%04x`, r)
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// OneLine returns text cleaned, with each stretch of white space as one space.
func OneLine(text string) string { return Clean(strings.Join(strings.Fields(text), " ")) }

// Clip cuts a clean line down to that many columns.
func Clip(line string, columns int) string {
	used, fits := 0, 0
	for i, r := range line {
		if used < columns {
			fits = i
		}
		if used += runeWidth(r); used > columns {
			return line[:fits] + "…"
		}
	}
	return line
}

// Width returns the columns that a clean line takes.
func Width(line string) (columns int) {
	for _, r := range line {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Quote returns word as a POSIX shell must be given it, for a suggested command.
func Quote(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@+,", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Count returns a number with its noun, which takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
