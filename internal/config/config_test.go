package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/policy"
)

const sample = `default_harness = "local"
permission = "no-shell"
allow = ["edit:src/**", "Fetch:example.com"]
deny = ["read:.env"]
safe_commands = ["ls *", "shell:pwd"]

[harness.mine]
driver = "acp"
command = ["~/bin/agent", "--acp", "a~/b"]
writable = ["~/.agent"]

[harness.local]
driver = "claude"
args = ["--verbose"]
model = "modèle"
effort = "high"
endpoint = { url = "http://127.0.0.1:8080/v1/", api_key_env = "MY_KEY" }
env = { CONFIG_DIR = "~/.work" }
unset_env = ["OTHER_KEY"]
options = { depth = 2, more = { on = true } }

[limits]
silence = "1h30m"
`

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func utf16LE(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

var ignoreSource = cmpopts.IgnoreFields(File{}, "Path", "text")

func TestLoad(t *testing.T) {
	t.Setenv("HOME", "/me")
	t.Setenv("USERPROFILE", "/me")
	want := &File{
		DefaultHarness: "local", Permission: driver.NoShell,
		Allow: []string{"edit:src/**", "fetch:example.com"}, Deny: []string{"read:.env"},
		SafeCommands: []string{"shell:ls *", "shell:pwd"},
		Harness: map[string]Harness{
			"mine": {Driver: "acp", Command: []string{"/me/bin/agent", "--acp", "a~/b"}, Writable: []string{"/me/.agent"}},
			"local": {
				Driver: "claude", Args: []string{"--verbose"}, Model: "modèle", Effort: "high",
				Endpoint: Endpoint{"http://127.0.0.1:8080", "MY_KEY"},
				Env:      map[string]string{"CONFIG_DIR": "/me/.work"}, UnsetEnv: []string{"OTHER_KEY"},
				Options: map[string]any{"depth": int64(2), "more": map[string]any{"on": true}},
			},
		},
		Limits:      Limits{time.Minute, 90 * time.Minute, 5 * time.Second, 3 * time.Second, 5 * time.Minute, 20 * time.Second},
		Subagents:   Subagents{3, 8},
		Checkpoints: true,
	}
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	for name, text := range map[string]string{
		"plain": sample, "CRLF": crlf, "CR": strings.ReplaceAll(sample, "\n", "\r"), "BOM": "\uFEFF" + sample, "UTF-16": utf16LE(crlf),
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got, ignoreSource); err != nil || diff != "" {
			t.Errorf("%s: error %v (-want +got):\n%s", name, err, diff)
		}
	}
}

func TestDefaults(t *testing.T) {
	missing, err := Load(filepath.Join(t.TempDir(), "absent"))
	if err != nil || missing.Permission != driver.Ask || !cmp.Equal(missing.SafeCommands, policy.SafeCommands()) {
		t.Fatalf("Load() = %+v, %v; want ask and the safe commands", missing, err)
	}
	if empty, err := load(t, ""); !cmp.Equal(missing, empty, ignoreSource) {
		t.Errorf("Load() of an empty file = %+v, %v; want the defaults", empty, err)
	}
	if f, err := load(t, "safe_commands = []"); err != nil || len(f.SafeCommands) > 0 {
		t.Errorf("Load() = %+v, %v; want no safe commands", f, err)
	}
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"\n\ndefault_harnes = 'a'", 3, `unknown key "default_harnes": did you mean "default_harness"?`},
		{"Permission = 'ask'", 1, `did you mean "permission"?`},
		{"# harnesses\r\n[harnesses.a]\r\nmodel = 'm'", 2, `did you mean "harness"?`},
		{"[harness.a]\nmodel = 'm'\n[harness.b]\nmodel = 'm'\nmodell = 'm'", 5, `did you mean "model"?`},
		{"[harness.a]\nendpoint = { url = 'http://a', api_key = 'sk-secret' }", 2, `did you mean "api_key_env"?`},
		{"\nharness.'a.b'.endpoint.uri = 'x'", 2, `did you mean "url"?`},
		{"[harness.a]\npermission = 'auto'", 2, "move it to the top"},
		{"\n[widgets.files]\ncommand = ['x']", 2, `unknown key "widgets": the keys here are allow, checkpoints,`},
		{"\npermission = 'read-only'", 2, "use ask, auto, no-shell or readonly"},
		{"deny = [\n  'shell:rm',\n  'rm',\n]", 3, `rule "rm" has no known kind`},
		{"[harness.a]\nwritable = ['.state']", 2, "not an absolute path"},
		{"safe_commands = ['ls; pwd']", 1, "one simple command"},
		{"allow = 'edit'", 1, "allow: found text: write a list"},
		{"allow = [\n'edit',\n3]", 3, `found a number: write text in "quotes"`},
		{"harness = 'claude'", 1, "write a table"},
		{"\n[[harness]]\ndriver = 'acp'", 2, "found a list: write a table"},
		{"[harness]\ndriver = 'acp'", 2, "write a table"},
		{"[harness.a]\ncommand = 'agent --acp'", 2, "write a list"},
		{"[harness.a]\ncommand = []", 2, "no program"},
		{"[harness.a.env]\nA = 'a'\nB = true", 3, `harness.a.env.B: found true or false: write text in "quotes"`},
		{"[harness.a.env]\n'A=B' = 'a'", 2, "not the name of a variable"},
		{"[harness.a]\nendpoint = { api_key_env = 'K' }", 2, "no url"},
		{"[harness.a.endpoint]\nurl = 'localhost:8080'", 2, "write it like http://"},
		{"[harness.a.endpoint]\nurl = 'http://me:sk-secret@a'", 2, "api_key_env"},
		{"[harness.a.endpoint]\nurl = 'http://a'\napi_key_env = 'sk-secret'", 3, "not its value"},
		{"[limits]\nidle = 5", 2, `found a number: write text in "quotes"`},
		{"[limits]\nidle = '5'", 2, `write it like "90s"`},
		{"[limits]\nidle = '-1s'", 2, "above zero"},
		{"\npermission = ask", 2, "not valid TOML"},
		{"\npermission =\u00a0'ask'", 2, "U+00A0"},
		{"permission = “ask”", 1, "straight quotes"},
		{"deny = [\n", 1, "not valid TOML"},
		{"deny = []\ndeny = []", 2, "already defined"},
		{"\ndefault_harness = 'caf\xe9'", 2, "UTF-8"},
		{strings.Repeat("#\n", 1<<19) + "\n", 0, "over the limit of 1 MiB"},
	} {
		_, err := load(t, c.text)
		got, ok := errors.AsType[*Error](err)
		if !ok {
			t.Errorf("%.60q: error = %v, want an *Error", c.text, err)
			continue
		}
		place := got.Path
		if c.line > 0 {
			place = fmt.Sprintf("%s:%d: ", got.Path, c.line)
		}
		if text := err.Error(); !strings.HasPrefix(text, place) || !strings.Contains(text, c.want) || strings.Contains(text, "sk-secret") {
			t.Errorf("%.60q: error = %q, want line %d, %q and no secret", c.text, err, c.line, c.want)
		}
	}
}

func TestErrorfFindsTheNearestLine(t *testing.T) {
	f, err := load(t, sample)
	if err != nil {
		t.Fatal(err)
	}
	for key, place := range map[string]string{"default_harness": ":1", "harness.local.driver": ":13", "harness.mine.model": ":7", "absent": ""} {
		if got, want := f.Errorf(strings.Split(key, "."), "no %s", "good").Error(), f.Path+place+": no good"; got != want {
			t.Errorf("Errorf(%s) = %q, want %q", key, got, want)
		}
	}
}

func TestBaseURL(t *testing.T) {
	for text, want := range map[string]string{
		"http://a:1": "http://a:1", "HTTP://a/": "http://a", "https://a/api/v1/": "https://a/api", "http://v1": "http://v1",
		"http://[::1]:1/v1beta": "http://[::1]:1/v1beta", "a": "", "ftp://a": "", "http://": "", "http://a?key=k": "",
	} {
		if got, err := BaseURL(text); got != want || (err != nil) != (want == "") {
			t.Errorf("BaseURL(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, path) }
	home := "HOME=" + top
	for _, c := range []struct {
		goos, home string
		env        []string
		want       Dirs
	}{
		{"linux", at("a"), []string{"REINS_HOME=" + at("b")}, Dirs{at("a"), at("a")}},
		{"linux", "", []string{home, "REINS_HOME=x", "REINS_HOME=" + at("b")}, Dirs{at("b"), at("b")}},
		{"linux", "", []string{home, "REINS_HOME=", "XDG_DATA_HOME=relative"}, Dirs{at(".config/reins"), at(".local/share/reins")}},
		{"linux", "", []string{"XDG_CONFIG_HOME=" + at("c"), "XDG_DATA_HOME=" + at("d")}, Dirs{at("c/reins"), at("d/reins")}},
		{"darwin", "", []string{home}, Dirs{at("Library/Application Support/reins"), at("Library/Application Support/reins")}},
		{"windows", "", []string{"AppData=" + at("c"), "LOCALAPPDATA=" + at("d")}, Dirs{at("c/reins"), at("d/reins")}},
		{"linux", "", nil, Dirs{}},
	} {
		if got, err := locate(c.goos, c.home, c.env); got != c.want || (err != nil) != (c.want == Dirs{}) {
			t.Errorf("locate(%s, %q, %q) = %v, %v; want %v", c.goos, c.home, c.env, got, err, c.want)
		}
	}
}

func BenchmarkLoadMissing(b *testing.B) {
	dir := b.TempDir()
	for b.Loop() {
		if _, err := Load(dir); err != nil {
			b.Fatal(err)
		}
	}
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile("../../docs/config.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(manual), "```toml")
	example, _, _ = strings.Cut(example, "```")
	if f, err := load(t, example); err != nil || len(f.Harness) != 2 {
		t.Errorf("Load() = %+v, %v; want two harnesses", f, err)
	}
}
