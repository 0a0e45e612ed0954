package reins

import (
	"reflect"
	"testing"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/runner"
)

func TestSafetyRulesThatTravelWithWorkOnlyNarrowExactRights(t *testing.T) {
	ctx := backstage.WithRules(t.Context(), backstage.Rules{Permission: Auto, Allow: []string{"shell"}, Deny: []string{"fetch"}, Safe: []string{"shell:ls"}})
	given := Settings{Exact: &ExactRights{}}
	order := runner.Order{Rights: given.Exact.bind(runner.Rights{Permission: Ask})}
	carryRules(ctx, &order, given)
	if want := (runner.Rights{Permission: Ask, Deny: []string{"fetch"}, Exact: true}); !reflect.DeepEqual(order.Rights, want) {
		t.Errorf("got %+v, want %+v", order.Rights, want)
	}
}

func TestSafetyAScheduleWithExactRightsDoesNotTakeConfigsPermission(t *testing.T) {
	rt := &Runtime{config: &config.File{Permission: Auto}}
	pinned, err := rt.pinSettings(t.Context(), Schedule{Settings: Settings{Harness: "a", Exact: &ExactRights{}}})
	if err != nil || pinned.Permission != Ask {
		t.Errorf("got %q and %v, want %q", pinned.Permission, err, Ask)
	}
}
