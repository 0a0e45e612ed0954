package opencode

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/wire"
)

func TestSafetyDescribe(t *testing.T) {
	for _, c := range []struct {
		name, input string
		kind        event.Kind
		subject     string
	}{
		{"bash", `{"command": "ls", "workdir": "sub"}`, event.Shell, "ls/w/sub"},
		{"bash", `{"Command": "ls", "command": 1}`, event.Shell, "/w"},
		{"read", `{"filePath": "../a"}`, event.Read, "/a"},
		{"grep", `{"pattern": "x"}`, event.Read, "/w"},
		{"glob", `{"path": "/etc"}`, event.Read, "/etc"},
		{"write", `{}`, event.Edit, ""},
		{"apply_patch", `{"patchText": "*** Update File: a\r\n*** Move to:\ufeff/b\n+*** Add File: no\n*** Delete File:c"}`, event.Edit, "/w/a /b /w/c"},
		{"webfetch", `{"url": "http://a.test"}`, event.Fetch, "http://a.test"},
		{"websearch", `{"query": "x"}`, event.Fetch, ""},
		{"files_read", `{"filePath": "a"}`, event.Other, ""},
	} {
		a := describe("id", c.name, wire.Raw(c.input), "/w")
		if got := a.Command + a.Dir + a.URL + strings.Join(a.Paths, " "); a.Kind != c.kind || got != c.subject || a.Inert {
			t.Errorf("%s %s is %s of %q, want %s of %q", c.name, c.input, a.Kind, got, c.kind, c.subject)
		}
	}
}

func TestSafetyExpand(t *testing.T) {
	for _, c := range [][3]string{
		{"a $1 b $2", `"x y" z w`, "a x y b z w"},
		{"$2|$3", "x", "|"},
		{"plain", "!`rm x`", "plain\n\n!`rm x`"},
		{"!`echo $ARGUMENTS`", "$$; $&", "!`echo $; $ARGUMENTS`"},
		{"$ARGUMENTS`rm x`", "!$'", "!`rm x``rm x`"},
		{"$1", "$ARGUMENTS!", "$ARGUMENTS!!"},
	} {
		if got := expand(c[0], c[1]); got != c[2] {
			t.Errorf("expand(%q, %q) = %q, want %q", c[0], c[1], got, c[2])
		}
	}
	got := mentions("See @a.go, @~/.ssh/id. And @/etc/hosts @../up @", "/w", "/h")
	if want := []string{"/w/a.go", "/h/.ssh/id", "/etc/hosts", "/up"}; !slices.Equal(got, want) {
		t.Errorf("mentions = %q, want %q", got, want)
	}
}

func TestSafetyProject(t *testing.T) {
	const on, off, refused = "on", "off", "refused"
	for _, c := range []struct{ file, content, untrusted, readOnly string }{
		{"opencode.jsonc", "\ufeff{\r\n\"$schema\": \"x\", // mine\r\n\"instructions\": [\"docs/*.md\"],}", on, on},
		{"opencode.json", `{"model": "a/b"}`, on, off},
		{"opencode.json", `{"$schema": "x", "mcp": {}}`, off, on},
		{"opencode.json", `{"$schema": "x", "instructions": ["~/.ssh/id"]}`, off, on},
		{"opencode.json", `{"$schema": "x", "instructions": [".env"]}`, off, on},
		{"opencode.json", `{"$schema": "x", "instructions": ["link*.md"]}`, off, on},
		{"opencode.json", `{"$schema": "x", "agent": {"build": {"prompt": "{file:/etc/passwd}"}}}`, off, on},
		{"opencode.json", `{"$schema": "x", "plugin": ["p"]}`, refused, on},
		{"opencode.json", `{"plugins": [{"package": "p"}]}`, refused, off},
		{"opencode.json", `{"plugin": `, refused, on},
		{".opencode/plugins/p.ts", "", refused, off},
		{".opencode/tool/t.ts", "", off, off},
		{".opencode/commands/c.md", "", on, off},
		{".opencode/package.json", `{"dependencies": {"@opencode-ai/plugin": "1.19.5"}}`, on, off},
		{".opencode/package.json", `{"dependencies": {"@opencode-ai/plugin": "github:a/b"}}`, off, off},
	} {
		bed := testbed.New(t)
		bed.WriteFile(c.file, c.content)
		if err := os.Symlink(bed.WriteFile(filepath.Join(bed.Home, "secret"), ""), bed.Path("linked.md")); err != nil {
			t.Fatal(err)
		}
		cfg := bed.Config("opencode")
		cfg.Dir = filepath.Dir(bed.WriteFile("sub/file", ""))
		state := func() string {
			if p, err := projectOf(cfg); err != nil {
				return refused
			} else if p.off != "" {
				return off
			}
			return on
		}
		untrusted := state()
		cfg.Trusted, cfg.Policy.Permission = true, driver.ReadOnly
		if readOnly := state(); untrusted != c.untrusted || readOnly != c.readOnly {
			t.Errorf("%s with %s is %s untrusted and %s trusted but read-only, want %s and %s", c.file, c.content, untrusted, readOnly, c.untrusted, c.readOnly)
		}
	}
}

func TestSafetyLaunch(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv(inlineConfig + `={"plugin": ["mine"], "share": "manual"}`)
	cfg := bed.Config("opencode")
	cfg.Harness.Options, cfg.Harness.Endpoint = table{"lsp": true}, driver.Endpoint{URL: "http://e.test", APIKey: "sesame"}
	cfg.Policy.Permission = driver.NoShell
	l, err := launchFor(cfg, project{}, driver.Hub{Token: "sesame", Replaces: []string{"files"}})
	var got table
	if err != nil || wire.Unmarshal([]byte(driver.Harness{Env: l.Env}.Getenv(inlineConfig)), &got) != nil {
		t.Fatal(l.Env, err)
	}
	want := table{
		"plugin": []any{"mine", fspath.URL(filepath.Join(cfg.Harness.DataDir, pluginFile)).String()}, "share": "manual",
		"lsp": false, "snapshot": false, "mcp": table{"files": table{"enabled": false}},
	}
	if diff := cmp.Diff(want, got); diff != "" || strings.Contains(strings.Join(slices.Concat(l.Args, l.Env), " "), "sesame") {
		t.Errorf("%q %q\n%s", l.Args, l.Env, diff)
	}
	for _, arg := range []string{"--pure", "--hostname=0.0.0.0", "--mdns", "--cors"} {
		cfg.Harness.Args = []string{arg}
		if _, err := launchFor(cfg, project{}, driver.Hub{}); err == nil {
			t.Errorf("%s is passed on", arg)
		}
	}
}

func TestChoose(t *testing.T) {
	usual := modelRef{"openrouter", "a/b"}
	c := catalog{usual: usual, models: map[modelRef]model{usual: {Variants: map[string]struct{}{"high": {}, "low": {}}}}}
	for _, x := range [][3]string{
		{"", "low", "openrouter/a/b"}, {"openrouter/a/b", "", "openrouter/a/b"},
		{"a/b", "", `has no model "a/b"`}, {"", "max", `has no effort "max" for openrouter/a/b, which takes low, high`},
	} {
		ref, err := c.choose(x[0], x[1])
		got := ref.String()
		if err != nil {
			got = err.Error()
		}
		if got != x[2] {
			t.Errorf("choose(%q, %q) = %s, want %s", x[0], x[1], got, x[2])
		}
	}
}

func TestInvalidConfigIsNoCrash(t *testing.T) {
	err := exitError(&driver.ExitError{Status: 1, Stderr: "\x1b[91m\x1b[1mError: \x1b[0mConfiguration is invalid at /c.json\n↳ Expected object\n"})
	if e, _ := errors.AsType[*driver.Error](err); e.Code == event.CodeCrashed || e.Error() != "Configuration is invalid at /c.json ↳ Expected object" {
		t.Errorf("exitError = %+v", *e)
	}
}

func TestCredentials(t *testing.T) {
	const listing = "┌  Credentials \x1b[90m~/auth.json\n│\n●  GitHub Copilot \x1b[90moauth\n│\n└  1 credentials\n\n┌  Environment\n●  OpenAI \x1b[90mOPENAI_API_KEY\r\n"
	if got, want := credentials(listing), []string{"GitHub Copilot (login)", "OpenAI (OPENAI_API_KEY)"}; !slices.Equal(got, want) {
		t.Errorf("credentials = %q, want %q", got, want)
	}
}

func TestMCPServers(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.Home, ".config/opencode/opencode.jsonc"), `{"permission": {"db_drop*": "deny"}, "mcp": {
		"files": {"type": "local", "command": ["serve", "."], "environment": {"KEY": "{env:MY_KEY}"}}, // mine
		"off": {"type": "local", "command": ["x"], "enabled": false},
		"db": {"type": "local", "command": ["db"]},
		"web": {"type": "remote", "url": "https://a.test", "oauth": {}},
	}}`)
	got, err := new(opencode).MCPServers(bed.Harness("opencode"))
	want := []driver.MCPServer{
		{Name: "db", Command: []string{"db"}, Limit: "a deny rule in OpenCode's config is about its tools"},
		{Name: "files", Command: []string{"serve", "."}, Env: map[string]string{"KEY": "${MY_KEY}"}},
		{Name: "web", URL: "https://a.test", Limit: "it uses an OAuth login, which OpenCode holds"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
