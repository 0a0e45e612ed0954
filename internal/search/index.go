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
	rarity           map[string]float64
	vocabulary       []string // sorted
}

// A posting says how much a doc is about a term, and how much of the doc's name
// the term makes up, each from 0 to 1.
type posting struct {
	doc           int
	weight, share float64
}

const (
	// These are BM25's k1 and b.
	saturation = 1.4
	dilution   = 0.4
	// breadth favours a doc that matches many of the words over one that matches one well.
	breadth = 0.3
	// support is what a word's other readings add to its best, as "mkdir" means both "create" and "directory".
	support = 0.3
	// fit favours a doc whose whole name was asked for, both verb and object.
	fit = 1.0
)

// New indexes docs.
func New(docs []Doc) *Index {
	x := &Index{postings: map[string][]posting{}, rarity: map[string]float64{}}
	stems := stemmer{}
	terms := make([]fields[[]string], len(docs))
	// A field's usual length is that among the docs that have it.
	var total, having fields[float64]
	for i, texts := range fieldsOf(docs) {
		x.names, x.spellings = append(x.names, docs[i].Name), append(x.spellings, spelling(docs[i].Name))
		for f, text := range texts {
			terms[i][f] = stems.terms(text)
			total[f] += float64(len(terms[i][f]))
			having[f] += float64(min(1, len(terms[i][f])))
		}
	}
	counts := map[string]float64{}
	for i := range docs {
		clear(counts)
		for f, weight := range fieldWeights {
			length := 1 - dilution + dilution*float64(len(terms[i][f]))*having[f]/total[f]
			for _, term := range terms[i][f] {
				counts[term] += weight / length
			}
		}
		for term, count := range counts {
			x.postings[term] = append(x.postings[term], posting{doc: i, weight: count / (count + saturation)})
		}
	}
	for term, postings := range x.postings {
		x.rarity[term] = rarity(postings, len(docs))
	}
	for i := range docs {
		x.shareName(i, terms[i][0])
	}
	x.vocabulary = slices.Sorted(maps.Keys(x.postings))
	return x
}

// rarity counts a doc by its weight, so that passing mentions do not make a term common.
func rarity(postings []posting, docs int) float64 {
	with := 0.0
	for _, p := range postings {
		with += p.weight
	}
	return math.Log(1 + (float64(docs)-with+0.5)/(with+0.5))
}

// shareName divides a doc's name among its terms by their rarity.
func (x *Index) shareName(doc int, name []string) {
	whole := 0.0
	for _, term := range name {
		whole += x.rarity[term]
	}
	for _, term := range name {
		i, _ := slices.BinarySearchFunc(x.postings[term], doc, func(p posting, doc int) int { return p.doc - doc })
		x.postings[term][i].share += x.rarity[term] / whole
	}
}

// Find returns the positions of up to n docs that match, best first. A doc that
// the query names comes before all others.
func (x *Index) Find(query string, n int) []int {
	meant, filler := x.parse(query)
	scores, extra, covered := x.score(meant), x.score(filler), x.coverage(slices.Concat(meant, filler))

	var found []int
	query, spelled := strings.TrimSpace(query), spelling(query)
	for doc, name := range x.names {
		switch {
		case query != "" && name == query:
			scores[doc] = math.Inf(1)
		case spelled != "" && x.spellings[doc] == spelled:
			scores[doc] = math.MaxFloat64
		case scores[doc] > 0:
			scores[doc] = (scores[doc] + extra[doc]) * (1 + fit*covered[doc])
		default:
			continue
		}
		found = append(found, doc)
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	return found[:max(0, min(n, len(found)))]
}

func (x *Index) score(words []readings) []float64 {
	scores, matched := make([]float64, len(x.names)), make([]float64, len(x.names))
	best, all := make([]float64, len(x.names)), make([]float64, len(x.names))
	for _, word := range words {
		clear(best)
		clear(all)
		for term, trust := range word.inOrder {
			worth := trust * x.rarity[term]
			for _, p := range x.postings[term] {
				score := worth * p.weight
				best[p.doc] = max(best[p.doc], score)
				all[p.doc] += score
			}
		}
		for doc, score := range best {
			if score > 0 {
				scores[doc] += score + support*(all[doc]-score)
				matched[doc]++
			}
		}
	}
	for doc := range scores {
		scores[doc] *= math.Pow(matched[doc], breadth)
	}
	return scores
}

// coverage says how much of each doc's name the words account for, from 0 to 1.
func (x *Index) coverage(words []readings) []float64 {
	said := readings{}
	for _, word := range words {
		for term, trust := range word {
			said.add(trust, term)
		}
	}
	covered := make([]float64, len(x.names))
	for term, trust := range said.inOrder {
		for _, p := range x.postings[term] {
			covered[p.doc] += trust * p.share
		}
	}
	return covered
}

func spelling(name string) string { return strings.Join(Words(name), "") }
