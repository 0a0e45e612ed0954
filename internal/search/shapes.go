package search

import (
	"regexp"
	"strings"
	"sync"
)

// shapes recognise a value in a request, where a tool speaks of its kind.
var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{"url", regexp.MustCompile(`(?i)^(https?://|www\.|localhost\b|[\w.-]+\.(com|org|net|io|dev)(/|$))`)},
		{"pattern", regexp.MustCompile(`\*[./]`)},
		{"file", regexp.MustCompile(`^[\w*./~\\-]*[\w*]\.[a-zA-Z]\w{0,3}$`)},
		{"dimension", regexp.MustCompile(`^\d+[x×]\d+$`)},
		{"directory", regexp.MustCompile(`^[\w.~-]*/[\w./-]+$`)},
		{"number", regexp.MustCompile(`^-?\d+(\.\d+)?$`)},
	}
})

type shape struct {
	kind    string
	pattern *regexp.Regexp
}

// kindsIn returns "file" for "notes.txt", and so on.
func kindsIn(query string) []string {
	var kinds []string
	for field := range strings.FieldsSeq(query) {
		for _, s := range shapes() {
			if s.pattern.MatchString(strings.Trim(field, "\"'`(),.?!")) {
				kinds = append(kinds, s.kind)
				break
			}
		}
	}
	return kinds
}
