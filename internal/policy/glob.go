package policy

import "slices"

// A glob is text with marks in it, which no character can be mistaken for. It
// holds both a rule's pattern and a command that the shell has yet to expand.
type glob []rune

const (
	anyText   rune = -1 - iota // any run of characters and words
	anyInWord                  // any run of characters inside one word
	wordStart
	wordEnd
)

// starred returns text as a pattern in which * is the only wildcard.
func starred(text string) glob {
	g := glob(text)
	for i, r := range g {
		if r == '*' {
			g[i] = anyText
		}
	}
	return g
}

// literal returns the text of a glob that has no marks.
func (g glob) literal() (string, bool) {
	if slices.ContainsFunc(g, func(r rune) bool { return r < 0 }) {
		return "", false
	}
	return string(g), true
}

func (g glob) startsWith(r rune) bool { return len(g) > 0 && g[0] == r }

// covers reports whether g matches whatever text turns out to be.
func (g glob) covers(text glob) bool { return g.match(text, false) }

// overlaps reports whether g matches something that text could turn out to be.
func (g glob) overlaps(text glob) bool { return g.match(text, true) }

// match tracks every position in g that the text so far can reach, so that no
// input makes it backtrack.
func (g glob) match(text glob, couldBe bool) bool {
	reached, next := make([]bool, len(g)+1), make([]bool, len(g)+1)
	spread := func(over rune) {
		for i, r := range g {
			if reached[i] && (r == anyText || over == anyText || over == anyInWord && r >= 0) {
				reached[i+1] = true
			}
		}
	}
	reached[0] = true
	spread(0)
	for _, t := range text {
		if couldBe && (t == anyText || t == anyInWord) {
			spread(t)
			continue
		}
		clear(next)
		for i, r := range g {
			switch {
			case !reached[i]:
			case r == anyText:
				next[i] = true
			case r == t:
				next[i+1] = true
			}
		}
		if !slices.Contains(next, true) {
			return false
		}
		reached, next = next, reached
		spread(0)
	}
	return reached[len(g)]
}
