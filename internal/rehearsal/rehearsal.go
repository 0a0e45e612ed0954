// Package rehearsal keeps flows on the scripted model apart from those on real ones.
package rehearsal

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
)

// Starter returns a [flow.Options.By] that also tells whether the model is scripted.
func Starter(who string, scripted bool) string {
	if scripted {
		return who + flow.ScriptedMark
	}
	return who
}

// Is reports whether the flow was started on the scripted model. To resume
// it on a real one would spend the user's account on a trial.
func Is(s flow.Summary) bool { return strings.HasSuffix(s.By, flow.ScriptedMark) }

// Harnesses returns those that f names, itself or through its experts and teams.
func Harnesses(ctx context.Context, rt *reins.Runtime, dir string, f *spec.Flow) ([]string, error) {
	set, err := backstage.HandsOf(rt).Experts(ctx, dir)
	var names []string
	for _, step := range f.All() {
		names = append(names, flow.Cast{Experts: set.Experts, Teams: set.Teams}.Harnesses("", step.Expert, step.Team)...)
		names = append(names, step.Harness)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), err
}
