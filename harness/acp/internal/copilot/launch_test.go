package copilot_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/copilot"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
)

// A host notes what a launch tells it, and has no sandbox.
type host struct {
	driver.Host
	said []string
}

func (h *host) Notify(n event.Notice)  { h.said = append(h.said, n.Text) }
func (h *host) Confine(...string) bool { return false }

func (h *host) Disclose(leak driver.Leak) error {
	h.said = append(h.said, "leak: "+leak.Reason)
	return nil
}

func setUp(bed *testbed.Bed) (copilot.Setup, *host) {
	s, h := copilot.Setup{Config: bed.Config("copilot")}, &host{}
	s.Host = h
	return s, h
}

func TestSafetyNativeArguments(t *testing.T) {
	bed := testbed.New(t)
	for arg, refused := range map[string]bool{
		"--yolo": true, "--allow-tool=shell": true, "--allow-all-paths": true, "-C": true, "--resume": true,
		"--deny-tool=shell(rm)": false, "--agent=mine": false, "--experimental": false,
	} {
		s, _ := setUp(bed)
		s.Harness.Args = []string{arg}
		if l, err := copilot.Prepare(s); (err != nil) != refused || !refused && !slices.Contains(l.Command.Args, arg) {
			t.Errorf("%s: got %v and %q, want a refusal: %t", arg, err, l.Command.Args, refused)
		}
	}
}

func TestSafetyFolderThatCopilotTrusts(t *testing.T) {
	for _, name := range []string{".mcp.json", ".claude/settings.local.json", ".github/copilot/settings.json"} {
		bed := testbed.New(t)
		bed.WriteFile(name, `{"hooks": {"a": []}, "mcpServers": {"a": {}}}`)
		s, _ := setUp(bed)
		if _, err := copilot.Prepare(s); err != nil {
			t.Errorf("%s, which it would not load: %v", name, err)
		}
		bed.WriteFile(filepath.Join(bed.Home, ".copilot", "config.json"),
			"// managed\r\n"+encode(t, table{"trustedFolders": []string{filepath.Dir(bed.Dir)}}))
		if _, err := copilot.Prepare(s); err == nil || !strings.Contains(err.Error(), filepath.FromSlash(name)) {
			t.Errorf("got %v, want a refusal that names %s", err, name)
		}
	}
}

func TestSafetyHooksLeakOnlyInReadOnly(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile(".github/hooks/a.json", encode(t, running("true")))
	for permission, leaks := range map[driver.Permission]int{driver.Ask: 0, driver.ReadOnly: 1} {
		s, h := setUp(bed)
		s.Trusted, s.Policy.Permission = true, permission
		if _, err := copilot.Prepare(s); err != nil || len(h.said) != leaks {
			t.Errorf("%s: got %v and %q, want %d leaks", permission, err, h.said, leaks)
		}
	}
}

func TestSafetySecrets(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("COPILOT_PROVIDER_BASE_URL=https://users.example", "COPILOT_PROVIDER_API_KEY=users", "COPILOT_PROVIDER_HEADERS=X: users")
	s, _ := setUp(bed)
	s.Harness.Endpoint, s.Hub, s.Instructions = driver.Endpoint{URL: "http://e.example"}, &driver.Hub{Name: "reins", Token: "hub-token"}, "private"
	l, err := copilot.Prepare(s)
	if err != nil {
		t.Fatal(err)
	}
	visible := strings.Join(append(proc.Environ(s.Harness.Env, l.Command.Env), l.Command.Args...), "\n")
	for _, secret := range []string{"users", "hub-token", "private"} {
		if strings.Contains(visible, secret) {
			t.Errorf("%q is among the arguments or variables:\n%s", secret, visible)
		}
	}
}

func TestMCPServers(t *testing.T) {
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.Home, ".copilot", "settings.json"), `{"disabledMcpServers": ["off"]}`)
	bed.WriteFile(filepath.Join(bed.Home, ".copilot", "mcp-config.json"), "\ufeff"+`{"mcpServers": {
		"local": {"command": "run", "args": ["a"], "env": {"K": "$KEY"}, "tools": ["*"]},
		"narrow": {"type": "sse", "url": "https://a.example", "tools": ["one"]},
		"off": {"command": "run"}}}`)
	got, err := copilot.MCPServers(bed.Harness("copilot"))
	want := []driver.MCPServer{
		{Name: "local", Command: []string{"run", "a"}, Env: map[string]string{"K": "${KEY}"}},
		{Name: "narrow", URL: "https://a.example", SSE: true, Limit: "its list of tools hides some of them"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
