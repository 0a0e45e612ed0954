package policy

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// Grants returns the allow rules that would let a go ahead again: its exact
// commands, its real paths, its URL's origin or its tool's name. It returns none
// if no rule can say that much and no more.
func (p Policy) Grants(a driver.Action) []Rule {
	a = p.Resolve(a)
	if !slices.Contains(kinds, a.Kind) {
		a.Kind = event.Other
	}
	var grants []Rule
	for _, pattern := range exactPatterns(a) {
		r := Rule{a.Kind, pattern}
		// A grant is stored as text and shown on one line.
		if parsed, err := ParseRule(r.String()); err != nil || parsed != r || pattern == "" ||
			!utf8.ValidString(pattern) || strings.ContainsFunc(pattern, unicode.IsControl) {
			return nil
		}
		if !slices.Contains(grants, r) {
			grants = append(grants, r)
		}
	}
	if p.Allow, p.Safe = grants, nil; !p.allows(a) {
		return nil
	}
	return grants
}

func exactPatterns(a driver.Action) (patterns []string) {
	switch a.Kind {
	case event.Shell:
		s := parseScript(a.Command)
		if s.unwrapped().opaque() {
			return nil // the sh of "cat x | sh" would run anything
		}
		for _, c := range s.commands {
			words, _ := c.literal()
			for i, word := range words {
				words[i] = quote(word)
			}
			patterns = append(patterns, strings.Join(words, " "))
		}
	case event.Read, event.Edit:
		for _, path := range a.Paths {
			patterns = append(patterns, escapePath(path))
		}
	case event.Fetch:
		if u, ok := parseURL(a.URL); ok && !strings.Contains(u.host, "*") {
			patterns = append(patterns, u.origin())
		}
	default:
		if !strings.Contains(a.Name, "*") {
			patterns = append(patterns, a.Name)
		}
	}
	return patterns
}
