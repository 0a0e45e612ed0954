package harness_test

import (
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m, testbed.Scriptable(harness.All())...) }

// onEach runs a test on each real harness, side by side.
func onEach(t *testing.T, test func(*testing.T, driver.Driver)) {
	onThese(t, testbed.Scriptable(harness.All()), test)
}

func onThese(t *testing.T, drivers []driver.Driver, test func(*testing.T, driver.Driver)) {
	t.Parallel()
	for _, d := range drivers {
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

// The suite holds the permission modes, so it runs with the safety tests.
func TestSafetyAndConformance(t *testing.T) {
	onEach(t, func(t *testing.T, d driver.Driver) {
		report := rig.Conform(t, d)
		holdToEvidence(t, d, report)
		if d.Describe().Name != "openclaw" {
			requireCommandList(t, report)
		}
	})
}

// requireCommandList asks more than the suite does, which lets a driver offer none.
func requireCommandList(t *testing.T, report drivertest.Report) {
	for _, r := range report {
		if r.Feature == driver.SlashCommands && r.Stage == driver.Executed && !strings.Contains(strings.Join(r.Observations, "\n"), "that it offers") {
			t.Error("it offered no slash commands")
		}
	}
}
