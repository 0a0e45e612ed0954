// Package fuzz feeds a fuzzer JSON that is nearly what a real program writes.
// Changing bytes at random seldom gets past the decoder.
package fuzz

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/reins/reins/internal/wire"
)

// blanks fill in a format. The braces do in a string and as a value.
var blanks = strings.NewReplacer("%q", `"x"`, "%d", "1", "%t", "true", "%s", "{}", "%v", "{}")

// Samples returns the JSON objects in the files that match the patterns, one to a
// line: a text for each declaration of a Go file, and for each other file. So what a
// package's tests say of a protocol is also what its fuzzer starts from.
func Samples(t testing.TB, patterns ...string) (samples []string) {
	t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // a bad one matches nothing
		if paths == nil {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			for _, text := range texts(t, path) {
				if sample := objects(text); sample != "" {
					samples = append(samples, sample)
				}
			}
		}
	}
	return samples
}

func texts(t testing.TB, path string) (all []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if filepath.Ext(path) != ".go" {
		return []string{string(content)}
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, content, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for _, declaration := range file.Decls {
		var text strings.Builder
		for node := range ast.Preorder(declaration) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value) // the parser has checked it
				if value = blanks.Replace(value); wire.Valid([]byte(value)) {
					value = strings.ReplaceAll(value, "\n", " ")
				}
				text.WriteString(value + "\n")
			}
		}
		all = append(all, text.String())
	}
	return all
}

func objects(text string) string {
	var found strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, `{"`) && wire.Valid([]byte(line)) {
			found.WriteString(line + "\n")
		}
	}
	return found.String()
}
