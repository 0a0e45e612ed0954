// Package label has the rule for the words that a node offers and that work asks for.
package label

import (
	"fmt"
	"slices"
	"strings"
)

const longest = 63

// Pattern is the rule of [Check], for a JSON Schema.
const Pattern = `^[A-Za-z0-9][A-Za-z0-9._=/:-]{0,62}$`

// Check keeps a label to what needs no quoting in a shell, a header or a metric.
func Check(label string) error {
	plain := func(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' }
	foreign := func(c rune) bool { return !plain(c) && !strings.ContainsRune("._-=/:", c) }
	if label == "" || len(label) > longest || !plain(rune(label[0])) || strings.ContainsFunc(label, foreign) {
		return fmt.Errorf("%.70q cannot be a label; use up to %d letters, digits and . _ - = / :, as in gpu or region=eu", label, longest)
	}
	return nil
}

// Asked returns the labels that a person asks for, sorted and each once. Only
// nodes have any, so it refuses them unless the database is shared.
func Asked(labels []string, shared bool) ([]string, error) {
	for _, label := range labels {
		if err := Check(label); err != nil {
			return nil, err
		}
	}
	if len(labels) > 0 && !shared {
		return nil, fmt.Errorf("the label %s chooses a node of a cluster, and no database is configured; pass --database, or leave it out", labels[0])
	}
	return slices.Compact(slices.Sorted(slices.Values(labels))), nil
}
