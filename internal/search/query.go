package search

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// readings are what a word of a query may mean.
type readings struct {
	term string
	// trust says how far the word stands for each term, from 0 to 1.
	trust map[string]float64
}

const (
	// A word is trusted fully as it is written, and less as anything else.
	asSynonym = 0.6
	asVariant = 0.5
	// asFiller is for words such as "the", "all" or "off", which only break ties.
	asFiller = 0.1
	// minRoot is how many letters two words must share to be forms of one.
	minRoot = 4
	// maxWords bounds the work that a pasted page causes.
	maxWords = 200
)

func (r readings) add(term string, trust float64) { r.trust[term] = max(r.trust[term], trust) }

// parse returns the readings of a query's words, and then those of its filler.
func (x *Index) parse(query string) (meant, filler []readings) {
	stems := stemmer{}
	words := queryWords(query)
	seen := map[string]bool{}
	for i, word := range words {
		term := stems.stem(word)
		r := readings{term, map[string]float64{}}
		// "log in" may be written "login", and "look up" has synonyms of its own.
		for _, pair := range [][]string{words[max(0, i-1) : i+1], words[i:min(i+2, len(words))]} {
			if len(pair) == 2 && !english.IsStopWord(word) {
				r.addWithSynonyms(stems.stem(pair[0] + pair[1]))
			}
		}
		switch {
		case seen[term]:
		case english.IsStopWord(word):
			r.add(term, asFiller)
			filler = append(filler, r)
		default:
			r.addWithSynonyms(term)
			x.addVariants(r, term)
			meant = append(meant, r)
		}
		seen[term] = true
	}
	return meant, filler
}

func queryWords(query string) []string {
	var words []string
	for _, run := range runs(query) {
		if scriptOfWord(run) == spaced {
			words = append(words, humps(run)...)
		} else {
			words = append(words, pairs(run)...)
		}
	}
	words = append(words, kindsIn(query)...)
	return words[:min(len(words), maxWords)]
}

func (r readings) addWithSynonyms(term string) {
	r.add(term, 1)
	for _, synonym := range synonyms()[term] {
		r.add(synonym, asSynonym)
	}
}

// addVariants adds the terms that begin as term does. That covers abbreviations,
// and the endings of languages other than English.
func (x *Index) addVariants(r readings, term string) {
	letters := []rune(term)
	if len(letters) < minRoot {
		return
	}
	root := string(letters[:minRoot])
	first, _ := slices.BinarySearch(x.vocabulary, root)
	for _, other := range x.vocabulary[first:] {
		if !strings.HasPrefix(other, root) {
			break
		}
		if strings.HasPrefix(other, term) || differInEnding(term, other) {
			r.add(other, asVariant)
		}
	}
}

func differInEnding(a, b string) bool {
	const maxEnding = 2
	for a != "" {
		r, size := utf8.DecodeRuneInString(a)
		if !strings.HasPrefix(b, string(r)) {
			break
		}
		a, b = a[size:], b[size:]
	}
	// In ASCII, "start" and "stark" are too likely to be English.
	return max(utf8.RuneCountInString(a), utf8.RuneCountInString(b)) <= maxEnding && (b == "" || !isASCII(a+b))
}
