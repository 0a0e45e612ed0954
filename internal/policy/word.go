package policy

import (
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// unquote returns a word as the program would get it, with a mark for each part
// that only the running shell knows. The text outside quotes goes through bare.
func unquote(w *syntax.Word, bare func(rune) rune) glob {
	var g glob
	for i, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && (strings.HasPrefix(text, "~/") || text == "~" && len(w.Parts) == 1) {
				if home, err := os.UserHomeDir(); err == nil {
					g, text = glob(home), text[1:]
				}
			}
			g = append(g, unescape(text, "", bare)...)
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				g = append(g, anyInWord)
			} else {
				g = append(g, glob(part.Value)...)
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				g = append(g, unquoteInner(inner)...)
			}
		default:
			g = append(g, anyText)
		}
	}
	return g
}

// unquoteInner returns one part of a double-quoted string.
func unquoteInner(part syntax.WordPart) glob {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, "$`\"\\", func(r rune) rune { return r })
	case *syntax.ParamExp:
		if !part.Short || part.Param.Value == "@" {
			return glob{anyText}
		}
	}
	return glob{anyInWord}
}

// unescape drops the backslash before each of the special characters, or before
// any if none are given, and passes all other characters through bare.
func unescape(text, special string, bare func(rune) rune) glob {
	var g glob
	runes := []rune(text)
	for i := 0; i < len(runes); i++ {
		if runes[i] == '\\' && i+1 < len(runes) && (special == "" || strings.ContainsRune(special, runes[i+1])) {
			i++
			g = append(g, runes[i])
		} else {
			g = append(g, bare(runes[i]))
		}
	}
	return g
}

// commandWord returns a word of a command.
func commandWord(w *syntax.Word) glob {
	var bare []rune
	g := unquote(w, func(r rune) rune {
		bare = append(bare, r)
		if r == '*' || r == '?' {
			return anyInWord
		}
		return r
	})
	has := func(s string) bool { return strings.Contains(string(bare), s) }
	first, _ := w.Parts[0].(*syntax.Lit)
	switch {
	case has("{") && (has(",") || has("..")):
		return append(g[:slices.Index(g, '{')], anyText)
	case has("[") && has("]"):
		return append(g[:slices.Index(g, '[')], anyInWord)
	case has("=~"), has(":~"):
		return append(g[:slices.Index(g, '~')], anyInWord)
	case first != nil && len(g) > 1 && (g[0] == '~' || g[0] == '='): // ~user, and zsh's =program
		return glob{anyInWord}
	}
	return g
}

// patternWord returns a word of a rule, where an unquoted * is the wildcard.
// Expansions have no meaning there.
func patternWord(w *syntax.Word) (g glob, ok bool) {
	_, ok = unquote(w, func(r rune) rune { return r }).literal()
	return unquote(w, func(r rune) rune {
		if r == '*' {
			return anyText
		}
		return r
	}), ok
}

// quote returns text as one word that holds no wildcard and no expansion.
func quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
