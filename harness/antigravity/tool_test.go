package antigravity

import (
	"slices"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func TestSafetyAStrayArgumentHidesNoOther(t *testing.T) {
	const input = `{"AbsolutePath": "harmless", "Url": 1e999, "TargetFile": "/etc/hosts"}`
	a := describe(driver.Action{Tool: event.Tool{Name: "write_to_file", Input: []byte(input)}})
	if !slices.Contains(a.Paths, "/etc/hosts") {
		t.Errorf("the gate judges only %q", a.Paths)
	}
}
