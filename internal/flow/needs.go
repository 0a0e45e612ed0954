package flow

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
)

// ScriptedMark ends the [Options.By] of a flow that was started on the scripted model.
const ScriptedMark = " on the scripted model"

// A Cast is the experts and teams that work can be given to.
type Cast struct {
	Experts []expert.Expert
	Teams   []expert.Team
}

// Harnesses returns those that a turn reaches through its own harness, its expert
// and its team. The first is that of the turn itself, and is empty if nothing names it.
func (c Cast) Harnesses(harness, expert, team string) []string {
	var names []string
	seen := map[string]bool{}
	var reach func(expert, team string)
	reach = func(expert, team string) {
		for _, x := range c.Experts {
			if strings.EqualFold(x.Name, expert) {
				names = append(names, x.Harness)
			}
		}
		for _, t := range c.Teams {
			if strings.EqualFold(t.Name, team) && !seen[t.Name] {
				seen[t.Name] = true
				reach(t.Lead, "")
				for _, m := range t.Members {
					reach(m.Expert, m.Team)
				}
			}
		}
	}
	if reach(expert, team); len(names) == 0 {
		return []string{harness}
	}
	names[0] = cmp.Or(harness, names[0])
	return append(names[:1], slices.DeleteFunc(names[1:], func(name string) bool { return name == "" })...)
}

// needs returns what a flow asks of a node under these settings, but for the home of its worktrees.
func (p plan) needs(f *spec.Flow, dir string, s reins.Settings) place.Needs {
	n := place.Needs{Labels: slices.Concat(p.Labels, f.Labels), Dirs: append([]string{dir}, s.AddDirs...), Scripted: strings.HasSuffix(p.By, ScriptedMark)}
	for _, step := range f.All() {
		if step.Flow != nil {
			n.Labels = append(n.Labels, step.Flow.Labels...)
		}
		if step.Kind != spec.Turn || step.Continue != "" && step.Harness == "" {
			continue
		}
		for _, name := range (Cast{p.Experts, p.Teams}).Harnesses(step.Harness, step.Expert, step.Team) {
			if name = cmp.Or(name, s.Harness); name == "" {
				n.AnyHarness = true
			} else {
				n.Harnesses = append(n.Harnesses, name)
			}
		}
	}
	slices.Sort(n.Labels)
	slices.Sort(n.Harnesses)
	n.Labels, n.Harnesses = slices.Compact(n.Labels), slices.Compact(n.Harnesses)
	return n
}

// undefined returns why this runtime cannot run a harness of that name, if it cannot.
func (e *Engine) undefined(harness string) error {
	return e.rt.Check(reins.Prompt{Text: "?", Settings: reins.Settings{Harness: harness}})
}

// unknown is like undefined, but a harness that a node offers will do.
func (e *Engine) unknown(ctx context.Context, harness string) error {
	err := e.undefined(harness)
	if err == nil || e.board == nil {
		return err
	}
	survey, unread := e.board.Survey(ctx)
	if survey.Offers(harness) {
		return nil
	}
	return cmp.Or(unread, err)
}
