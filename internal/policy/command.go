package policy

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A command is a program and its arguments, or a rule's pattern for them. It is
// never empty.
type command []glob

// unknownCommand stands for one that could be anything.
var unknownCommand = command{{anyText}}

func parseCommandPattern(pattern string) (command, error) {
	var c command
	for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(pattern)) {
		if err != nil {
			return nil, errors.New("it must be one simple command: give each part of a list or pipeline its own rule, and quote ; | & < > ( )")
		}
		g, ok := patternWord(w)
		if !ok {
			return nil, errors.New("it cannot hold variables or substitutions: write * for any text")
		}
		c = append(c, g)
	}
	if len(c) == 0 {
		return nil, errors.New("it names no program: write one, as in shell:git status*")
	}
	return c, nil
}

// joined marks off the words, so that 'a b' differs from a b. A word that is
// all wildcard may also be no word at all.
func joined(words ...glob) glob {
	var g glob
	for _, word := range words {
		if slices.Equal(word, glob{anyText}) {
			g = append(g, anyText)
		} else {
			g = append(append(append(g, wordStart), word...), wordEnd)
		}
	}
	return g
}

// program returns the first word without folder, letter case or .exe, none of
// which need make it another program.
func (c command) program() glob {
	name := c[0]
	for i, r := range c[0] {
		if r == '/' || r == '\\' {
			name = c[0][i+1:]
		}
	}
	if text, ok := name.literal(); ok {
		return glob(strings.TrimSuffix(strings.ToLower(text), ".exe"))
	}
	return name
}

// literal returns the words of a command that the shell will not expand.
func (c command) literal() ([]string, bool) {
	words := make([]string, len(c))
	for i, word := range c {
		var ok bool
		if words[i], ok = word.literal(); !ok {
			return nil, false
		}
	}
	return words, true
}

// coveredBy reports whether c is sure to match one of the allow patterns.
func (c command) coveredBy(patterns []string) bool {
	text := joined(c...)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		allowed, err := parseCommandPattern(pattern)
		return err == nil && joined(allowed...).covers(text)
	})
}

// hitBy reports whether c might be the denied command: also with further
// arguments, with options before a subcommand, or with its options moved back.
func (c command) hitBy(denied command) bool {
	name := denied.program()
	if name.startsWith(anyText) && joined(denied...).overlaps(joined(c...)) {
		return true
	}
	if !name.overlaps(c.program()) {
		return false
	}
	if slices.Contains(c[0], anyText) && slices.Contains(c.program(), anyText) {
		return true // it may bring its own arguments
	}
	var pattern glob
	for _, word := range denied[1:] {
		if word.startsWith('-') {
			pattern = append(pattern, anyText)
		}
		pattern = append(pattern, joined(word)...)
	}
	pattern = append(pattern, anyText)
	args := c[1:]
	starts := operandStarts(args)
	return len(starts) > maxGuesses || pattern.overlaps(joined(args...)) ||
		slices.ContainsFunc(starts, func(i int) bool { return pattern.overlaps(joined(args[i:]...)) })
}

// operandStarts returns each place where the first operand may be, given that
// any option may or may not take a value.
func operandStarts(args []glob) []int {
	var starts []int
	afterOption := false
	for i, arg := range args {
		if arg.startsWith('-') || arg.startsWith('+') {
			afterOption = !slices.Contains(arg, '=')
			continue
		}
		starts = append(starts, i)
		if !afterOption {
			break
		}
		afterOption = false
	}
	return starts
}
