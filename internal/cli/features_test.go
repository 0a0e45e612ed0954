//go:build unix

package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/probe"
)

func TestFeaturesRestOnEvidence(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	u.configure(fmt.Sprintf(`harness.claude.command = [%q]`, u.script(`echo "9.9.9 (Claude Code)"`)))
	holds(t, u.do("features", "claude"), "executed, shipped", "and you have 9.9.9", "OS backstop for readonly: ")
	holds(t, u.do("features", "nanoclaw"), "it is not on the hub")
	holds(t, u.do("features"), "claude: The shipped evidence is of version")
	equal(t, u.entry("claude", driver.MCP).Status, driver.Supported)
	for _, e := range get[[]probe.Survey](u, "features", "load")[0].Features {
		if e.Status == driver.Supported || e.Reach != "" && !strings.HasPrefix(e.Reason, "evidence pending") {
			t.Errorf("with no evidence, %s is %+v", e.Feature, e.Answer)
		}
	}
	holds(t, u.do("features", "load"), "native    evidence pending\n")

	file := u.WriteFile(filepath.Join(u.ReinsHome, "evidence", "claude.json"), `{"format": 1, "findi`)
	c := u.reins("features", "claude").exits(0, file, "damaged", "probe again")
	holds(t, c.stdout.String(), "executed, shipped")
	u.reins("features", "claud").exits(exitUsage, `did you mean "claude"`)
}

func TestMatrixFitsATerminal(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	u.configure(`harness.eleven-long = { driver = "codex" }`)
	surveys := get[[]probe.Survey](u, "features")
	var shown strings.Builder
	screen := console.Device{Writer: &shown, Terminal: true, Width: 80}
	a := &app{Console: console.New(screen, screen, true)}
	a.showMatrix(surveys)
	for line := range strings.Lines(shown.String()) {
		if console.Width(strings.TrimSuffix(line, "\n")) > 80 {
			t.Errorf("too wide: %s", line)
		}
	}
	for _, s := range surveys {
		holds(t, shown.String(), "\n"+s.Harness+" ")
	}
}

func TestAbsentHarnessesShareALine(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	u.configure(`harness.gone = { driver = "acp", command = ["gone"] }`)
	table, rest, _ := strings.Cut(u.do("harnesses"), "Not installed.")
	holds(t, table, "load", "gone")
	for _, d := range harness.All() {
		if about := d.Describe(); len(about.Command) > 0 || about.Service && !about.Remote {
			holds(t, rest, about.Name)
			if about.Package.Name == "" {
				holds(t, u.do("harnesses", about.Name), about.Install)
				u.reins("install", "codex", about.Name).exits(exitUsage, about.Install)
			}
		}
	}
	u.reins("install").exits(exitUsage, "NAME is claude, codex")
}
