// Package yamlguard finds the YAML that the parser would silently garble.
package yamlguard

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml/token"
)

// Misread returns the line of the first token that would not give what was typed
// in those lines, and its cause and fix. The fault is empty if there is none.
func Misread(lines []string, tokens token.Tokens) (line int, fault string) {
	g, depth := guard{lines: lines}, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		if fault := g.misread(t, depth); fault != "" {
			return t.Position.Line, fault
		}
	}
	return 0, ""
}

type guard struct {
	lines []string
	// cleared is the last line that was searched for escapes.
	cleared int
}

// escapes are all that a backslash may start within double quotes.
var escapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\([0abtnvfre "/\\N_LP\t\n]|x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8})`)
})

// misread says why a token, within that many brackets, would not give what was typed.
func (g *guard) misread(t *token.Token, depth int) string {
	switch {
	case t.Type == token.TagType:
		return fmt.Sprintf("YAML takes %.40q for a tag: put the whole value in quotes", t.Value)
	case t.Type == token.DoubleQuoteType && g.badEscape(t):
		return "a backslash in double quotes starts an escape: write it twice, or use single quotes"
	case t.Type == token.StringType && strings.Count(t.Value, "\t") < innerTabs(t.Origin):
		return "a tab in text without quotes would be dropped: use a space, or put the text in quotes"
	case t.Type == token.MappingValueType && depth > 0 && t.Prev.Type != token.DoubleQuoteType && t.Prev.Type != token.SingleQuoteType &&
		t.Next != nil && t.Next.Position.Line == t.Position.Line && strings.TrimLeft(t.Next.Origin, " \t") == t.Next.Origin:
		return fmt.Sprintf("%.40q is unclear within { }: put it in quotes, or a space after the colon", t.Prev.Value+":"+t.Next.Value)
	}
	return ""
}

var quoted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\B'[^']*'|"(?:[^"\\]|\\.)*"`) })

// badEscape looks at a token's lines, since the lexer keeps no trace of what followed \x or \U.
func (g *guard) badEscape(t *token.Token) bool {
	first := min(t.Position.Line, len(g.lines)) - 1
	if first == g.cleared-1 && !strings.Contains(strings.TrimSpace(t.Origin), "\n") {
		return false
	}
	g.cleared = first + 1
	text := strings.Join(g.lines[first:min(first+1+strings.Count(strings.TrimSpace(t.Origin), "\n"), len(g.lines))], "\n")
	return slices.ContainsFunc(quoted().FindAllString(text, -1), func(span string) bool {
		return span[0] == '"' && strings.Contains(escapes().ReplaceAllString(span, ""), `\`)
	})
}

// innerTabs counts the tabs that are neither indent nor at the end of a line.
func innerTabs(text string) (tabs int) {
	for line := range strings.Lines(text) {
		tabs += strings.Count(strings.TrimSpace(line), "\t")
	}
	return tabs
}
