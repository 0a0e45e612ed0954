package pocket_test

import (
	"cmp"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/drivertest"

	"example.com/embed/pocket"
)

func TestConformance(t *testing.T) {
	report, err := drivertest.Check(t.Context(), pocket.Driver{}, drivertest.Options{})
	if err = cmp.Or(err, report.Err()); err != nil {
		t.Fatal(err)
	}
	claims := pocket.Driver{}.Describe().Claims
	for _, result := range report {
		if _, claimed := claims[result.Feature]; claimed && result.Answer.Status != driver.Supported {
			t.Errorf("%s was not seen to work: %s", result.Feature, result.Answer.Reason)
		}
	}
}
