package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Words splits text at punctuation, at the humps of camelCase and between
// scripts. Each word is in lower case and without accents.
func Words(text string) []string {
	var words []string
	for _, run := range runs(text) {
		words = append(words, humps(run)...)
	}
	return words
}

// runs returns the stretches of letters and digits that are in one script.
func runs(text string) []string {
	text = unaccent(text)
	var found []string
	start, current := 0, gap
	for i, r := range text {
		next := scriptOf(r)
		if next == current || next == attached {
			continue
		}
		if current != gap {
			found = append(found, text[start:i])
		}
		start, current = i, next
	}
	if current != gap {
		found = append(found, text[start:])
	}
	return found
}

// humps splits "parseHTMLPage" into parse, html and page, but keeps "URLs" whole.
func humps(run string) []string {
	var words []string
	start := 0
	var previous rune
	for i, r := range run {
		if i > 0 && unicode.IsUpper(r) {
			rest := run[i+utf8.RuneLen(r):]
			next, _ := utf8.DecodeRuneInString(rest)
			if unicode.IsLower(previous) || unicode.IsLower(next) && rest != "s" {
				words, start = append(words, fold(run[start:i])), i
			}
		}
		previous = r
	}
	return append(words, fold(run[start:]))
}

// A script is a way of writing, as far as it matters to finding words.
type script int

const (
	gap script = iota
	// attached goes with the character before it.
	attached
	spaced
	// The rest put no space between words or, in Korean, before an ending.
	han
	hangul
	hiragana
	katakana
	southeastAsian
)

func scriptOf(r rune) script {
	switch {
	case r >= utf8.RuneSelf && (unicode.IsMark(r) || r == 'ー'):
		return attached
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return gap
	case r < 0xE00: // before Thai
		return spaced
	case unicode.Is(unicode.Han, r):
		return han
	case unicode.Is(unicode.Hangul, r):
		return hangul
	case unicode.Is(unicode.Hiragana, r):
		return hiragana
	case unicode.Is(unicode.Katakana, r):
		return katakana
	case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan):
		return southeastAsian
	}
	return spaced
}

// unaccent drops the marks that people leave out when they type: those of Latin,
// Greek, Cyrillic, Hebrew and Arabic. In other scripts, marks are vowels.
func unaccent(text string) string {
	if isASCII(text) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r < 0x700 && unicode.Is(unicode.Mn, r) || unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, norm.NFKD.String(text)))
}

// fold gives one spelling to letters that differ in case or by a stroke.
func fold(word string) string {
	if word = strings.ToLower(word); isASCII(word) {
		return word
	}
	return strokes.Replace(word)
}

var strokes = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
