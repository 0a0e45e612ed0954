package search

import "github.com/kljensen/snowball/english"

// Readings are the terms that a word of a query may mean, and how far each is trusted.
type readings map[string]float64

func (x *Index) parse(query string) []readings {
	var parsed []readings
	for _, term := range (stemmer{}).terms(query) {
		if !english.IsStopWord(term) {
			parsed = append(parsed, readings{term: 1})
		}
	}
	return parsed
}
