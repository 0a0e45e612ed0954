package runner

import "strings"

// These prompts, like [carryOn], are sent in the course of a run and are not logged as the person's.
const (
	reshape   = "Your answer does not fit the schema. Give it again."
	afterNews = "That is the outcome of your background work. Carry on."
	goAhead   = "I accept this plan, and you can now make changes. Carry it out.\n\n"
)

// OwnPrompt reports whether Reins wrote a prompt that a harness has kept.
func OwnPrompt(text string) bool {
	return text == reshape || text == afterNews || strings.HasPrefix(text, goAhead) || strings.Contains(text, carryOn)
}
