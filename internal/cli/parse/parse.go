// Package parse reads what a person gives at a terminal: answers to requests, and files.
package parse

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// Verdict takes an approval only as a word alone: "a different file, please"
// must not allow anything.
func Verdict(line string, lasting bool) (_ reins.Reply, ok bool) {
	word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch strings.ToLower(strings.TrimRight(word, ",:")) {
	case "n", "no", "deny", "reject":
		return reins.Reply{Decision: event.Deny, Reason: strings.TrimSpace(reason)}, true
	case "y", "yes", "once", "accept":
		return reins.Reply{Decision: event.AllowOnce}, reason == ""
	case "s", "session":
		return reins.Reply{Decision: event.AllowSession}, reason == "" && lasting
	case "a", "always":
		return reins.Reply{Decision: event.AllowAlways}, reason == "" && lasting
	}
	return reins.Reply{}, false
}

// Answer reads options by number or label, or else the person's own words.
func Answer(field event.Field, line string) ([]string, error) {
	answers := []string{}
	for _, piece := range split(field, strings.TrimSpace(line)) {
		label, chosen := choose(field, piece)
		switch {
		case chosen:
			piece = label
		case isNumber(piece) && render.Numbered(field):
			return nil, fmt.Errorf("there is no option %s; choose from 1 to %d", piece, len(field.Options))
		case !field.Multiple && render.Numbered(field) && len(numbers(piece)) > 1:
			return nil, errors.New("this takes one option; give one number")
		case field.Closed:
			return nil, fmt.Errorf("%q is not on offer; choose one of the options", piece)
		}
		if !slices.Contains(answers, piece) {
			answers = append(answers, piece)
		}
	}
	return answers, nil
}

// split cuts a line into its answers. Prose that names no option keeps its commas.
func split(field event.Field, line string) []string {
	offered := func(piece string) bool {
		_, ok := choose(field, piece)
		return ok
	}
	switch {
	case line == "":
		return nil
	case !field.Multiple || offered(line):
		return []string{line}
	case len(field.Options) > 0 && numbers(line) != nil:
		return numbers(line)
	}
	var pieces []string
	for piece := range strings.SplitSeq(line, ",") {
		if piece = strings.TrimSpace(piece); piece != "" {
			pieces = append(pieces, piece)
		}
	}
	if !slices.ContainsFunc(pieces, offered) {
		return []string{line}
	}
	return pieces
}

// choose returns the label of the option that text names.
func choose(field event.Field, text string) (label string, ok bool) {
	if n, _ := strconv.Atoi(text); render.Numbered(field) && 1 <= n && n <= len(field.Options) {
		return field.Options[n-1].Label, true
	}
	for _, option := range field.Options {
		if option.Label == text {
			return text, true
		} else if !ok && strings.EqualFold(console.OneLine(option.Label), text) {
			label, ok = option.Label, true
		}
	}
	return label, ok
}

// numbers returns those of a line that holds nothing else.
func numbers(line string) []string {
	words := strings.Fields(strings.ReplaceAll(line, ",", " "))
	if len(words) == 0 || slices.ContainsFunc(words, func(word string) bool { return !isNumber(word) }) {
		return nil
	}
	return words
}

func isNumber(text string) bool {
	_, err := strconv.Atoi(text)
	return err == nil
}
