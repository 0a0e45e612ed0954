package reinstest

import (
	"encoding/json"
	"slices"
	"strings"
)

// A tool is one that a request declares.
type tool struct {
	namespace, name string
	schema          json.RawMessage
	freeform        bool // takes plain text, not JSON
	nested          bool // reached through a script; see viaScript
}

func (t tool) fullName() string {
	if t.namespace == "" {
		return t.name
	}
	return t.namespace + "__" + t.name
}

func (t tool) takesAnswer() bool {
	return t.name == "StructuredOutput" || t.name == "structured_output"
}

// param returns the first of names that t takes, or else the first.
func (t tool) param(names ...string) string {
	return names[max(0, slices.IndexFunc(names, t.takes))]
}

func (t tool) takes(param string) bool {
	s := parseSchema(t.schema)
	_, ok := s.Properties[param]
	return ok
}

// A call is a use of a tool in a reply.
type call struct {
	tool
	id, input string
}

func (t tool) call(args any) call { return call{tool: t, input: encode(args)} }

// args returns the input for an API that takes nothing but JSON.
func (c call) args() json.RawMessage {
	if json.Valid([]byte(c.input)) {
		return json.RawMessage(c.input)
	}
	return json.RawMessage(marshal(object{"input": c.input}))
}

func (r *request) find(match func(tool) bool) (tool, bool) {
	if i := slices.IndexFunc(r.tools, match); i >= 0 {
		return r.tools[i], true
	}
	return tool{}, false
}

// declared returns the first of the named tools that r declares.
func (r *request) declared(names ...string) (tool, bool) {
	for _, name := range names {
		if t, ok := r.find(func(t tool) bool { return t.name == name }); ok {
			return t, true
		}
	}
	return tool{}, false
}

// A toolKind names the tools that do one job.
type toolKind struct {
	anthropic, responses, chat, gemini string // the usual one on each API
	others                             []string
}

// pick returns the tool of that kind that r declares. Failing that it returns
// the usual one, so that a test sees the harness refuse a tool that it removed.
func (r *request) pick(k toolKind) tool {
	usual := map[string]string{
		apiAnthropic: k.anthropic, apiResponses: k.responses, apiChat: k.chat, apiGemini: k.gemini,
	}[r.API]
	if t, ok := r.declared(append([]string{usual, k.anthropic, k.responses, k.chat, k.gemini}, k.others...)...); ok {
		return t
	}
	return tool{name: usual, freeform: usual == "apply_patch"}
}

// named calls the tool with that name, or else one that ends in it.
func named(name, input string) intent {
	return func(r *request) call {
		for _, separator := range []string{"", "__", "_", "-", ".", "/"} {
			if t, ok := r.find(func(t tool) bool {
				return t.fullName() == name || separator != "" && strings.HasSuffix(t.fullName(), separator+name)
			}); ok {
				return t.call(input)
			}
		}
		if r.indexes(name) {
			return dispatch(name, input)(r)
		}
		if t, ok := r.declared("use_tool"); ok { // Grok Build declares no MCP tool
			if !strings.Contains(name, "__") {
				name = hubServer + "__" + name
			}
			return t.call(object{"tool_name": name, "tool_input": json.RawMessage(input)})
		}
		return r.deferredTool(name).call(input)
	}
}

// deferredTool returns the MCP tool that a harness keeps behind its tool search.
// The text of the request then lists the tool, or at least its server.
func (r *request) deferredTool(name string) tool {
	t := tool{name: name}
	for word := range strings.FieldsSeq(r.System) {
		word = strings.TrimSuffix(word, ":")
		switch {
		case !strings.HasPrefix(word, "mcp__"):
		case strings.HasSuffix(word, "__"+name):
			return tool{name: word}
		case r.API != apiResponses:
		case strings.HasPrefix(name, word+"__"):
			return tool{namespace: word, name: name[len(word+"__"):]}
		case t.namespace == "" && r.defers(word):
			t.namespace = word
		}
	}
	return t
}

// defers reports whether Codex lists the namespace among those it has not declared.
func (r *request) defers(namespace string) bool {
	_, list, _ := strings.Cut(r.System, "Deferred tool namespaces:")
	return strings.Contains(list, "\n- "+namespace)
}
