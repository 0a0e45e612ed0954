package search

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// readings say how far a word or a phrase of a query stands for each term, from 0 to 1.
type readings map[string]float64

const (
	// A word is trusted fully as it is written, and less as anything else.
	asPhrase  = 0.9
	asSynonym = 0.6
	asVariant = 0.5
	// asFiller is for words such as "the", "all" or "off", which only break ties.
	asFiller = 0.1
	// inPhrase lowers the trust in the words of a phrase: "get rid of" gets nothing.
	inPhrase = 0.3
	// minRoot is how many letters two words must share to be forms of one.
	minRoot = 4
	// maxWords bounds the work that a pasted page causes.
	maxWords = 200
)

func (r readings) add(trust float64, terms ...string) {
	for _, term := range terms {
		r[term] = max(r[term], trust)
	}
}

// inOrder lets sums round the same way each time, so that ties stay ties.
func (r readings) inOrder(yield func(term string, trust float64) bool) {
	for _, term := range slices.Sorted(maps.Keys(r)) {
		if !yield(term, r[term]) {
			return
		}
	}
}

// parse returns the readings of a query's words, and then those of its filler,
// which adds to a match but never makes one.
func (x *Index) parse(query string) (meant, filler []readings) {
	stems, words := stemmer{}, queryWords(query)
	terms := make([]string, len(words))
	for i, word := range words {
		terms[i] = stems.stem(word)
	}
	phraseEnd := 0
	for i, term := range terms {
		if meanings, length := phraseAt(terms[i:]); length > 0 {
			r := readings{}
			r.add(asPhrase, meanings...)
			meant, phraseEnd = append(meant, r), max(phraseEnd, i+length)
		}
		if slices.Contains(terms[:i], term) {
			continue
		}
		r, trust := readings{}, 1.0
		if i < phraseEnd {
			trust = inPhrase
		}
		r.add(trust*asSynonym, synonyms()[term]...)
		if isFiller(words[i]) {
			r.add(asFiller, term)
			filler = append(filler, r)
			continue
		}
		r.add(trust, term)
		r.add(trust*asVariant, x.variants(term)...)
		// "log in" may be written "login".
		for _, pair := range [][]string{words[max(0, i-1) : i+1], words[i:min(i+2, len(words))]} {
			if len(pair) == 2 {
				joined := stems.stem(pair[0] + pair[1])
				r.add(1, joined)
				r.add(asSynonym, synonyms()[joined]...)
			}
		}
		meant = append(meant, r)
	}
	return meant, filler
}

func isFiller(word string) bool {
	switch word {
	case "please", "want", "need", "like", "let", "could", "would", "also", "currently", "use", "something", "anything":
		return true
	case "d", "ll", "m", "re", "ve": // what is left of "I'd" or "we've"
		return true
	}
	return english.IsStopWord(word)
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

// variants returns the terms that begin as term does. That covers abbreviations,
// and the endings of languages other than English.
func (x *Index) variants(term string) (found []string) {
	letters := []rune(term)
	if len(letters) < minRoot {
		return nil
	}
	root := string(letters[:minRoot])
	first, _ := slices.BinarySearch(x.vocabulary, root)
	for _, other := range x.vocabulary[first:] {
		if !strings.HasPrefix(other, root) {
			break
		}
		if strings.HasPrefix(other, term) || differInEnding(term, other) {
			found = append(found, other)
		}
	}
	return found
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
