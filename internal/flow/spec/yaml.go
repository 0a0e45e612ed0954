package spec

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/reins/reins/internal/yamlguard"
)

// Limits of a file, counted with its aliases written out.
const (
	maxNodes = 200_000
	maxText  = 8 << 20
	maxDepth = 100
)

// A node is a YAML value with its aliases resolved. A scalar stays the text that
// was typed: its place in the file decides whether `no` or `1.10` is anything else.
type node struct {
	form form
	line int
	text string
	// plain is set for a scalar with no quotes, and block for one that keeps its lines.
	plain, block bool
	items        []*node
	fields       []field
	// nodes and bytes are its size.
	nodes, bytes int
}

type form int

const (
	broken form = iota // and reported
	empty
	scalar
	list
	mapping
)

func (f form) String() string {
	return [...]string{"not valid", "empty", "a single value", "a list", "a mapping"}[f]
}

type field struct {
	key   string
	line  int
	value *node
}

// get returns the value of a key, or nil.
func (n *node) get(key string) *node {
	if n != nil {
		if i := slices.IndexFunc(n.fields, func(f field) bool { return f.key == key }); i >= 0 {
			return n.fields[i].value
		}
	}
	return nil
}

// A decoder makes nodes of one file's text.
type decoder struct {
	*report
	lines   []string
	anchors map[string]*node
	tooBig  bool
}

// decodeYAML returns the file's one document, or nil if it has reported why not.
func decodeYAML(text string, r *report) *node {
	d := decoder{report: r, lines: strings.Split(text, "\n"), anchors: map[string]*node{}}
	if !d.legible() {
		return nil
	}
	tokens := lexer.Tokenize(strings.TrimSuffix(text, "\n") + "\n")
	if line, fault := yamlguard.Misread(d.lines, tokens); fault != "" {
		d.add(line, "%s", fault)
		return nil
	}
	if !d.sound(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		d.syntax(err)
		return nil
	}
	docs := slices.DeleteFunc(file.Docs, func(doc *ast.DocumentNode) bool {
		return doc.Body == nil || doc.Body.Type() == ast.DirectiveType
	})
	if len(docs) == 0 {
		d.add(1, "the file is empty")
		return nil
	}
	root := d.node(docs[0].Body, 1)
	if d.tooBig {
		return nil
	}
	return root
}

// legible refuses what YAML would take for something else than a person sees.
func (d *decoder) legible() bool {
	for i, line := range d.lines {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			d.add(i+1, "the file is not UTF-8 text: save it as UTF-8")
			return false
		}
	}
	return true
}

// sound refuses, before the parser meets them, a second document and deep nesting.
func (d *decoder) sound(tokens token.Tokens) bool {
	depth, begun, ended, directive := 0, false, false, 0
	for _, t := range tokens {
		line := t.Position.Line
		switch t.Type {
		case token.DirectiveType:
			directive = line
		case token.DocumentHeaderType, token.DocumentEndType:
			ended = begun
			continue
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		}
		switch {
		case t.Type == token.CommentType || line == directive:
		case ended:
			d.add(line, "a second YAML document starts here: keep one in a file, and remove the --- or ... above")
			return false
		case depth > maxDepth:
			d.add(line, "brackets are nested more than %d deep", maxDepth)
			return false
		default:
			begun = true
		}
	}
	return true
}

func (d *decoder) source(line int) string { return d.lines[min(max(line, 1), len(d.lines))-1] }

func (d *decoder) syntax(err error) {
	line, message := 1, err.Error()
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		line, message = min(located.GetToken().Position.Line, len(d.lines)), located.GetMessage()
	}
	text := d.source(line)
	indent := text[:len(text)-len(strings.TrimLeftFunc(text, unicode.IsSpace))]
	fix := "check the indentation, and put text that has \": \" or starts with a mark in quotes"
	switch {
	case strings.Trim(indent, " ") != "":
		fix = "indent with plain spaces, and no tabs"
	case strings.Contains(text, opening):
		fix = "put the whole value that has ${{ }} in quotes"
	}
	d.add(line, "not valid YAML (%s): %s", message, fix)
}

// node converts v. Line is its parent's, for a value that has none.
func (d *decoder) node(v ast.Node, line int) *node {
	n := &node{line: line, nodes: 1}
	if v == nil || d.tooBig {
		return n
	}
	n.line = v.GetToken().Position.Line
	switch v := v.(type) {
	case *ast.AnchorNode:
		n = d.node(v.Value, n.line)
		d.anchors[v.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := v.Value.GetToken().Value
		if d.anchors[name] == nil {
			d.add(n.line, "*%.40s is no anchor above it: put text that starts with * in quotes", name)
		}
		n = cmp.Or(d.anchors[name], n)
	case *ast.MappingNode:
		d.mapping(n, v.Values)
	case *ast.MappingValueNode:
		d.mapping(n, []*ast.MappingValueNode{v})
	case *ast.SequenceNode:
		n.form = list
		for _, item := range v.Values {
			n.items = append(n.items, d.child(n, item, n.line))
		}
	case *ast.LiteralNode:
		n.form, n.text, n.line, n.block = scalar, v.Value.Value, n.line+1, strings.HasPrefix(v.Start.Value, "|")
	case *ast.NullNode:
		n.form, n.line = empty, line
		if v.Token.Type != token.ImplicitNullType {
			n.text = v.Token.Value
		}
	case ast.ScalarNode:
		d.scalar(n, v.GetToken())
	default:
		d.add(n.line, "this form of YAML is not supported: write key: value")
	}
	n.bytes = max(n.bytes, len(n.text))
	return n
}

func (d *decoder) scalar(n *node, t *token.Token) {
	n.form, n.text = scalar, t.Value
	n.plain = t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType
	if next := t.Next; n.plain && next != nil && next.Type == token.CommentType && strings.TrimLeft(next.Value, " \t#") == next.Value &&
		next.Value != "" && !strings.HasPrefix(strings.TrimSpace(d.source(next.Position.Line)), "#") {
		d.add(next.Position.Line, "YAML drops %.30q as a comment: put the whole value in quotes, or a space after the #", "#"+next.Value)
	}
}

func (d *decoder) child(parent *node, v ast.Node, line int) *node {
	n := d.node(v, line)
	parent.nodes += n.nodes
	parent.bytes += n.bytes
	if !d.tooBig && (parent.nodes > maxNodes || parent.bytes > maxText) {
		d.tooBig = true
		d.add(line, "with its aliases written out, the file has over %d values or %d MiB: use fewer", maxNodes, maxText>>20)
	}
	return n
}

func (d *decoder) mapping(n *node, pairs []*ast.MappingValueNode) {
	n.form = mapping
	seen := map[string]int{}
	var merged []*node
	for _, pair := range pairs {
		line := pair.Key.GetToken().Position.Line
		value := d.child(n, pair.Value, line)
		if pair.Key.IsMergeKey() {
			if merged = append(merged, value.items...); value.form != list {
				merged = append(merged, value)
			}
			continue
		}
		switch key := d.node(pair.Key, line); {
		case key.form == broken:
		case seen[key.text] != 0:
			d.add(line, "%.40s is set here and on line %d: remove one", key.text, seen[key.text])
		default:
			seen[key.text] = line
			n.fields = append(n.fields, field{key.text, line, value})
		}
	}
	for _, from := range merged {
		if from.form != mapping && from.form != broken {
			d.add(n.line, "<< merges mappings, and this is %s", from.form)
		}
		for _, f := range from.fields {
			if seen[f.key] == 0 {
				seen[f.key] = f.line
				n.fields = append(n.fields, f)
			}
		}
	}
}
