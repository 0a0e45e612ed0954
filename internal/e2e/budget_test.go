//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestABudgetStopsALoopInMidTurn(t *testing.T) {
	const request = reinstest.InputTokens + reinstest.CacheReadTokens + reinstest.OutputTokens
	t.Parallel()
	for _, d := range builtIn() {
		about := d.Describe()
		if !slices.Contains([]string{"claude", "codex", "pi"}, about.Name) {
			continue
		}
		t.Run(about.Name, func(t *testing.T) {
			testbed.Real(t, d)
			t.Parallel()
			r := rig.Open(t, testbed.New(t), reins.Options{Drivers: harness.All()})
			s := r.Begin(reins.Settings{Harness: about.Name, Permission: reins.Auto})
			first := r.Ask(s, "say hi").Usage
			budgets := []reins.Settings{{MaxTokens: 2.5 * request}}
			if about.Claims[driver.Cost].Reach != "" && first.CostUSD != nil {
				budgets = append(budgets, reins.Settings{MaxCost: 2.5 * *first.CostUSD})
			}
			total := first.Tokens()
			for _, budget := range budgets {
				// The turn never ends by itself.
				r.Model.Reset()
				for n := range 3 {
					r.Model.Script(reinstest.Run(fmt.Sprint("echo ", n)))
				}
				r.Model.Script(reinstest.Hang())
				o := r.Do(s, reins.Prompt{Text: "loop", Settings: budget})
				if total += o.Usage.Tokens(); o.Code() != event.CodeOverBudget || o.Usage.Tokens() != 3*request || o.Notices("budget") != "" {
					t.Fatalf("got %v at %d tokens, want a stop at the third request:\n%s", o.Err, o.Usage.Tokens(), o)
				}
			}
			r.Model.Reset()
			last := r.Do(s, reins.Prompt{Text: "say again", Settings: reins.Settings{MaxTokens: 1}})
			if total += last.Usage.Tokens(); last.Err != nil || last.Notices("budget") == "" {
				t.Errorf("want a last answer past the limit to complete, with a notice:\n%s", last)
			}
			report, err := r.Usage(r.Ctx, reins.UsageQuery{})
			if want := int64(2+3*len(budgets)) * request; err != nil || report.Total.Tokens() != want || total != want {
				t.Errorf("the ledger has %d tokens (%v) and the runs %d, want %d", report.Total.Tokens(), err, total, want)
			}
		})
	}
}
