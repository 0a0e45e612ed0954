package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The ways in which a word of the query can match a path, the best first.
const (
	wholeName    = iota // "run.go" or "cli/run.go" in cli/run.go
	stem                // "run" in run.go
	nameStart           // "run" in runner.go
	wordInName          // "run" in dry_run.go
	pathStart           // "run" in runner/job.go
	folderStart         // "run" in internal/runner/job.go
	inName              // "run" in prune.go
	inPath              // "run" in prune/job.go
	initials            // "usf" in UserSignupForm.tsx
	spreadInName        // "rnr" in runner.go
	spreadInPath        // "rnjob" in runner/job.go
)

// A match is a path with how well it fits. In every field, less is better.
type match struct {
	way, gaps, hidden, depth int
	path                     string
}

// best returns the paths that match every word of query, in order.
func best(paths []string, query string, limit int) []string {
	words := strings.Fields(fold(strings.TrimPrefix(filepath.ToSlash(query), "./")))
	var matches []match
	for _, path := range paths {
		if m, ok := matchAll(path, words); ok {
			matches = append(matches, m)
		}
	}
	slices.SortFunc(matches, func(a, b match) int {
		if order := cmp.Or(a.way-b.way, a.gaps-b.gaps, a.hidden-b.hidden, a.depth-b.depth); order != 0 {
			return order
		}
		if len(words) > 0 && len(a.path) != len(b.path) {
			return len(a.path) - len(b.path)
		}
		return strings.Compare(a.path, b.path)
	})
	found := make([]string, max(0, min(limit, len(matches))))
	for i := range found {
		found[i] = matches[i].path
	}
	return found
}

func matchAll(path string, words []string) (match, bool) {
	m := match{path: path, depth: strings.Count(path, "/")}
	if path[0] == '.' || strings.Contains(path, "/.") {
		m.hidden = 1
	}
	folded := fold(path)
	for _, word := range words {
		gaps, ok := spread(folded, word)
		if !ok {
			return m, false
		}
		way := wayOf(path, folded, word)
		if way == spreadInName {
			gaps, _ = spread(baseName(folded), word)
		}
		if m.way += way; way >= spreadInName {
			m.gaps += gaps
		}
	}
	return m, true
}

// wayOf is for a word whose letters are all in the folded path, in order.
func wayOf(path, folded, word string) int {
	name := baseName(folded)
	rest, starts := strings.CutPrefix(name, word)
	switch {
	case folded == word, strings.HasSuffix(folded, "/"+word):
		return wholeName
	case starts && strings.LastIndexByte(rest, '.') == 0:
		return stem
	case starts:
		return nameStart
	case strings.Contains(name, word) && beginsWord(baseName(path), word):
		return wordInName
	case strings.HasPrefix(folded, word):
		return pathStart
	case strings.Contains(folded, "/"+word):
		return folderStart
	case strings.Contains(name, word):
		return inName
	case strings.Contains(folded, word):
		return inPath
	}
	if _, ok := spread(name, word); !ok {
		return spreadInPath
	}
	if strings.HasPrefix(initialsOf(baseName(path)), word) {
		return initials
	}
	return spreadInName
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// spread reports whether text has the letters of word in order, and how many
// bytes lie between them.
func spread(text, word string) (gaps int, ok bool) {
	end := 0
	for _, r := range word {
		i := strings.IndexRune(text[end:], r)
		if i < 0 {
			return 0, false
		}
		end += i + utf8.RuneLen(r)
	}
	// Going back from there finds the latest start.
	start := end
	for rest := word; rest != ""; {
		_, size := utf8.DecodeLastRuneInString(rest)
		start, rest = strings.LastIndex(text[:start], rest[len(rest)-size:]), rest[:len(rest)-size]
	}
	return end - start - len(word), true
}

func beginsWord(name, word string) bool {
	return slices.ContainsFunc(wordStarts(name), func(i int) bool { return strings.HasPrefix(fold(name[i:]), word) })
}

func initialsOf(name string) string {
	var letters []rune
	for _, i := range wordStarts(name) {
		r, _ := utf8.DecodeRuneInString(name[i:])
		letters = append(letters, r)
	}
	return fold(string(letters))
}

// wordStarts knows snake_case, kebab-case and camelCase.
func wordStarts(name string) (starts []int) {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
	var last rune
	for i, r := range name {
		if inWord(r) && !inWord(last) || unicode.IsUpper(r) && unicode.IsLower(last) {
			starts = append(starts, i)
		}
		last = r
	}
	return starts
}

// fold drops letter case and accents, which macOS may store apart from their letters.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(text))
}
