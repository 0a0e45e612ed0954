// Package search ranks tools and skills against a request in plain words.
//
// The ranking is BM25F: a word counts for more the rarer it is, and for more in
// a name than in a description or a schema.
package search

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
)

// A Doc is a tool or a skill.
type Doc struct {
	Name, Description string
	// Schema is optional. The names and descriptions of its properties count a little.
	Schema json.RawMessage
}

// An Index is safe for concurrent use.
type Index struct {
	// names are the docs' own, and spellings the same in lower-case words.
	names, spellings []string
	postings         map[string][]posting
	vocabulary       []string // sorted
}

// A posting says how much a doc is about a term, from 0 to 1.
type posting struct {
	doc    int
	weight float64
}

// fields are the parts of a doc, and what a word counts for in each.
var fields = [...]struct {
	text   func(Doc) string
	weight float64
}{
	{func(d Doc) string { return d.Name }, 3},
	{func(d Doc) string { return d.Description }, 1},
	{func(d Doc) string { return schemaText(d.Schema) }, 0.3},
}

const (
	// These are BM25's k1 and b.
	saturation = 1.2
	dilution   = 0.5
	// breadth favours a doc that matches many of the words over one that matches one well.
	breadth = 0.3
)

// New indexes docs.
func New(docs []Doc) *Index {
	x := &Index{postings: map[string][]posting{}}
	stems := stemmer{}
	terms := make([][len(fields)][]string, len(docs))
	var average [len(fields)]float64
	for i, doc := range docs {
		x.names, x.spellings = append(x.names, doc.Name), append(x.spellings, spelling(doc.Name))
		for f, field := range fields {
			terms[i][f] = stems.terms(field.text(doc))
			average[f] += float64(len(terms[i][f])) / float64(len(docs))
		}
	}
	counts := map[string]float64{}
	for i := range docs {
		clear(counts)
		for f, field := range fields {
			length := 1 - dilution + dilution*float64(len(terms[i][f]))/average[f]
			for _, term := range terms[i][f] {
				counts[term] += field.weight / length
			}
		}
		for term, count := range counts {
			x.postings[term] = append(x.postings[term], posting{i, count / (count + saturation)})
		}
	}
	x.vocabulary = slices.Sorted(maps.Keys(x.postings))
	return x
}

// Find returns the positions of up to n docs that match, best first. A doc that
// the query names comes before all others.
func (x *Index) Find(query string, n int) []int {
	meant, filler := x.parse(query)
	scores, extra := x.score(meant), x.score(filler)

	var found []int
	query, spelled := strings.TrimSpace(query), spelling(query)
	for doc, name := range x.names {
		switch {
		case query != "" && name == query:
			scores[doc] = math.Inf(1)
		case spelled != "" && x.spellings[doc] == spelled:
			scores[doc] = math.MaxFloat64
		}
		if scores[doc] > 0 {
			scores[doc] += extra[doc]
			found = append(found, doc)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:max(0, min(n, len(found)))]
}

func (x *Index) score(words []readings) []float64 {
	scores, matched := make([]float64, len(x.names)), make([]float64, len(x.names))
	best := make([]float64, len(x.names))
	for _, word := range words {
		// A doc scores once for a word, by the best of its readings.
		clear(best)
		own := x.rarity(word.term)
		for term, trust := range word.trust {
			// A common word is no more telling for having a rare synonym.
			worth := trust * min(own, x.rarity(term))
			for _, p := range x.postings[term] {
				best[p.doc] = max(best[p.doc], worth*p.weight)
			}
		}
		for doc, score := range best {
			if score > 0 {
				scores[doc] += score
				matched[doc]++
			}
		}
	}
	for doc := range scores {
		scores[doc] *= math.Pow(matched[doc], breadth)
	}
	return scores
}

func (x *Index) rarity(term string) float64 {
	docs, with := float64(len(x.names)), float64(len(x.postings[term]))
	return math.Log(1 + (docs-with+0.5)/(with+0.5))
}

func spelling(name string) string { return strings.Join(Words(name), "") }
