package cli

import (
	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

// failoverFlags adds the flags that say who carries a run on when its harness cannot.
func (a *app) failoverFlags(cmd *cobra.Command, s *reins.Settings) {
	flags := cmd.Flags()
	flags.StringSliceVar(&s.Fallback, "fallback", nil, "the `harnesses` that carry on after a rate limit, in order")
	flags.BoolVar(&s.WaitForReset, "wait-for-reset", false, "with no harness left, wait for the first to cool down")
	completeFlag(cmd, "fallback", a.completeHarnesses)
}
