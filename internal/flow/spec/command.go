package spec

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

type command struct {
	words []*Value
	env   []variable
	stdin *Value
	dir   string
}

type variable struct {
	name  string
	value *Value
}

// An Invocation is a command, ready to start with no shell.
type Invocation struct {
	Args []string
	// Env has NAME=VALUE, to add to the environment.
	Env   []string
	Stdin string
	// Dir is a relative path within the step's directory, or "".
	Dir string
}

func (r *reader) command(in *node, p place) *command {
	c := &command{words: r.words(in.get("command"), p), dir: r.word(in, "dir")}
	if c.dir != "" && (!filepath.IsLocal(c.dir) || strings.ContainsAny(c.dir, `\:`)) {
		r.add(in.get("dir").line, "dir must be a path within the workspace, such as web/client, and is %s", clip(c.dir))
	}
	if env := in.get("env"); r.expect("env", env, mapping) {
		for _, f := range env.fields {
			r.name("a variable", f)
			if r.expect(f.key, f.value, scalar) {
				c.env = append(c.env, variable{f.key, r.template(f.value, p)})
			}
		}
	}
	if stdin := in.get("stdin"); r.expect("stdin", stdin, scalar) {
		c.stdin = r.template(stdin, p)
	}
	if !r.loader.pinned {
		r.problems = append(r.problems, c.injections()...)
	}
	return c
}

func (r *reader) words(n *node, p place) (words []*Value) {
	switch {
	case n.form == scalar:
		r.add(n.line, "command is a list of words, run with no shell: write %s", asWords(n.text))
		return nil
	case !r.expect("command", n, list):
		return nil
	case len(n.items) == 0 || n.items[0].form == scalar && strings.TrimSpace(n.items[0].text) == "":
		r.add(n.line, "command has no program: write one, as in [go, test, ./...]")
	case len(n.items) == 1 && strings.Contains(n.items[0].text, " ") && !strings.ContainsAny(strings.Fields(n.items[0].text)[0], `/\$`):
		r.add(n.line, "%s would be the name of one program: write %s", clip(n.items[0].text), asWords(n.items[0].text))
	}
	for _, item := range n.items {
		if item.form == empty && item.text != "" { // null and ~ are words like any other
			item = &node{form: scalar, line: item.line, text: item.text}
		}
		if r.expect("a word of a command", item, scalar) {
			words = append(words, r.template(item, p))
		}
	}
	return words
}

// asWords shows how a command line is written in a flow.
func asWords(line string) string {
	line = strings.TrimSpace(line)
	switch {
	case line == "" || len(line) > 100 || strings.Contains(line, opening):
		return `[PROGRAM, WORD, "${{ VALUE }}"], or [sh, -c, SCRIPT] with its values in env`
	case strings.ContainsAny(line, "|&;<>()$`\\\"'*?[]{},#~\n"):
		return "[sh, -c, " + strconv.Quote(line) + "]"
	}
	return "[" + strings.Join(strings.Fields(line), ", ") + "]"
}

// Invocation evaluates a command step. A word that gives a list becomes a word for each item.
func (s *Step) Invocation(scope Scope) (Invocation, error) {
	run := Invocation{Dir: filepath.FromSlash(s.command.dir)}
	for _, word := range s.command.words {
		v, err := word.eval(scope)
		if err != nil {
			return Invocation{}, err
		}
		items, ok := asList(v)
		if !ok {
			items = []any{v}
		}
		for _, item := range items {
			text, err := word.text(item)
			if err != nil {
				return Invocation{}, err
			}
			run.Args = append(run.Args, text)
		}
	}
	for _, v := range s.command.env {
		text, err := v.value.Text(scope)
		if err != nil {
			return Invocation{}, err
		}
		run.Env = append(run.Env, v.name+"="+text)
	}
	var err error
	run.Stdin, err = s.command.stdin.Text(scope)
	return run, err
}

// Decode returns the output in what a command printed, or nil if s has no schema.
func (s *Step) Decode(stdout string) (json.RawMessage, error) {
	if s.shape == nil {
		return nil, nil
	}
	v, err := decodeJSON([]byte(stdout))
	if err != nil {
		return nil, fmt.Errorf("the step has a schema, and its stdout %s is not one JSON value: %w", clip(stdout), err)
	}
	if err := s.shape.Check(v); err != nil {
		return nil, fmt.Errorf("its stdout does not fit the step's schema: %w", err)
	}
	return json.RawMessage(strings.TrimSpace(stdout)), nil
}
