package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/internal/phrase"
)

// A Problem is a fault in a flow file.
type Problem struct {
	Path string `json:"path"`
	// Line counts from 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) Error() string { return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, p.Message) }

// Problems are all the faults of a flow and of those it calls, by file and line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Error()
	}
	return strings.Join(lines, "\n")
}

// saying returns a problem at the place of p.
func (p Problem) saying(format string, args ...any) Problem {
	p.Message = fmt.Sprintf(format, args...)
	return p
}

// A report gathers the problems of one file.
type report struct {
	path     string
	problems Problems
}

func (r *report) at(line int) Problem { return Problem{Path: r.path, Line: max(line, 1)} }

func (r *report) add(line int, format string, args ...any) {
	r.problems = append(r.problems, r.at(line).saying(format, args...))
}

// suggest ends a message about a word that is not among the known.
func suggest(word string, known []string) string {
	// A letter or two are part of many a word, and no likely slip for a long one.
	likely := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return len(name) < 3 && len(word) > 4 })
	if nearest := phrase.Nearest(word, likely); nearest != "" {
		return "; did you mean " + nearest + "?"
	}
	switch {
	case len(known) == 0:
		return "; there are none"
	case len(known) > 30:
		return ""
	}
	return "; use one of " + strings.Join(known, ", ")
}

// clip quotes the start of a text.
func clip(text string) string {
	return "`" + phrase.ClipRunes(strings.Join(strings.Fields(text), " "), 60) + "`"
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
