package config

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
)

// An MCP is an [mcp.NAME] table: a server to mount in the hub. It has a Command
// or a URL. Its ${NAME} references are left for whoever starts it.
type MCP struct {
	Command []string          `json:"command,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"dir,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	SSE     bool              `json:"sse,omitzero"`
	// ReadOnly are patterns for the names of the tools that change nothing.
	// TrustHints takes the server's word for which those are.
	ReadOnly   []string `json:"readonly,omitempty"`
	TrustHints bool     `json:"trust_hints,omitzero"`
}

func (m *MCP) decoder() decoder {
	return table(keys{
		"command":     list(&m.Command, expandHome),
		"env":         named(&m.Env, func(v *string) decoder { return text(v, expandHome) }),
		"dir":         text(&m.Dir, expandHome),
		"url":         text(&m.URL, serverURL),
		"headers":     named(&m.Headers, func(v *string) decoder { return text(v, asWritten) }),
		"sse":         boolean(&m.SSE),
		"readonly":    list(&m.ReadOnly, namePattern),
		"trust_hints": boolean(&m.TrustHints),
	}).then(m.check)
}

func (m *MCP) check(v value) error {
	hasCommand := len(m.Command) > 0 && m.Command[0] != ""
	switch {
	case hasCommand == (m.URL != ""):
		return v.errorf(`give it either a command, such as ["my-server", "--stdio"], or a url`)
	case hasCommand && len(m.Headers) > 0:
		return v.at("headers", nil).errorf("only a url takes headers: give a command its secrets in env")
	case hasCommand && m.SSE:
		return v.at("sse", nil).errorf("only a url takes sse: remove it")
	case !hasCommand && len(m.Env) > 0:
		return v.at("env", nil).errorf("only a command takes env: give a url its secrets in headers")
	case !hasCommand && m.Dir != "":
		return v.at("dir", nil).errorf("only a command takes dir: remove it")
	}
	for name := range m.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return v.at("env", nil).errorf(`a key is not the name of a variable: write NAME = "value"`)
		}
	}
	for name := range m.Headers {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == ':' || r > '~' }) {
			return v.at("headers", nil).errorf(`a key is not the name of a header: write Authorization = "Bearer ${MY_TOKEN}"`)
		}
	}
	return nil
}

// ServerURL parses the URL of an MCP server, once its ${NAME} are filled in. Its
// error does not repeat the text, which may hold a secret.
func ServerURL(text string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("not an http or https URL: write it like http://127.0.0.1:8080/mcp")
	}
	return u, nil
}

func serverURL(text string) (_ string, err error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "${") {
		_, err = ServerURL(text)
	}
	return text, err
}

func namePattern(text string) (string, error) {
	if _, err := path.Match(text, ""); err != nil || text == "" {
		return "", fmt.Errorf(`%q is not a pattern: write a tool's name, with * for any text, such as "read_*"`, text)
	}
	return text, nil
}
