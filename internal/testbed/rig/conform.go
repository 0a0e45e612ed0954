package rig

import (
	"os"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"
	"github.com/reins/reins/internal/testbed"
)

// Conform runs the conformance suite on d's real harness, and requires evidence
// for each claim. [Features] narrows it.
func Conform(t *testing.T, d driver.Driver) drivertest.Report {
	t.Helper()
	testbed.Real(t, d)
	opts := drivertest.Options{Env: testbed.New(t).Env, Only: Features()}
	claims := d.Describe().Claims
	opts.Progress = func(r drivertest.Result) {
		t.Logf("%s: %s: %s", r.Feature, r.Stage, strings.Join(r.Observations, "; "))
		if r.Violation != nil {
			t.Errorf("%s: %v", r.Feature, r.Violation)
		} else if claim := claims[r.Feature]; claim.Reach != "" && claim.Limit == "" && r.Stage != driver.Executed {
			t.Errorf("%s got to the stage %q, want %q", r.Feature, r.Stage, driver.Executed)
		}
	}
	report, err := drivertest.Check(t.Context(), d, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// Features returns those in REINS_TEST_FEATURES, a list with commas.
func Features() (only []driver.Feature) {
	for name := range strings.FieldsFuncSeq(os.Getenv("REINS_TEST_FEATURES"), func(r rune) bool { return r == ',' }) {
		only = append(only, driver.Feature(name))
	}
	return only
}
