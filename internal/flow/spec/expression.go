package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// An expression has been checked against the types of its place in the file.
type expression struct {
	at      Problem
	source  string
	program *vm.Program
	// reads is the part of the scope that it can reach, and gives is its own type.
	reads, gives *valueType
}

// A place is what an expression can see from where it stands.
type place struct {
	// names are inputs, and round, item and index where there are such.
	names map[string]*valueType
	// steps and previous have ended by then, in this round and in the last.
	steps, previous map[string]*Step
	// all has every step of the file, to explain those that are out of sight.
	all map[string]*Step
}

// with returns p with more names.
func (p place) with(names map[string]*valueType) place {
	p.names = maps.Clone(p.names)
	maps.Copy(p.names, names)
	return p
}

// language is Expr without its clock and with maps in order: a resumed flow
// evaluates its expressions again, and must get the same.
func language() []expr.Option {
	ordered := func(name string, of func(key, value any) any) expr.Option {
		return expr.Function(name, func(args ...any) (any, error) {
			m := reflect.ValueOf(args[0])
			if m.Kind() != reflect.Map {
				return nil, fmt.Errorf("%s takes an object", name)
			}
			keys := m.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			items := make([]any, len(keys))
			for i, key := range keys {
				items[i] = of(key.Interface(), m.MapIndex(key).Interface())
			}
			return items, nil
		}, new(func(any) []any))
	}
	options := []expr.Option{
		ordered("keys", func(key, _ any) any { return key }),
		ordered("values", func(_, value any) any { return value }),
		ordered("toPairs", func(key, value any) any { return []any{key, value} }),
	}
	for _, name := range []string{"now", "date", "duration", "timezone", "$env"} {
		options = append(options, expr.DisableBuiltin(name))
	}
	return options
}

func (p place) compile(source string, at Problem) (*expression, error) {
	if source = strings.TrimSpace(source); source == "" {
		return nil, errors.New("the expression is empty")
	}
	tree, config, err := parse(source)
	if err != nil {
		return nil, errors.New(brief(err))
	}
	e := &expression{at: at, source: source, reads: p.reached(tree.Node)}
	config.WithEnv(e.reads.expr())
	if _, err := checker.Check(tree, config); err != nil {
		return nil, p.explain(tree.Node, err)
	}
	if name := strayName(tree.Node); name != "" {
		return nil, p.explain(tree.Node, errors.New("unknown name "+name))
	}
	if err := checkChoices(tree.Node, e.reads); err != nil {
		return nil, err
	}
	if e.gives = e.reads.of(tree.Node); e.gives == nil {
		e.gives = natureType(tree.Node.Nature())
	}
	// The program comes from a tree without types, so that it takes 2 where it expected 2.0.
	if tree, config, err = parse(source); err == nil {
		e.program, err = compiler.Compile(tree, config)
	}
	if err != nil {
		return nil, errors.New(brief(err))
	}
	return e, nil
}

// parse knows no names yet, so that round is the loop's and round() is the function.
func parse(source string) (*parser.Tree, *conf.Config, error) {
	config := conf.CreateNew()
	for _, option := range language() {
		option(config)
	}
	maps.DeleteFunc(config.Builtins, func(name string, _ *builtin.Function) bool { return config.Disabled[name] })
	tree, err := parser.ParseWithConfig(source, config)
	return tree, config, err
}

type visitor func(ast.Node)

func (v visitor) Visit(n *ast.Node) { v(*n) }

// member splits a.b into a and "b".
func member(n ast.Node) (of ast.Node, name string, ok bool) {
	if m, ok := n.(*ast.MemberNode); ok {
		if property, ok := m.Property.(*ast.StringNode); ok {
			return m.Node, property.Value, true
		}
	}
	return nil, "", false
}

// reached returns the type of what root names, so that an expression costs what it
// reads and not what the flow has.
func (p place) reached(root ast.Node) *valueType {
	uses, picked := map[string]int{}, map[string][]string{}
	ast.Walk(&root, visitor(func(n ast.Node) {
		if id, ok := n.(*ast.IdentifierNode); ok {
			uses[id.Value]++
		} else if of, name, ok := member(n); ok {
			if id, ok := of.(*ast.IdentifierNode); ok {
				picked[id.Value] = append(picked[id.Value], name)
			}
		}
	}))
	fields := maps.Clone(p.names)
	maps.DeleteFunc(fields, func(name string, _ *valueType) bool { return uses[name] == 0 })
	for name, steps := range map[string]map[string]*Step{"steps": p.steps, "previous": p.previous} {
		if uses[name] == 0 || steps == nil {
			continue
		}
		ids := picked[name]
		if len(ids) < uses[name] {
			ids = slices.Collect(maps.Keys(steps))
		}
		results := map[string]*valueType{}
		for _, id := range ids {
			if s := steps[id]; s != nil {
				results[id] = s.resultType()
			}
		}
		fields[name] = objectOf(results)
	}
	return objectOf(fields)
}

// of returns the type of a path such as a.b.c within t, or nil.
func (t *valueType) of(n ast.Node) *valueType {
	if id, ok := n.(*ast.IdentifierNode); ok {
		return t.field(id.Value)
	}
	if of, name, ok := member(n); ok {
		return t.of(of).field(name)
	}
	return nil
}

// strayName finds a function's name where a value belongs, as round is outside a loop.
func strayName(root ast.Node) (name string) {
	stray := map[ast.Node]bool{}
	ast.Walk(&root, visitor(func(n ast.Node) {
		switch n := n.(type) {
		case *ast.IdentifierNode:
			stray[n] = n.Nature().Kind == reflect.Func
		case *ast.CallNode:
			delete(stray, n.Callee)
		}
	}))
	for n, is := range stray {
		if is {
			name = max(name, n.String())
		}
	}
	return name
}

// checkChoices refuses a comparison that can never hold, such as status == "success".
func checkChoices(root ast.Node, reads *valueType) (err error) {
	ast.Walk(&root, visitor(func(n ast.Node) {
		b, ok := n.(*ast.BinaryNode)
		if !ok || b.Operator != "==" && b.Operator != "!=" {
			return
		}
		for _, sides := range [][2]ast.Node{{b.Left, b.Right}, {b.Right, b.Left}} {
			text, ok := sides[1].(*ast.StringNode)
			if t := reads.of(sides[0]); ok && t != nil && t.choices != nil && text.Value != "" && !slices.Contains(t.choices, text.Value) {
				err = fmt.Errorf("%s is never %q%s", sides[0], text.Value, suggest(text.Value, t.choices))
			}
		}
	}))
	return err
}

func (e *expression) eval(scope Scope) (any, error) {
	v, err := expr.Run(e.program, scope.read(e.reads))
	if err != nil {
		return nil, e.at.saying("%s: %s", clip(e.source), brief(err))
	}
	return v, nil
}
