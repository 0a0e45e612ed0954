package expert

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"

	"github.com/reins/reins/internal/frontmatter"
	"github.com/reins/reins/internal/yamlguard"
)

// verbatim is a scalar as it was typed, so that 1.10 and 007 stay what they are.
type verbatim string

func (v *verbatim) UnmarshalYAML(node ast.Node) error {
	switch node := node.(type) {
	case *ast.LiteralNode:
		*v = verbatim(node.Value.Value)
	case ast.ScalarNode:
		*v = verbatim(node.GetToken().Value)
	default:
		return errors.New("a list or a table is where text belongs")
	}
	return nil
}

func (f *file) servers(field frontmatter.Field) map[string]Server {
	var doc struct {
		MCP map[string]struct {
			Command      []verbatim
			Env, Headers map[string]verbatim
			URL          string
			SSE          bool
		}
	}
	source := "mcp: " + field.YAML() + "\n"
	if line, fault := yamlguard.Misread(strings.Split(source, "\n"), lexer.Tokenize(source)); fault != "" {
		f.fail(field.Line+line-1, "mcp is wrong: %s", fault)
		return nil
	}
	if err := yaml.UnmarshalWithOptions([]byte(source), &doc, yaml.Strict()); err != nil {
		line, text := field.Line, err.Error()
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			line, text = line+located.GetToken().Position.Line-1, located.GetMessage()
		}
		f.fail(line, "mcp is wrong: %s. Give each server's name a command, such as [my-server, --stdio], or a url", text)
		return nil
	}
	servers := map[string]Server{}
	for _, name := range slices.Sorted(maps.Keys(doc.MCP)) {
		typed := doc.MCP[name]
		s := Server{Env: plain(typed.Env), URL: typed.URL, Headers: plain(typed.Headers), SSE: typed.SSE}
		for _, arg := range typed.Command {
			s.Command = append(s.Command, string(arg))
		}
		if _, err := Define(name, s); err != nil {
			f.fail(field.Line, "%v", err)
		}
		servers[name] = s
	}
	return servers
}

func plain(table map[string]verbatim) map[string]string {
	if len(table) == 0 {
		return nil
	}
	values := map[string]string{}
	for key, value := range table {
		values[key] = string(value)
	}
	return values
}
