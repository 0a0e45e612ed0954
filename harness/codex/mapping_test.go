package codex

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func TestLevers(t *testing.T) {
	const full, tty = ":danger-full-access", "features.unified_exec_tty"
	for _, tt := range []struct {
		permission driver.Permission
		denied     []event.Kind
		profile    string
		off        []string
	}{
		{driver.Ask, nil, full, []string{tty}},
		{driver.Ask, []event.Kind{event.Fetch}, full, []string{tty, "web_search"}},
		{driver.Auto, nil, full, nil},
		{driver.Auto, []event.Kind{event.Shell}, full, []string{tty}},
		{driver.Auto, []event.Kind{event.Edit}, full, []string{tty}},
		{driver.NoShell, nil, full, []string{"features.shell_tool", tty}},
		{driver.ReadOnly, nil, readOnlyProfile, nil},
		{driver.ReadOnly, []event.Kind{event.Read}, readOnlyProfile, []string{tty}},
	} {
		l := leversFor(driver.Policy{Permission: tt.permission, Denied: tt.denied}, "/data")
		var off []string
		for key, value := range l.config {
			if value == false || value == "disabled" {
				off = append(off, key)
			}
		}
		slices.Sort(off)
		if l.turn.Permissions != tt.profile || l.opening.Permissions == full || !slices.Equal(off, tt.off) {
			t.Errorf("%s denying %v: levers = %+v, want %s with %v off", tt.permission, tt.denied, l, tt.profile, tt.off)
		}
	}
}

func TestNativeSettingsCannotWeakenTheGate(t *testing.T) {
	for args, want := range map[string]bool{
		"-c model=o3 --enable memories --strict-config": true,
		"-c hooks.Stop=[] -c features.apps=false":       true,
		"-c approval_policy=never":                      false,
		"-cfeatures.hooks=false":                        false,
		"-c=hooks={}":                                   false,
		"--config=features={hooks=false}":               false,
		"--config mcp_servers.reins_gate.url=x":         false,
		"--disable hooks":                               false,
		"--enable=unified_exec_tty":                     false,
		"--listen off":                                  false,
	} {
		if _, err := command(driver.Harness{Args: strings.Fields(args)}); (err == nil) != want {
			t.Errorf("args %q: error = %v, want them taken: %v", args, err, want)
		}
	}
	for _, options := range []table{
		{"sandbox_mode": "danger-full-access"},
		{"features": table{"hooks": false}},
		{"features": table{"a.b": true, "hooks": false}},
		{"projects": table{"/w": table{"trust_level": "trusted"}}},
	} {
		if _, err := optionsOf(driver.Harness{Options: options}); err == nil {
			t.Errorf("options %v were taken", options)
		}
	}
	got, err := optionsOf(driver.Harness{Options: table{"features": table{"apps": false}, "headers": table{"a.b": "c"}}})
	if diff := cmp.Diff(table{"features.apps": false, "headers": table{"a.b": "c"}}, got); err != nil || diff != "" {
		t.Errorf("options: %v (-want +got):\n%s", err, diff)
	}
}

func TestAnyFolderNameSurvivesAsTOML(t *testing.T) {
	dir := "C:\\a \"b\".c\n\u2028\x7fé😀"
	var config struct{ Projects map[string]any }
	override := project{dirs: []string{dir}, trust: "trusted"}.overrides()[0]
	if err := toml.Unmarshal([]byte(override), &config); err != nil || config.Projects[dir] == nil {
		t.Errorf("%s decodes to %v, %v", override, config, err)
	}
}

func TestProjectIsDistrustedOnlyForExecutableConfig(t *testing.T) {
	for _, tt := range []struct{ name, content, trust string }{
		{"config.toml", "model = 'o3'\r\n\r\napproval_policy = 'never'\r\n", ""},
		{"config.toml", "\ufeffmodel = 'o3'\n", ""},
		{"config.toml", "\ufeffnotify = ['x']\n", "untrusted"},
		{"config.toml", "[mcp_servers.x]\ncommand = 'x'\n", "untrusted"},
		{"config.toml", "not toml", "untrusted"},
		{"hooks.json", "{}", "untrusted"},
		{"agents/a.toml", "", "untrusted"},
		{"rules/a.rules", "", ""},
	} {
		root := t.TempDir()
		file := filepath.Join(root, ".codex", tt.name)
		for _, dir := range []string{filepath.Dir(file), filepath.Join(root, ".git"), filepath.Join(root, "sub")} {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := os.WriteFile(file, []byte(tt.content), 0o644); err != nil {
			t.Fatal(err)
		}
		cfg := driver.Config{Dir: filepath.Join(root, "sub")}
		if got := projectOf(cfg).trust; got != tt.trust {
			t.Errorf("%s %q: trust = %q, want %q", tt.name, tt.content, got, tt.trust)
		}
		cfg.Harness.Env = []string{"CODEX_HOME=" + filepath.Join(root, ".codex")}
		if got := projectOf(cfg).trust; got != "" {
			t.Errorf("the user's own %s makes the project %s", tt.name, got)
		}
	}
}

func TestSafetyAStrayArgumentHidesNoOther(t *testing.T) {
	got := call{Name: imageTool, Input: wire.Raw(`{"command":5,"path":"../x.png"}`), Dir: "w"}.action("home")
	if diff := cmp.Diff([]string{"x.png"}, got.Paths); diff != "" {
		t.Errorf("paths (-want +got):\n%s", diff)
	}
}

func TestPatchNamesEveryFileItTouches(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("the paths are written for Unix")
	}
	input, _ := wire.Marshal(table{"command": "*** Begin Patch\r\n*** Add File: ~/a\r\n+x\n*** Delete File: /b\n" +
		"*** Update File: c\n*** Move to: ../d\n@@\n-1\n+2\n*** End of File\n  *** Delete File: e \n*** End Patch"})
	got := call{Name: patchTool, Input: input, Dir: "/w/sub"}.action("/home")
	if diff := cmp.Diff([]string{"/home/a", "/b", "/w/sub/c", "/w/d", "/w/sub/e"}, got.Paths); diff != "" {
		t.Errorf("paths (-want +got):\n%s", diff)
	}
	want := "--- /dev/null\n+++ /home/a\n+x\n--- /b\n+++ /dev/null\n--- /w/sub/c\n+++ /w/d\n@@\n-1\n+2\n--- /w/sub/e\n+++ /dev/null\n"
	if diff := cmp.Diff(want, got.Diff); diff != "" {
		t.Errorf("diff (-want +got):\n%s", diff)
	}
}

func TestStrict(t *testing.T) {
	closed := func(property string) string {
		return `{"type":"object","additionalProperties":false,"required":["a"],"properties":{"a":` + property + `}}`
	}
	for schema, want := range map[string]bool{
		closed(`{"type":["string","null"],"description":"d"}`):                              true,
		closed(`{"type":"array","items":` + closed(`{"type":"integer"}`) + `}`):             true,
		closed(`{"anyOf":[{"type":"string"},{"type":"object"}]}`):                           false,
		closed(`{"type":"string","not":{"const":"x"}}`):                                     false,
		closed(`{"type":"array"}`):                                                          false,
		closed(`true`):                                                                      false,
		`{"type":"object","required":["a"],"properties":{"a":{"type":"null"}}}`:             false,
		`{"type":"object","additionalProperties":false,"properties":{"a":{"type":"null"}}}`: false,
		`{"type":"string"}`:                                                                 false,
		`{`:                                                                                 false,
	} {
		if got := strict([]byte(schema)); got != want {
			t.Errorf("strict(%s) = %v, want %v", schema, got, want)
		}
	}
}

func TestGateAnswersOnlyItsOwnCodex(t *testing.T) {
	g := gate{"Bearer right", func(context.Context, call) driver.Verdict { return driver.Verdict{Allow: true} }}
	const check = `{"id":1,"method":"tools/call","params":{"arguments":{"name":"Bash"}}}`
	for _, tt := range []struct {
		bearer, body string
		want         int
	}{
		{"Bearer right", check, http.StatusOK},
		{"Bearer wrong", check, http.StatusForbidden},
		{"", check, http.StatusForbidden},
		{"Bearer right", `{"id":1,"method":"tools/call","params":{"arguments":[]}}`, http.StatusBadRequest},
	} {
		request, response := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(tt.body)), httptest.NewRecorder()
		request.Header.Set("Authorization", tt.bearer)
		if g.ServeHTTP(response, request); response.Code != tt.want {
			t.Errorf("%q with %s: status = %d, want %d", tt.bearer, tt.body, response.Code, tt.want)
		}
	}
}

func TestClaimsAnswerTheCatalogue(t *testing.T) {
	for _, group := range driver.Catalogue() {
		for _, feature := range group.Features {
			if c := claims()[feature]; c.Reach == "" && c.Limit == "" || c.Reach == driver.StandIn && c.Watch == "" {
				t.Errorf("%s: claim = %+v", feature, c)
			}
		}
	}
}
