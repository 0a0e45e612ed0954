package cli

import (
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// failoverFlags adds the flags that say who carries a run on when its harness cannot.
func (a *app) failoverFlags(cmd *cobra.Command, s *reins.Settings) {
	flags := cmd.Flags()
	// An empty value leaves a blank name. So the session keeps it, as it does not --no-fallback.
	flags.Func("fallback", "the `harnesses` that carry on after a rate limit, in order", func(names string) error {
		s.Fallback = append(s.Fallback, strings.Split(names, ",")...)
		return nil
	})
	flags.BoolFunc("no-fallback", "use no other harness in this run, whatever is configured", func(value string) error {
		off, err := strconv.ParseBool(value)
		if off {
			s.Fallback = []string{}
		}
		return err
	})
	flags.BoolVar(&s.WaitForReset, "wait-for-reset", false, "with no harness left, wait for the first to cool down")
	cmd.MarkFlagsMutuallyExclusive("fallback", "no-fallback")
	completeFlag(cmd, "fallback", a.completeHarnesses)
}

// cooling says why a harness rests, and until when.
func cooling(c reins.Cooldown) string {
	cause, until := "Rate limited", " until "
	if c.Cause == event.CodeOverloaded {
		cause = "Overloaded"
	}
	if c.Estimated {
		until = ", with no reset time given. It rests until "
	}
	return cause + until + c.Until.In(time.Local).Format("Mon 2 Jan 15:04 MST") + ". Runs that have a fallback skip it meanwhile."
}
