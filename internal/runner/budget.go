package runner

import (
	"fmt"
	"strconv"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A limit bounds one measure of what a run uses.
type limit struct {
	most float64
	// feature is what a harness needs for the limit to be kept.
	feature    driver.Feature
	noun, flag string
	measure    func(event.Usage) float64
	word       func(float64) string
}

func (j *Job) budget() (limits []limit) {
	o := &j.order
	if o.MaxCost > 0 {
		limits = append(limits, limit{o.MaxCost, driver.Cost, "cost", "--max-cost", costOf, dollars})
	}
	if o.MaxTokens > 0 {
		limits = append(limits, limit{float64(o.MaxTokens), driver.Usage, "tokens", "--max-tokens", tokensOf, tokens})
	}
	return limits
}

func costOf(u event.Usage) float64 {
	if u.CostUSD == nil {
		return 0
	}
	return *u.CostUSD
}

func tokensOf(u event.Usage) float64 { return float64(u.Tokens()) }
func tokens(n float64) string        { return fmt.Sprintf("%.0f tokens", n) }

// dollars keeps the fractions of a cent where they matter.
func dollars(usd float64) string {
	cents := fmt.Sprintf("%.2f", usd)
	if rounded, _ := strconv.ParseFloat(cents, 64); usd >= 1 || rounded == usd {
		return "$" + cents
	}
	return fmt.Sprintf("$%.4g", usd)
}

// admitBudget refuses a harness that is known not to report what a limit counts.
func (j *Job) admitBudget() error {
	for _, l := range j.budget() {
		claim := j.harness.About.Claims[l.feature]
		if claim.Reach == "" && claim.Limit != "" && !j.order.BestEffort {
			return &driver.Error{
				Code: event.CodeUnsupported,
				Err:  fmt.Errorf("cannot keep a limit of %s: %s", l.word(l.most), claim.Limit),
				Fix:  fmt.Sprintf("Leave out %s, choose another harness, or pass --best-effort to run anyway.", l.flag),
			}
		}
	}
	return nil
}

// reached returns a limit that the run has reached, and how much it has used.
func (j *Job) reached() (_ limit, used float64, ok bool) {
	for _, l := range j.budget() {
		if used := l.measure(j.out.Usage()); used >= l.most {
			return l, used, true
		}
	}
	return limit{}, 0, false
}

// keepBudget ends the run if it has reached a limit, with its subagents. It is
// called at each sign that the work goes on, so a last answer is not cut off.
func (j *Job) keepBudget() (stopped bool) {
	l, used, ok := j.reached()
	if ok {
		j.interrupt(&driver.Error{
			Code: event.CodeOverBudget,
			Err:  fmt.Errorf("was stopped at %s, because the run's limit is %s", l.word(used), l.word(l.most)),
			Fix:  fmt.Sprintf("Send another prompt to carry on, with a higher %s if it needs more.", l.flag),
		})
	}
	return ok
}

// noteOvershoot tells of a limit that a completed run has reached.
func (j *Job) noteOvershoot() {
	if l, used, ok := j.reached(); ok {
		j.notice("budget", "The last answer took the run to %s. Its limit was %s.", l.word(used), l.word(l.most))
	}
}
