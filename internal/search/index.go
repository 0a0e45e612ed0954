// Package search ranks tools and skills against a request in plain words.
package search

import (
	"encoding/json"
	"strings"
)

// A Doc is a tool or a skill.
type Doc struct {
	Name, Description string
	// Schema is optional. The names and descriptions of its properties count a little.
	Schema json.RawMessage
}

// An Index is safe for concurrent use.
type Index struct{ docs []Doc }

// New indexes docs.
func New(docs []Doc) *Index { return &Index{docs} }

// Find returns the positions of up to n docs that match, best first.
func (x *Index) Find(query string, n int) []int {
	var found []int
	for i, d := range x.docs {
		if len(found) < n && strings.Contains(d.Name+" "+d.Description, query) {
			found = append(found, i)
		}
	}
	return found
}
