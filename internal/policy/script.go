package policy

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// A script is what a shell action would do, as far as its text tells.
type script struct {
	// commands are all its simple commands, however deeply nested.
	commands []command
	// reads and writes are the files that it redirects.
	reads, writes []glob
	// plain is set if the commands are all there is to it: no redirected file,
	// substitution, assignment or control flow.
	plain bool
}

func parseScript(text string) script {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || len(file.Stmts) == 0 || misleadsParser(text) {
		return script{commands: []command{unknownCommand}}
	}
	s := script{plain: true}
	syntax.Walk(file, func(node syntax.Node) bool {
		s.plain = s.add(node) && s.plain
		return true
	})
	return s
}

// misleadsParser reports whether a shell might see commands that the parser does
// not. They differ over a CR, and over a backslash that ends a comment, the text
// or a line of an unquoted here-document.
func misleadsParser(text string) bool {
	inDocument := false
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "\\\n") && (inDocument || strings.Contains(line, "#")) {
			return true
		}
		for _, delimiter := range strings.Split(line, "<<")[1:] {
			inDocument = inDocument || strings.IndexAny(strings.TrimLeft(delimiter, "- "), `'"`) != 0
		}
	}
	return strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

// add notes what one node does, and reports whether a plain script may hold it.
func (s *script) add(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Block,
		*syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	case *syntax.CallExpr:
		var c command
		for _, arg := range node.Args {
			c = append(c, commandWord(arg))
		}
		if c != nil {
			s.commands = append(s.commands, c)
		}
		return true
	case *syntax.DeclClause:
		s.commands = append(s.commands, command{glob(node.Variant.Value), {anyText}})
	case *syntax.ParamExp:
		// Beyond $name and ${name}, an expansion can assign or run commands.
		return node.Param != nil && (node.Short && node.Index == nil ||
			node.End().Offset()-node.Pos().Offset() == uint(len("${"+node.Param.Value+"}")))
	case *syntax.Redirect:
		return s.addRedirect(node)
	}
	return false
}

func (s *script) addRedirect(r *syntax.Redirect) (plain bool) {
	target := commandWord(r.Word)
	text, _ := target.literal()
	duplicates := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && (text == "-" || isNumber(text))
	switch {
	case r.Op == syntax.Hdoc, r.Op == syntax.DashHdoc, r.Op == syntax.WordHdoc:
	case duplicates, text == "/dev/null":
		return r.N == nil || isNumber(r.N.Value) // {name}> assigns
	case r.Op == syntax.RdrIn:
		s.reads = append(s.reads, target)
	default:
		s.writes = append(s.writes, target)
	}
	return false
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// opaque reports whether s runs a program that its text does not name.
func (s script) opaque() bool {
	return slices.ContainsFunc(s.commands, func(c command) bool {
		_, named := c.program().literal()
		return !named
	})
}
