package drivertest

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/reins/reins/driver"
)

// pairs are the features that a harness provides through an optional interface.
var pairs = map[driver.Feature]reflect.Type{
	driver.ModelList:        reflect.TypeFor[driver.ModelLister](),
	driver.SessionList:      reflect.TypeFor[driver.SessionLister](),
	driver.HistoryRead:      reflect.TypeFor[driver.HistoryReader](),
	driver.Fork:             reflect.TypeFor[driver.Forker](),
	driver.HistoryInject:    reflect.TypeFor[driver.Injector](),
	driver.Instructions:     reflect.TypeFor[driver.Instructor](),
	driver.Steer:            reflect.TypeFor[driver.Steerer](),
	driver.StructuredOutput: reflect.TypeFor[driver.Shaper](),
	driver.Compaction:       reflect.TypeFor[driver.Compactor](),
	driver.MCP:              reflect.TypeFor[driver.HubClient](),
}

// ofTheHub are the features that Reins provides only to a harness on its hub.
var ofTheHub = []driver.Feature{
	driver.Questions, driver.Plans, driver.Skills, driver.ToolSearch, driver.Subagents, driver.BackgroundTasks, driver.Schedule,
}

// standIns are the features that the core provides for a harness that lacks them.
var standIns = []driver.Feature{
	driver.Resume, driver.Fork, driver.HistoryInject, driver.Instructions, driver.Steer,
	driver.StructuredOutput, driver.ImageInput, driver.FileInput, driver.Compaction,
}

// CheckClaims holds d's claims against its code, without running anything. A
// feature is claimed as native if and only if the Conn has its interface, one
// of the hub's needs a [driver.HubClient], an absent one has a reason, and a
// stand-in exists and says what to watch. [Check] begins with it.
func CheckClaims(d driver.Driver) error {
	about, conn := d.Describe(), d.New(driver.Config{})
	var errs []error
	report := func(f driver.Feature, format string, args ...any) {
		errs = append(errs, fmt.Errorf("%s: %s: %s", about.Name, f, fmt.Sprintf(format, args...)))
	}
	for _, f := range slices.Sorted(maps.Keys(about.Claims)) {
		if flaw := flawIn(f, about.Claims[f]); flaw != "" {
			report(f, "%s", flaw)
		}
	}
	for _, f := range slices.Sorted(maps.Keys(pairs)) {
		native, implemented := about.Claims[f].Reach == driver.Native, reflect.TypeOf(conn).Implements(pairs[f])
		if native && !implemented {
			report(f, "claimed as native, but the Conn is no %v", pairs[f])
		} else if implemented && !native {
			report(f, "the Conn is a %v, but it is not claimed as native", pairs[f])
		}
	}
	_, onHub := conn.(driver.HubClient)
	for _, f := range ofTheHub {
		if about.Claims[f].Reach == driver.Runtime && !onHub {
			report(f, "claimed as the runtime's, but the Conn is no %v", pairs[driver.MCP])
		}
	}
	return errors.Join(errs...)
}

func flawIn(f driver.Feature, c driver.Claim) string {
	standIn := c.Reach == driver.StandIn
	switch {
	case !slices.Contains(features(), f):
		return "not in the catalogue"
	case !slices.Contains([]driver.Reach{"", driver.Native, driver.Runtime, driver.StandIn}, c.Reach):
		return fmt.Sprintf("unknown Reach %q", c.Reach)
	case c.Reach == "" && c.Limit == "":
		return "absent, with no Limit to say why"
	case c.Reach != "" && c.NotApplicable:
		return "both provided and NotApplicable"
	case standIn && !slices.Contains(standIns, f):
		return "Reins has no stand-in for it"
	case standIn && c.Watch == "":
		return "a stand-in, with no Watch to say where a native one would turn up"
	case !standIn && c.Watch != "":
		return "has a Watch, but is no stand-in"
	}
	return ""
}
