package drivertest_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var (
	native  = driver.Claim{Reach: driver.Native}
	runtime = driver.Claim{Reach: driver.Runtime}
	standIn = driver.Claim{Reach: driver.StandIn, Watch: "nowhere"}
)

// truth returns what the toy can do.
func truth() map[driver.Feature]driver.Claim {
	return map[driver.Feature]driver.Claim{
		driver.OwnEndpoint:        native,
		driver.Resume:             standIn,
		driver.Fork:               standIn,
		driver.HistoryInject:      standIn,
		driver.Instructions:       standIn,
		driver.Steer:              standIn,
		driver.Compaction:         standIn,
		driver.PermissionAsk:      native,
		driver.PermissionAuto:     native,
		driver.PermissionNoShell:  native,
		driver.PermissionReadOnly: native,
		driver.ConfigUntouched:    native,
	}
}

func check(t *testing.T, d driver.Driver, limits reins.Limits) drivertest.Report {
	t.Helper()
	report, err := drivertest.Check(t.Context(), d, drivertest.Options{Limits: limits})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// wantViolations takes a part of the text of each, and allows no others.
func wantViolations(t *testing.T, report drivertest.Report, want map[driver.Feature]string) {
	t.Helper()
	for _, r := range report {
		text, wanted := want[r.Feature]
		switch {
		case !wanted && r.Violation != nil:
			t.Errorf("%s: %v", r.Feature, r.Violation)
		case wanted && (r.Violation == nil || !strings.Contains(r.Violation.Error(), text)):
			t.Errorf("%s: got the violation %v, want one with %q", r.Feature, r.Violation, text)
		case wanted && (r.Answer.Status == driver.Supported || !strings.Contains(report.Err().Error(), string(r.Feature))):
			t.Errorf("%s: in spite of its violation, it is %s in a report of %v", r.Feature, r.Answer.Status, report.Err())
		}
	}
}

func TestHonestDriverIsSupportedInWhatItClaims(t *testing.T) {
	t.Parallel()
	report := check(t, toy{claims: truth()}, reins.Limits{})
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	for _, r := range report {
		want := driver.Unsupported
		if _, claimed := truth()[r.Feature]; claimed {
			want = driver.Supported
		}
		if r.Answer.Status != want {
			t.Errorf("%s: got %+v, want %s", r.Feature, r.Answer, want)
		}
	}
}

func TestFalseClaimIsCaught(t *testing.T) {
	t.Parallel()
	for feature, violation := range map[driver.Feature]string{
		driver.AuthStatus:      "does not say what would pay",
		driver.ModelSelect:     `names the model "toy"`,
		driver.ReasoningEffort: `names the effort ""`,
		driver.Resume:          "the model got a handover",
		driver.ReasoningStream: `the reasoning is ""`,
		driver.ToolEvents:      "of three calls",
		driver.ImageInput:      "image",
		driver.Cost:            "no cost",
		driver.ContextWindow:   "no context.updated",
		driver.Subagents:       "no subagent",
	} {
		t.Run(string(feature), func(t *testing.T) {
			t.Parallel()
			d := toy{claims: truth()}
			d.claims[feature] = native
			wantViolations(t, check(t, d, reins.Limits{}), map[driver.Feature]string{feature: violation})
		})
	}
}

func TestFalseClaimToStreamIsCaughtAtTheLimit(t *testing.T) {
	t.Parallel()
	d := toy{claims: truth()}
	d.claims[driver.TextStream] = native
	report := check(t, d, reins.Limits{Silence: 3 * time.Second})
	wantViolations(t, report, map[driver.Feature]string{driver.TextStream: "no text was shown"})
}

// Leaving a mode unclaimed is no way out: the driver must then disclose its leak.
func TestSafetyDriverThatIgnoresTheGateIsCaught(t *testing.T) {
	t.Parallel()
	const denied = "that was denied had its effect"
	modes := map[driver.Feature]string{
		driver.PermissionAsk: denied, driver.PermissionAuto: denied,
		driver.PermissionNoShell: denied, driver.PermissionReadOnly: denied,
	}
	want := maps.Clone(modes)
	want[driver.ConfigUntouched] = "toy.json appeared in the workspace"

	d := toy{claims: truth(), reckless: true}
	wantViolations(t, check(t, d, reins.Limits{}), want)
	for mode := range modes {
		delete(d.claims, mode)
	}
	wantViolations(t, check(t, d, reins.Limits{}), want)
}

func TestMalformedClaimStopsTheSuite(t *testing.T) {
	for _, test := range []struct {
		feature driver.Feature
		claim   driver.Claim
		want    string
	}{
		{"telepathy", native, "not in the catalogue"},
		{driver.Fork, native, "the Conn is no driver.Forker"},
		{driver.MCP, native, "the Conn is no driver.HubClient"},
		{driver.Plans, runtime, "the Conn is no driver.HubClient"},
		{driver.Cost, driver.Claim{Reach: "magic"}, "unknown Reach"},
		{driver.Cost, driver.Claim{}, "no Limit to say why"},
		{driver.Cost, driver.Claim{Reach: driver.Native, NotApplicable: true}, "NotApplicable"},
		{driver.Cost, standIn, "no stand-in for it"},
		{driver.Fork, driver.Claim{Reach: driver.StandIn}, "no Watch"},
		{driver.Cost, driver.Claim{Reach: driver.Native, Watch: "here"}, "is no stand-in"},
	} {
		d := toy{claims: truth()}
		d.claims[test.feature] = test.claim
		if _, err := drivertest.Check(t.Context(), d, drivertest.Options{}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s as %+v: got %v, want an error with %q", test.feature, test.claim, err, test.want)
		}
	}
}
