// Package phrase words the parts that many messages have.
package phrase

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Clip keeps at most the first n bytes of text, in whole characters, and marks a cut.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

// ClipRunes is [Clip] for n characters.
func ClipRunes(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Suggest asks whether the [Nearest] known word was meant. With none close, it returns otherwise.
func Suggest(word string, known []string, otherwise string) string {
	if nearest := Nearest(word, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return otherwise
}

// Nearest returns the known word that word is most likely a slip for, or "" if
// none is close.
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	nearest, least := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if len(word) > 2 && (strings.Contains(candidate, word) || strings.Contains(word, candidate)) {
			distance = min(distance, 2)
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}
