package mcpimport

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/testbed/expect"
)

type home struct {
	config.Dirs
	t    *testing.T
	path string
}

func newHome(t *testing.T, content string) home {
	dir := t.TempDir()
	h := home{config.Dirs{Config: dir, Data: t.TempDir()}, t, filepath.Join(dir, "config.toml")}
	must(t, os.WriteFile(h.path, []byte(content), 0o644))
	return h
}

func (h home) read() string {
	data, err := os.ReadFile(h.path)
	must(h.t, err)
	return string(data)
}

// take imports, and returns each outcome as "STATUS AS".
func (h home) take(sources ...Source) (told []string) {
	h.t.Helper()
	outcomes, err := Import(h.Dirs, sources, false)
	must(h.t, err)
	for _, o := range outcomes {
		if told = append(told, strings.TrimSpace(fmt.Sprint(o.Status, " ", o.As))); strings.Contains(o.Reason, "secret") {
			h.t.Errorf("a secret is in %q", o.Reason)
		}
	}
	return told
}

func from(harness string, servers ...driver.MCPServer) Source {
	return Source{Harness: harness, Servers: servers}
}

func program(name string, command ...string) driver.MCPServer {
	return driver.MCPServer{Name: name, Command: command}
}

func withToken(s driver.MCPServer, token string) driver.MCPServer {
	s.Env = map[string]string{"TOKEN": token}
	return s
}

var must = expect.NoError

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestEachServerIsImportedOnce(t *testing.T) {
	h := newHome(t, `mcp.vault = { command = ["vault"], env = { TOKEN = "${VAULT}" } }`)
	sources := []Source{
		from("a", program("files", "fs", "~/src"), withToken(program("db", "db"), "1"), withToken(program("vault", "vault"), "secret")),
		{Harness: "broken", Err: errors.New("not JSON")},
		from("b", program("fs", "fs", "~/src"), withToken(program("DB", "db"), "2"), program("db-b", "third")),
		from("c", program("self", `C:\bin\Reins.exe`, "mcp"), program("shell", "sh", "-c", "reins mcp -p auto"),
			driver.MCPServer{Name: "oauth", URL: "https://example.com", Limit: "it has a login"}, driver.MCPServer{Name: "bad", URL: "ftp://secret"}),
	}
	same(t, h.take(sources...), []string{
		"added files", "added db", "present vault", "unread", "present files", "added DB-b-2", "added db-b", "skipped", "skipped", "skipped", "skipped",
	})
	once := h.read()
	same(t, h.take(sources...)[4:7], []string{"present files", "present DB-b-2", "present db-b"})
	same(t, h.read(), once)
}

func TestValuesStayValues(t *testing.T) {
	const awkward = "a'b\"c\\d\r\n[mcp.x]\n# \x1b 日本"
	h := newHome(t, "# mine\r\n")
	name, table := `a.b "c"]`, map[string]string{"X-Y.Z": awkward}
	h.take(from("a",
		driver.MCPServer{Name: name, Command: []string{"run", awkward, ""}, Env: table, Dir: "sub"},
		driver.MCPServer{Name: "web", URL: "${BASE}/sse", Headers: table, SSE: true}))
	file, err := config.Load(h.Config)
	must(t, err)
	same(t, file.MCP, map[string]config.MCP{
		name:  {Command: []string{"run", awkward, ""}, Env: table, Dir: "sub"},
		"web": {URL: "${BASE}/sse", Headers: table, SSE: true},
	})
}

func TestTheFileKeepsItsForm(t *testing.T) {
	const mine, added = "# café\n[limits]\nidle = '1m' # short", "\n\n[mcp.new]\ncommand = ['é']\n"
	for _, charset := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, newline := range []string{"\n", "\r\n", "\r"} {
			saved := func(text string) string {
				text, err := charset.NewEncoder().String(strings.ReplaceAll(text, "\n", newline))
				must(t, err)
				return text
			}
			for _, end := range []string{"", "\n", "\n\n"} {
				h := newHome(t, saved(mine+end))
				h.take(from("a", program("new", "é")))
				same(t, h.read(), saved(mine+added))
			}
		}
	}
}

func TestTheFileIsMadePrivateAndALinkStays(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("modes and links are Unix's")
	}
	target, h := newHome(t, ""), newHome(t, "")
	must(t, os.Remove(h.path))
	must(t, os.Symlink(target.path, h.path))
	h.take(from("a", program("new", "x")))
	info, err := os.Stat(target.path)
	must(t, err)
	same(t, info.Mode(), 0o600)
	same(t, target.read(), "[mcp.new]\ncommand = ['x']\n")

	h.Config = filepath.Join(h.Config, "not", "yet")
	same(t, h.take(from("a", program("new", "x"))), []string{"added new"})
}

func TestAFileThatWouldNotLoadIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		`mcp = { old = { command = ["old"] } }`: "write that as such tables",
		"#" + strings.Repeat("x", 1<<20-2):      "is unchanged",
	} {
		h := newHome(t, content)
		if _, err := Import(h.Dirs, []Source{from("a", program("new", "x"))}, false); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		left, _ := os.ReadDir(h.Config)
		same(t, len(left), 1)
		same(t, h.read() == content, true)
	}
}
