//go:build unix

package web_test

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

var harnesses = []driver.Driver{claude.New(), codex.New()}

func TestMain(m *testing.M) { testbed.Main(m, harnesses...) }

func TestApp(t *testing.T) {
	newSuite(t).node("node_modules/vitest/vitest.mjs", "run", "--dir=src")
}

func TestClient(t *testing.T) {
	s := newSuite(t)
	s.provideReins()
	s.node("--test", "client/test/*.test.ts")
}

// What follows -args goes to Playwright: go test ./web -run Browser -args chat.spec.ts -g fork
func TestBrowser(t *testing.T) {
	newSuite(t).playwright("test")
}

func BenchmarkBrowser(b *testing.B) {
	s := newSuite(b)
	file := filepath.Join(s.Home, "figures.json")
	s.Setenv("REINS_TEST_FIGURES=" + file)
	s.playwright("bench")
	var figures map[string]float64
	must(b, json.Unmarshal([]byte(s.ReadFile(file)), &figures))
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

// A suite is a set of tests in TypeScript, which finds what it needs in variables.
type suite struct {
	*testbed.Bed
	t testing.TB
}

func newSuite(t testing.TB) *suite {
	if _, err := exec.LookPath("node"); err != nil {
		testbed.Skip(t, "Node.js 24 is not on PATH")
	}
	if _, err := os.Stat("node_modules/.package-lock.json"); err != nil {
		testbed.Skip(t, "web/node_modules is missing; run npm ci in web")
	}
	return &suite{testbed.New(t), t}
}

func (s *suite) provideReins() {
	s.Setenv("REINS_TEST_BINARY="+testbed.Binary(s.t), "REINS_TEST_LOADAGENT="+testbed.Loadagent(s.t)[0])
}

// provideHarnesses lays the pinned harnesses out as reins install would.
func (s *suite) provideHarnesses() {
	root := s.Mkdir("harnesses")
	for _, d := range harnesses {
		testbed.Real(s.t, d)
		about := d.Describe()
		folder := testbed.Package(s.t, about.Package)
		for filepath.Base(folder) != "node_modules" {
			folder = filepath.Dir(folder)
		}
		must(s.t, os.Symlink(filepath.Dir(folder), filepath.Join(root, about.Name)))
	}
	s.Setenv("REINS_TEST_HARNESSES=" + root)
}

func (s *suite) playwright(project string) {
	s.provideHarnesses()
	s.Setenv("REINS_TEST_CHROMIUM=" + chromium(s.t))
	s.provideReins()
	s.Setenv("REINS_TEST_LONG_STORE=" + seedLongSession(s.t, s.Mkdir("long"), s.Dir))
	args := []string{"node_modules/@playwright/test/cli.js", "test", "--config=e2e", "--project=" + project}
	s.node(append(args, flag.Args()...)...)
}

func (s *suite) node(args ...string) {
	cmd := s.Command("node", args...)
	cmd.Dir = "" // this package's
	cmd.Stdout = s.t.Output()
	cmd.Stderr = cmd.Stdout
	must(s.t, cmd.Run())
}

func chromium(t testing.TB) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	testbed.Skip(t, "chromium is not on PATH")
	return ""
}

var must = expect.NoError
