package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// An Error is a fault in the config file.
type Error struct {
	Path string
	// Line counts from 1. It is 0 for a fault that has no line.
	Line int
	Err  error
}

func (e *Error) Error() string {
	switch {
	case e.Line > 0:
		return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
	case strings.Contains(e.Err.Error(), e.Path):
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: %v", e.Path, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an [*Error] at the line of key, such as {"harness", "mine",
// "driver"}, or else of the nearest table that would hold it.
func (f *File) Errorf(key []string, format string, args ...any) error {
	return &Error{f.Path, lineOf(f.text, key), fmt.Errorf(format, args...)}
}

func (f *File) syntaxError(err error) error {
	line := 0
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		var column int
		line, column = located.Position()
		// Text pasted from a page brings spaces and quotes that look right.
		if lines := strings.Split(f.text, "\n"); line <= len(lines) && column <= len(lines[line-1]) {
			if r, _ := utf8.DecodeRuneInString(lines[line-1][column-1:]); r >= utf8.RuneSelf && r != utf8.RuneError {
				return &Error{f.Path, line, fmt.Errorf("not valid TOML at %#U: retype the line with plain spaces and straight quotes", r)}
			}
		}
	}
	return &Error{f.Path, line, fmt.Errorf(`not valid TOML (%s): write each key once, as key = "value", and save the file as UTF-8`,
		strings.TrimPrefix(err.Error(), "toml: "))}
}

// lineOf returns the line of the first key that shares the longest start with
// want. The items of a list have the keys "1", "2" and so on.
func lineOf(text string, want []string) int {
	finder := lineFinder{want: want}
	finder.Reset([]byte(text))
	var table []string
	for finder.NextExpression() {
		if node := finder.Expression(); node.Kind == unstable.KeyValue {
			finder.visit(table, node)
		} else {
			table = finder.visitKey(nil, node)
		}
	}
	return finder.line
}

type lineFinder struct {
	unstable.Parser
	want         []string
	shared, line int
}

func (f *lineFinder) visit(key []string, node *unstable.Node) {
	if node.Kind == unstable.KeyValue {
		f.visit(f.visitKey(key, node), node.Value())
		return
	}
	children := node.Children()
	for i := 1; children.Next(); i++ {
		child := children.Node()
		if node.Kind == unstable.Array {
			f.visit(f.extend(key, strconv.Itoa(i), child), child)
		} else {
			f.visit(key, child)
		}
	}
}

func (f *lineFinder) visitKey(key []string, node *unstable.Node) []string {
	for parts := node.Key(); parts.Next(); {
		key = f.extend(key, string(parts.Node().Data), parts.Node())
	}
	return key
}

// extend adds the name found at node to key.
func (f *lineFinder) extend(key []string, name string, node *unstable.Node) []string {
	key = append(slices.Clip(key), name)
	if n := len(key); n > f.shared && n <= len(f.want) && slices.Equal(key, f.want[:n]) && node.Raw.Length > 0 {
		f.shared, f.line = n, f.Shape(node.Raw).Start.Line
	}
	return key
}
