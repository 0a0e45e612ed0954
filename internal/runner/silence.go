package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// watch ends a run whose harness has gone silent. It counts in tenths of the
// limit, and not while a person decides or a subagent works.
func (j *Job) watch(ctx context.Context) {
	const tenths, toolFactor = 10, 6
	tenth := max(j.Limits.Silence/tenths, time.Millisecond)
	ticker := time.NewTicker(tenth)
	defer ticker.Stop()
	for quiet := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if quiet++; j.stirred.Swap(false) || j.gate.waiting() || j.delegating.Load() > 0 {
			quiet = 0
		}
		factor := 1
		if j.out.Working() {
			factor = toolFactor
		}
		switch silence := time.Duration(quiet) * tenth; {
		case quiet >= tenths*factor:
			j.interrupt(&driver.Error{
				Code: event.CodeTimeout,
				Err:  fmt.Errorf("sent nothing for %v", silence),
				Fix:  "Send another prompt to carry on, or raise limits.silence in config.toml.",
			})
			return
		case quiet == factor:
			j.notice("stall", "%s has sent nothing for %v. It will be stopped at %v.", j.harness.Name, silence, silence*tenths)
		}
	}
}
