package cli

import (
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

func TestInitPassesOverAHarnessThatHasNoLogin(t *testing.T) {
	first, second := pickPair([]reins.HarnessStatus{
		{Name: "free", Driver: "free", Status: driver.Status{State: driver.Ready, Anonymous: true}},
		{Name: "absent", Driver: "absent", Status: driver.Status{State: driver.NotInstalled}},
		{Name: "paid", Driver: "paid", Status: driver.Status{State: driver.Ready}},
	}, "")
	if first.Name != "paid" || second.Name != "absent" {
		t.Errorf("got %s and %s, want paid and absent", first.Name, second.Name)
	}
}
