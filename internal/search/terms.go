package search

import (
	"unicode/utf8"

	"github.com/kljensen/snowball/english"
)

// A stemmer remembers the stems of English words, which are slow to work out.
type stemmer map[string]string

func (s stemmer) stem(word string) string {
	stem, ok := s[word]
	if !ok {
		if stem = word; isASCII(word) {
			stem = english.Stem(word, false)
		}
		s[word] = stem
	}
	return stem
}

// terms returns what text is indexed under.
func (s stemmer) terms(text string) []string {
	var terms []string
	for _, run := range runs(text) {
		if script := scriptOfWord(run); script != spaced {
			terms = append(terms, pairs(run)...)
			// One such character can be a word.
			if (script == han || script == hangul) && utf8.RuneCountInString(run) > 1 {
				for _, r := range run {
					terms = append(terms, string(r))
				}
			}
			continue
		}
		words := humps(run)
		if len(words) > 1 {
			words = append(words, fold(run)) // "JavaScript" is also "javascript"
		}
		for _, word := range words {
			terms = append(terms, s.stem(word))
		}
	}
	return terms
}

func scriptOfWord(word string) script {
	first, _ := utf8.DecodeRuneInString(word)
	return scriptOf(first)
}

// pairs stand in for words where no space shows them.
func pairs(run string) []string {
	chars := []rune(run)
	if len(chars) == 1 {
		return []string{run}
	}
	found := make([]string, len(chars)-1)
	for i := range found {
		found[i] = string(chars[i : i+2])
	}
	return found
}
