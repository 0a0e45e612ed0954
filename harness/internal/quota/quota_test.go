package quota

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/event"
)

func TestOnlyNewsIsReported(t *testing.T) {
	var tracker Tracker
	for _, c := range []struct {
		told event.QuotaWindow
		want string
	}{
		{Window("a", new(0.25), 1000), "a 0.25 1000;"},
		{Window("a", new(0.25), 1002), ""},
		{Window("a", nil, 1000), ""},
		{Window("b", new(1.04), 2000), "a 0.25 1000;b 1 2000;"},
		{Window("a", new(0.5), 1000), "a 0.5 1000;b 1 2000;"},
		{Window("a", new(0.5), 9000), "a 0.5 9000;b 1 2000;"},
		{Window("a", new(0.5), 1e15), ""},
	} {
		var got strings.Builder
		tracker.Report(func(data event.Data) {
			for _, w := range data.(event.QuotaUpdated).Windows {
				fmt.Fprintf(&got, "%s %g %d;", w.Name, *w.Used, w.Resets.Unix())
			}
		}, []event.QuotaWindow{c.told})
		if got.String() != c.want {
			t.Errorf("after %+v it reported %q, want %q", c.told, &got, c.want)
		}
	}
}

func TestReopensWithTheLastWindowThatIsUsedUp(t *testing.T) {
	windows := []event.QuotaWindow{Window("a", new(1.0), 20), Window("b", new(1.0), 10), Window("c", new(0.9), 30), Window("d", nil, 40)}
	if got := Reopens(windows); got.Unix() != 20 {
		t.Errorf("it reopens at %d, want 20", got.Unix())
	}
}

func TestName(t *testing.T) {
	for minutes, want := range map[int]string{15: "15-minute", 300: "5-hour", 1440: "daily", 10080: "weekly", 43200: "30-day"} {
		if got := Name(time.Duration(minutes) * time.Minute); got != want {
			t.Errorf("%d minutes are called %q, want %q", minutes, got, want)
		}
	}
}
