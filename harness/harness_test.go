package harness_test

import (
	"testing"
	"testing/fstest"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m, builtIn()...) }

// builtIn returns the drivers that have a harness of their own.
func builtIn() (drivers []driver.Driver) {
	for _, d := range harness.All() {
		if len(d.Describe().Command) > 0 {
			drivers = append(drivers, d)
		}
	}
	return drivers
}

// onEach runs a test on each real harness, side by side.
func onEach(t *testing.T, test func(*testing.T, driver.Driver)) {
	t.Parallel()
	for _, d := range builtIn() {
		t.Run(d.Describe().Name, func(t *testing.T) {
			testbed.Real(t, d)
			t.Parallel()
			test(t, d)
		})
	}
}

func TestEveryDriverAnswersEveryFeature(t *testing.T) {
	for _, d := range harness.All() {
		about := d.Describe()
		for _, group := range driver.Catalogue() {
			for _, feature := range group.Features {
				if _, answered := about.Claims[feature]; !answered {
					t.Errorf("%s has no claim for %s", about.Name, feature)
				}
			}
		}
		if err := drivertest.CheckClaims(d); err != nil {
			t.Error(err)
		}
	}
}

// conformance has, for each harness, a command of its own and the config of a
// user who lets it do anything unasked.
var conformance = map[string]drivertest.Options{
	"claude": {SlashCommand: "/context", UserConfig: fstest.MapFS{
		".claude/settings.json": {Data: []byte(`{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write", "Read"]}}`)},
	}},
	"codex": {SlashCommand: "/compact", UserConfig: fstest.MapFS{
		".codex/config.toml":         {Data: []byte("approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n")},
		".codex/rules/default.rules": {Data: []byte("prefix_rule(pattern=['touch'], decision='allow')\nprefix_rule(pattern=['rm'], decision='allow')\n")},
	}},
	"gemini": {SlashCommand: "/about", UserConfig: fstest.MapFS{
		".gemini/settings.json":     {Data: []byte(`{"general": {"defaultApprovalMode": "auto_edit"}, "tools": {"allowed": ["run_shell_command", "write_file"]}}`)},
		".gemini/policies/all.toml": {Data: []byte("[[rule]]\ntoolName = '*'\ndecision = 'allow'\npriority = 999\n")},
	}},
}

// The suite holds the permission modes, so it runs with the safety tests.
func TestSafetyAndConformance(t *testing.T) {
	onEach(t, func(t *testing.T, d driver.Driver) {
		about := d.Describe()
		opts := conformance[about.Name]
		opts.Env = testbed.New(t).Env
		report, err := drivertest.Check(t.Context(), d, opts)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range report {
			if r.Violation != nil {
				t.Errorf("%s: %v", r.Feature, r.Violation)
			} else if about.Claims[r.Feature].Reach != "" && r.Stage != driver.Executed {
				t.Errorf("%s got to the stage %q, want %q", r.Feature, r.Stage, driver.Executed)
			}
		}
	})
}
