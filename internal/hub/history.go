package hub

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/phrase"
	"github.com/reins/reins/tool"
)

const (
	// pageRoom is under what any harness cuts a tool's result to.
	pageRoom    = 16_000
	excerptRoom = 300
)

// A History is a session's finished turns.
type History interface {
	// Turns returns a function for each, oldest first, that reads it as text.
	Turns(context.Context) ([]func() (string, error), error)
}

func historySearch(ctx context.Context, c *call, in findArgs) (tool.Result, error) {
	turns, err := c.Host.Turns(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	var words []*regexp.Regexp
	for word := range strings.FieldsSeq(strings.ToValidUTF8(in.Query, "")) {
		words = append(words, regexp.MustCompile("(?i)"+regexp.QuoteMeta(word)))
	}
	var hits []string
	for n := len(turns); n > 0 && len(hits) < in.limit(); n-- {
		text, err := turns[n-1]()
		if err != nil {
			return tool.Result{}, err
		}
		if at, ok := findAll(text, words); ok {
			at = runeStart(text, max(0, at-excerptRoom/3))
			hits = append(hits, fmt.Sprintf("Turn %d, offset %d:\n%s", n, at, handover.Fence("history", phrase.Clip(text[at:], excerptRoom))))
		}
	}
	return say(cmp.Or(strings.Join(hits, "\n\n"), fmt.Sprintf("None of the %d earlier turns holds all of those words.", len(turns))))
}

// findAll reports whether text holds every word, and where the first of them is.
func findAll(text string, words []*regexp.Regexp) (first int, ok bool) {
	for i, word := range words {
		place := word.FindStringIndex(text)
		if place == nil {
			return 0, false
		}
		if i == 0 {
			first = place[0]
		}
	}
	return first, true
}

type turnArgs struct {
	Turn   int `json:"turn" jsonschema:"counted from 1"`
	Offset int `json:"offset,omitzero" jsonschema:"in bytes"`
}

func historyRead(ctx context.Context, c *call, in turnArgs) (tool.Result, error) {
	turns, err := c.Host.Turns(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	if in.Turn < 1 || in.Turn > len(turns) {
		return tool.Result{}, fmt.Errorf("there is no turn %d; there are %d earlier turns, counted from 1", in.Turn, len(turns))
	}
	text, err := turns[in.Turn-1]()
	start := runeStart(text, max(0, in.Offset))
	end := runeStart(text, start+pageRoom)
	page := handover.Fence("history", text[start:end])
	if end < len(text) {
		page += fmt.Sprintf("\nIt goes on at offset %d of %d.", end, len(text))
	}
	return tool.Result{Text: page}, err
}

// runeStart returns the start of the character at i, or the end of text.
func runeStart(text string, i int) int {
	for i = min(i, len(text)); 0 < i && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}
