package drivertest

import (
	"maps"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness"
)

// A flipped driver says the opposite of the truth about one feature.
type flipped struct {
	driver.Driver
	feature driver.Feature
}

func (f flipped) Describe() driver.Description {
	about := f.Driver.Describe()
	opposite := driver.Claim{Reach: driver.Native}
	if about.Claims[f.feature].Reach == driver.Native {
		opposite = driver.Claim{Limit: "it is hidden"}
	}
	about.Claims = maps.Clone(about.Claims)
	about.Claims[f.feature] = opposite
	return about
}

func TestClaimsAndInterfacesArePairedBothWays(t *testing.T) {
	for _, d := range harness.All() {
		if err := CheckClaims(d); err != nil {
			t.Error(err)
		}
		for feature, paired := range pairs {
			if err := CheckClaims(flipped{d, feature}); err == nil || !strings.Contains(err.Error(), paired.String()) {
				t.Errorf("%s with %s flipped: got %v, want an error that names %v", d.Describe().Name, feature, err, paired)
			}
		}
	}
}
