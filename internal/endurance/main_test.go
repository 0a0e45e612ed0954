//go:build linux

package endurance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// patience is generous: it is there to name what hangs.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	serveGauged()
	testbed.Main(m)
}

// setting returns the value of REINS_TEST_name, or else the usual one.
func setting[T any](t *testing.T, name string, usual T, parse func(string) (T, error)) T {
	t.Helper()
	text := os.Getenv("REINS_TEST_" + name)
	if text == "" {
		return usual
	}
	value, err := parse(text)
	if err != nil {
		t.Fatalf("REINS_TEST_%s: %v", name, err)
	}
	return value
}

// configure makes loadagent, with those flags, the harnesses "load" and "other".
func configure(t *testing.T, bed *testbed.Bed, more string, flags ...string) {
	command := strings.Join(append(testbed.Loadagent(t), flags...), "', '")
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), fmt.Sprintf(`default_harness = 'load'
harness.load = { driver = 'acp', command = ['%s', '-mcp'] }
harness.other = { driver = 'acp', command = ['%[1]s', '-mcp'] }
%s
`, command, more))
}

// delegation is the prompt on which loadagent gives a subagent that one.
func delegation(prompt string) string {
	return fmt.Sprintf(`call tool_call {"tool": "agent_start", "args": {"prompt": %q}}`, prompt)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
