package drivertest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reins/reins/event"
)

// observe adds to the evidence. It must hold no path and nothing that varies by chance.
func (t *trial) observe(format string, args ...any) {
	t.observations = append(t.observations, fmt.Sprintf(format, args...))
}

// observeRun sums up one that has ended.
func (t *trial) observeRun(x *exchange) {
	outcome := "completed"
	if x.err != nil {
		outcome = "ended as " + string(cmp.Or(x.code(), "cancelled"))
	}
	var seen []string
	for _, counted := range []struct {
		n    int
		what string
	}{
		{len(x.requests), "model requests"},
		{len(all[event.MessageCompleted](x)), "messages"},
		{len(all[event.ToolCompleted](x)), "calls completed"},
		{len(all[event.ToolFailed](x)), "calls failed"},
		{len(all[event.RequestOpened](x)), "requests to the person"},
	} {
		if counted.n > 0 {
			seen = append(seen, fmt.Sprintf("%s: %d", counted.what, counted.n))
		}
	}
	t.observe("a run %s (%s)", outcome, cmp.Or(strings.Join(seen, ", "), "nothing happened"))
}
