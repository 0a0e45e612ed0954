package search

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed thesaurus.txt
var thesaurus string

// maxPhrase is how many words a phrase of the thesaurus may have.
const maxPhrase = 3

// synonyms maps a stem, or the stems of a phrase joined by hyphens, to the stems
// that it may stand for.
var synonyms = sync.OnceValue(func() map[string][]string {
	stems, table := stemmer{}, map[string][]string{}
	for line := range strings.Lines(thesaurus) {
		line, _, _ = strings.Cut(line, "#")
		entries, meanings, oneWay := strings.Cut(line, ">")
		if !oneWay {
			meanings = entries
		}
		meant := stems.terms(meanings)
		for entry := range strings.FieldsSeq(entries) {
			key := strings.Join(stems.terms(entry), "-")
			table[key] = append(table[key], meant...)
		}
	}
	return table
})

// phraseAt returns the meanings of the longest phrase that terms begin with, and its length.
func phraseAt(terms []string) (meanings []string, length int) {
	for length := min(maxPhrase, len(terms)); length > 1; length-- {
		if meanings := synonyms()[strings.Join(terms[:length], "-")]; meanings != nil {
			return meanings, length
		}
	}
	return nil, 0
}
