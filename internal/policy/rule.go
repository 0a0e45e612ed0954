package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

var kinds = []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other}

// ParsePermission returns the mode with that name.
func ParsePermission(name string) (driver.Permission, error) {
	switch p := driver.Permission(strings.ToLower(strings.TrimSpace(name))); p {
	case driver.Ask, driver.Auto, driver.NoShell, driver.ReadOnly:
		return p, nil
	}
	return "", fmt.Errorf("unknown permission %q: use ask, auto, no-shell or readonly", name)
}

// A Rule is about the actions of one kind that match a pattern, or about all of
// them if the pattern is empty.
type Rule struct {
	Kind    event.Kind
	Pattern string
}

// ParseRule reads KIND or KIND:PATTERN.
func ParseRule(text string) (Rule, error) {
	kind, pattern, hasPattern := strings.Cut(text, ":")
	r := Rule{event.Kind(strings.ToLower(strings.TrimSpace(kind))), strings.TrimSpace(pattern)}
	var err error
	switch {
	case !slices.Contains(kinds, r.Kind):
		return Rule{}, fmt.Errorf("rule %q has no known kind: write KIND or KIND:PATTERN, with read, edit, shell, fetch or other", text)
	case !hasPattern:
	case r.Pattern == "":
		return Rule{}, fmt.Errorf("rule %q has an empty pattern: add one, or drop the colon to mean every %s", text, r.Kind)
	case r.Kind == event.Shell:
		_, err = parseCommandPattern(r.Pattern)
	case r.Kind == event.Fetch:
		_, err = parseURLPattern(r.Pattern)
	case r.Kind == event.Read, r.Kind == event.Edit:
		err = checkPathPattern(r.Pattern)
	}
	if err != nil {
		return Rule{}, fmt.Errorf("rule %q: %w", text, err)
	}
	return r, nil
}

// ParseRules reads each text as [ParseRule] does.
func ParseRules(texts ...string) ([]Rule, error) {
	var rules []Rule
	for _, text := range texts {
		r, err := ParseRule(text)
		if err != nil {
			return nil, err
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// String returns the text that [ParseRule] reads.
func (r Rule) String() string {
	if r.Pattern == "" {
		return string(r.Kind)
	}
	return string(r.Kind) + ":" + r.Pattern
}

// patterns returns the patterns of the rules about one kind.
func patterns(rules []Rule, kind event.Kind) []string {
	var found []string
	for _, r := range rules {
		if r.Kind == kind {
			found = append(found, r.Pattern)
		}
	}
	return found
}

// every reports whether there are items and all of them pass.
func every[T any](items []T, pass func(T) bool) bool {
	return len(items) > 0 && !slices.ContainsFunc(items, func(item T) bool { return !pass(item) })
}
