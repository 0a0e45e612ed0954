package cli

import (
	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

// budgetFlags adds the flags that limit what a run may use.
func budgetFlags(cmd *cobra.Command, s *reins.Settings) {
	flags := cmd.Flags()
	flags.Float64Var(&s.MaxCost, "max-cost", 0, "stop a run, with its subagents, at this many US `dollars`")
	flags.Int64Var(&s.MaxTokens, "max-tokens", 0, "stop a run, with its subagents, at this `number` of tokens")
}
