// Package rehearsal keeps flows on the scripted model apart from those on real ones.
package rehearsal

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/flow/spec"
)

const scriptedMark = " on the scripted model"

// Starter returns a [flow.Options.By] that also tells whether the model is scripted.
func Starter(who string, scripted bool) string {
	if scripted {
		return who + scriptedMark
	}
	return who
}

// Is reports whether the flow was started on the scripted model. To resume
// it on a real one would spend the user's account on a trial.
func Is(s flow.Summary) bool { return strings.HasSuffix(s.By, scriptedMark) }

// Harnesses returns those that f names, itself or through its experts and teams.
func Harnesses(ctx context.Context, rt *reins.Runtime, dir string, f *spec.Flow) ([]string, error) {
	experts, teams, _, err := rt.Experts(ctx, dir)
	var names []string
	seen := map[string]bool{}
	var reach func(expert, team string)
	reach = func(expert, team string) {
		for _, x := range experts {
			if strings.EqualFold(x.Name, expert) {
				names = append(names, x.Harness)
			}
		}
		for _, t := range teams {
			if strings.EqualFold(t.Name, team) && !seen[t.Name] {
				seen[t.Name] = true
				reach(t.Lead, "")
				for _, m := range t.Members {
					reach(m.Expert, m.Team)
				}
			}
		}
	}
	for _, step := range f.All() {
		names = append(names, step.Harness)
		reach(step.Expert, step.Team)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" }), err
}
