package flow

import (
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// graph lists steps and all that they hold, below the step at.
func graph(at string, steps []*spec.Step) (all []event.StepDefinition) {
	for _, s := range steps {
		d := event.StepDefinition{
			Step: join(at, s.ID), ID: s.ID, Kind: s.Kind, Description: s.Description, Needs: slices.Clone(s.Needs),
			Harness: s.Harness, Expert: s.Expert, Team: s.Team,
		}
		inner := s.Steps
		if s.Flow != nil {
			d.Flow, inner = s.Flow.Name, s.Flow.Steps
		}
		if s.Loop != nil {
			d.Repeats = event.RepeatLoop
		} else if s.ForEach != nil {
			d.Repeats = event.RepeatForEach
		}
		all = append(append(all, d), graph(d.Step, inner)...)
	}
	return all
}

func join(parent, id string) string {
	if parent == "" {
		return id
	}
	return parent + "/" + id
}

// within reports whether path is outer, or a step, round or item in it. All are in "".
func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (outer == "" || rest == "" || strings.ContainsRune("/#[", rune(rest[0])))
}
