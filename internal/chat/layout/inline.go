package layout

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/internal/cli/console"
)

// reach is how many bytes a mark may be from the one that closes it.
const reach = 1000

// A piece is a stretch of a line: plain text, or one marked-up phrase.
type piece struct {
	spans []console.Span
	// at is where it starts in the source, of which a plain piece is a copy.
	at    int
	plain bool
}

// inline finds code, emphasis and links. A mark that nothing closes stays text.
func inline(source string) (pieces []piece) {
	start := 0
	text := func(end int) {
		if end > start {
			pieces = append(pieces, piece{Line{console.Plain(source[start:end])}, start, true})
		}
	}
	for i := 0; i < len(source); {
		spans, length := phrase(source[:i], source[i:min(i+reach, len(source))])
		if spans != nil {
			text(i)
			pieces, start = append(pieces, piece{spans: spans, at: i}), i+length
		}
		i += length
	}
	text(len(source))
	return pieces
}

// phrase reads the markup that text starts with. If there is none, length is what to skip.
func phrase(before, text string) (spans []console.Span, length int) {
	if !strings.ContainsRune("`*_[", rune(text[0])) {
		return nil, 1
	}
	if text[0] == '[' {
		return link(text)
	}
	rest := strings.TrimLeft(text, text[:1])
	mark := text[:len(text)-len(rest)]
	if text[0] == '`' {
		if code, _, closed := strings.Cut(rest, mark); closed {
			return Line{console.Cyan(code)}, len(code) + 2*len(mark)
		}
		return nil, len(mark)
	}
	// These are more often part of a name or a pattern: __init__.py, *.go, **/x.
	last, _ := utf8.DecodeLastRuneInString(before)
	if len(mark) > 3 || strings.HasPrefix(mark, "__") || rest == "" || rest[0] == ' ' || inWord(last) || last == '\\' ||
		strings.HasPrefix(text, "*.") || strings.HasPrefix(text, "**/") {
		return nil, len(mark)
	}
	for end := 1; end+len(mark) <= len(rest); end++ {
		after, found := strings.CutPrefix(rest[end:], mark)
		next, _ := utf8.DecodeRuneInString(after)
		if found && rest[end-1] != ' ' && rest[end-1] != mark[0] && next != rune(mark[0]) && !inWord(next) {
			style := [...]console.Span{console.Italic(""), console.Bold(""), console.Bold("").And(console.Italic(""))}
			return styled(inline(rest[:end]), style[len(mark)-1]), end + 2*len(mark)
		}
	}
	return nil, len(mark)
}

// inWord reports whether r joins a mark to a name or a path. Scripts without spaces never do.
func inWord(r rune) bool {
	return r == '/' || r < 0x1100 && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// link shows a web address beside its label, so that it can be judged.
func link(text string) (spans []console.Span, length int) {
	label, rest, _ := strings.Cut(text[1:], "]")
	target, _, closed := strings.Cut(rest, ")")
	if !closed || !strings.HasPrefix(target, "(http") || strings.Contains(label, "[") {
		return nil, 1
	}
	return append(styled(inline(label), console.Underlined("")), console.Dim(" "+target+")")), len(label) + len(target) + 3
}

func styled(pieces []piece, style console.Span) (spans []console.Span) {
	for _, p := range pieces {
		for _, span := range p.spans {
			spans = append(spans, span.And(style))
		}
	}
	return spans
}

// origin returns where in the source a place in the shown text is, unless that is within a phrase.
func origin(pieces []piece, shown int) (at int, ok bool) {
	for _, p := range pieces {
		length := len(console.Text(p.spans...))
		if shown < length {
			return p.at + shown, p.plain || shown == 0
		}
		shown -= length
	}
	return 0, false
}
