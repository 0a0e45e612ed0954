package policy

import (
	"slices"

	"github.com/reins/reins/event"
)

// Only is lists of patterns for the names of tools of the kind other. A tool must be on each.
type Only [][]string

// And adds the list of those rules' patterns.
func (o Only) And(rules []Rule) Only {
	return append(slices.Clip(o), patterns(rules, event.Other))
}

// Admits reports whether every list has the tool.
func (o Only) Admits(name string) bool {
	for _, list := range o {
		if !slices.ContainsFunc(list, func(pattern string) bool { return name != "" && starred(pattern).covers(glob(name)) }) {
			return false
		}
	}
	return true
}
