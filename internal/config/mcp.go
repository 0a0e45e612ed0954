package config

// An MCP is an [mcp.NAME] table: a server to mount in the hub. It has a Command
// or a URL. Its ${NAME} references are left for whoever starts it.
type MCP struct {
	Command []string
	Env     map[string]string
	Dir     string
	URL     string
	Headers map[string]string
	SSE     bool
	// ReadOnly are patterns for the names of the tools that change nothing.
	// TrustHints takes the server's word for which those are.
	ReadOnly   []string
	TrustHints bool
}

func (m *MCP) decoder() decoder {
	return table(keys{
		"command":     list(&m.Command, expandHome),
		"env":         named(&m.Env, func(v *string) decoder { return text(v, expandHome) }),
		"dir":         text(&m.Dir, expandHome),
		"url":         text(&m.URL, asWritten),
		"headers":     named(&m.Headers, func(v *string) decoder { return text(v, asWritten) }),
		"sse":         boolean(&m.SSE),
		"readonly":    list(&m.ReadOnly, asWritten),
		"trust_hints": boolean(&m.TrustHints),
	}).then(m.check)
}

func (m *MCP) check(v value) error {
	if hasCommand := len(m.Command) > 0 && m.Command[0] != ""; hasCommand == (m.URL != "") {
		return v.errorf(`give it either a command, such as ["my-server", "--stdio"], or a url`)
	}
	return nil
}
