package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMCP(t *testing.T) {
	t.Setenv("HOME", "/me")
	t.Setenv("USERPROFILE", "/me")
	const text = `[mcp.files]
command = ["~/bin/files", "${ROOT:-.}"]
env = { CACHE = "~/cache", KEY = "${MY_KEY}" }
dir = "~"
readonly = ["read_*"]

[mcp."My Tracker"]
url = " https://example.com/mcp?team=1 "
headers = { Authorization = "Bearer ${TOKEN}" }
sse = true
trust_hints = true

[mcp.later]
url = "${URL}"
`
	want := map[string]MCP{
		"files": {
			Command: []string{"/me/bin/files", "${ROOT:-.}"}, Env: map[string]string{"CACHE": "/me/cache", "KEY": "${MY_KEY}"},
			Dir: "/me", ReadOnly: []string{"read_*"},
		},
		"My Tracker": {URL: "https://example.com/mcp?team=1", Headers: map[string]string{"Authorization": "Bearer ${TOKEN}"}, SSE: true, TrustHints: true},
		"later":      {URL: "${URL}"},
	}
	for _, text := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		f, err := load(t, text)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, f.MCP); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestSubagents(t *testing.T) {
	for text, want := range map[string]Subagents{
		"": {3, 8}, "[subagents]\ndepth = 0": {0, 8}, "[subagents]\ndepth = 1\nat_once = 2": {1, 2},
	} {
		if f, err := load(t, text); err != nil || f.Subagents != want {
			t.Errorf("%q: Load() = %+v, %v; want %+v", text, f, err, want)
		}
	}
}

func TestHubErrorsNameTheLineAndTheFix(t *testing.T) {
	const program, remote = "[mcp.a]\ncommand = ['x']\n", "[mcp.a]\nurl = 'http://a'\n"
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"[mcp.a]", 1, "either a command"},
		{"[mcp.a]\ncommand = ['']", 1, "either a command"},
		{program + "url = 'http://a'", 1, "either a command"},
		{"[mcp]\ncommand = ['x']", 2, "write a table"},
		{"[mcp.a]\ncommand = 'npx server'", 2, "write a list"},
		{"[mcp.a]\nurl = 'localhost:80/?key=sk-secret'", 2, "write it like http://"},
		{program + "read_only = ['a']", 3, `did you mean "readonly"?`},
		{program + "readonly = true", 3, "write a list"},
		{program + "readonly = ['read_[']", 3, "not a pattern"},
		{program + "trust_hints = 'false'", 3, "without quotes"},
		{program + "headers = { A = 'sk-secret' }", 3, "in env"},
		{program + "sse = true", 3, "only a url"},
		{program + "env = { 'A=sk-secret' = '' }", 3, "not the name of a variable"},
		{remote + "env = { A = 'sk-secret' }", 3, "in headers"},
		{remote + "dir = 'a'", 3, "only a command"},
		{remote + "headers = { 'A: sk-secret' = '' }", 3, "not the name of a header"},
		{"[subagents]\ndepth = -1", 2, "zero or more"},
		{"[subagents]\nat_once = '2'", 2, "a whole number"},
		{"[subagents]\natonce = 2", 2, `did you mean "at_once"?`},
	} {
		_, err := load(t, c.text)
		if text := fmt.Sprint(err); !strings.Contains(text, fmt.Sprintf(".toml:%d: ", c.line)) || !strings.Contains(text, c.want) || strings.Contains(text, "sk-secret") {
			t.Errorf("%q: error = %v, want line %d, %q and no secret", c.text, err, c.line, c.want)
		}
	}
}
