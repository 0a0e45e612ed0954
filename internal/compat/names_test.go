package compat

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
)

func TestTheCoreNamesNoHarness(t *testing.T) {
	t.Parallel()
	for _, place := range harnessNames(repository) {
		t.Errorf("%s; have the driver say what differs, in its Description", place)
	}
}

func TestHarnessNamesAreCaught(t *testing.T) {
	got := harnessNames(files(
		"a.go", `package a; var slow = map[string]bool{"codex": true}; const help = "reins run --harness codex"`,
		"b.go", `package a; func isClaude() {}`,
		"harness/a.go", `package a; var is = name == "codex"`,
		"internal/testbed/a.go", `package a; var names, is = []string{"codex"}, name == "pi"`,
	))
	if want := []string{"a.go:1 has codex", "b.go:1 has isClaude", "internal/testbed/a.go:1 branches on pi"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// harnessNames finds those outside harness/ that are more than a word of some text.
// What only tests and benchmarks use may have them, but not branch on them.
func harnessNames(tree fs.FS) (places []string) {
	var names []string
	for _, d := range harness.All() {
		if about := d.Describe(); len(about.Command) > 0 || about.Service && !about.Remote {
			names = append(names, about.Name)
		}
	}
	// These two are ordinary words as well.
	distinct := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "pi" || name == "cursor" })

	set := token.NewFileSet()
	report := func(at ast.Node, verb, name string) {
		p := set.Position(at.Pos())
		places = append(places, fmt.Sprintf("%s:%d %s %s", p.Filename, p.Line, verb, name))
	}
	literals := func(verb string, names []string, values ...ast.Expr) {
		for _, value := range values {
			if literal, ok := value.(*ast.BasicLit); ok {
				if text, _ := strconv.Unquote(literal.Value); slices.Contains(names, text) {
					report(literal, verb, text)
				}
			}
		}
	}
	for _, file := range sources(tree) {
		under := func(dirs ...string) bool {
			return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(file, dir+"/") })
		}
		if under("harness") {
			continue
		}
		core := !under("internal/testbed", "reinstest")
		for node := range ast.Preorder(must(parser.ParseFile(set, file, must(fs.ReadFile(tree, file)), parser.SkipObjectResolution))) {
			switch n := node.(type) {
			case *ast.BinaryExpr:
				if n.Op == token.EQL || n.Op == token.NEQ {
					literals("branches on", names, n.X, n.Y)
				}
			case *ast.CaseClause:
				literals("branches on", names, n.List...)
			case *ast.BasicLit:
				if core {
					literals("has", distinct, n)
				}
			case *ast.Ident:
				if core && slices.ContainsFunc(distinct, func(name string) bool { return strings.Contains(strings.ToLower(n.Name), name) }) {
					report(n, "has", n.Name)
				}
			}
		}
	}
	return places
}
