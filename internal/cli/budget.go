package cli

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
)

// budgetFlags adds the flags that limit what a run may use.
func budgetFlags(cmd *cobra.Command, s *reins.Settings) {
	flags := cmd.Flags()
	flags.Var((*dollarLimit)(&s.MaxCost), "max-cost", "stop a run, with its subagents, at this many US `dollars`")
	flags.Var((*tokenLimit)(&s.MaxTokens), "max-tokens", "stop a run, with its subagents, at this `number` of tokens, such as 500k")
}

// A dollarLimit is a flag that takes an amount of money. It refuses zero, which
// reads as "spend nothing" and would mean "no limit".
type dollarLimit float64

func (*dollarLimit) Type() string     { return "dollars" }
func (d *dollarLimit) String() string { return strconv.FormatFloat(float64(*d), 'f', -1, 64) }

func (d *dollarLimit) Set(text string) error {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(strings.TrimSpace(text), "$"), 64)
	if err != nil || math.IsNaN(usd) || math.IsInf(usd, 0) || usd <= 0 {
		return errors.New("use an amount of US dollars above zero, such as 5 or 0.25")
	}
	*d = dollarLimit(usd)
	return nil
}

// A tokenLimit is a flag that takes a count, as reports of usage write one.
type tokenLimit int64

func (*tokenLimit) Type() string     { return "number" }
func (t *tokenLimit) String() string { return strconv.FormatInt(int64(*t), 10) }

func (t *tokenLimit) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if grouped, _ := regexp.MatchString(`^\d{1,3}(,\d{3})+$`, text); grouped {
		text = strings.ReplaceAll(text, ",", "")
	}
	n, err := strconv.ParseFloat(strings.NewReplacer("k", "e3", "m", "e6").Replace(text), 64)
	if err != nil || n < 1 || n >= math.MaxInt64 || n != math.Trunc(n) {
		return errors.New("use a whole number of tokens above zero, such as 200000, 500k or 1.5M")
	}
	*t = tokenLimit(n)
	return nil
}
