package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reins/reins/event"
)

// A treeBuilder lays the steps that a history knows over its graph.
type treeBuilder struct {
	*history
	// defined are by the step that holds them, and repeats by the path of their step.
	defined map[string][]event.StepDefinition
	repeats map[string][]*Step
	// requests and used are by path.
	requests map[string]string
	used     map[string]event.Usage
	rows     []Step
}

func (h *history) tree() []Step {
	b := treeBuilder{
		history: h, defined: map[string][]event.StepDefinition{}, repeats: map[string][]*Step{},
		requests: map[string]string{}, used: map[string]event.Usage{},
	}
	for _, d := range h.graph {
		holder := strings.TrimSuffix(strings.TrimSuffix(d.Step, d.ID), "/")
		b.defined[holder] = append(b.defined[holder], d)
	}
	for _, s := range h.steps {
		if s.Label != "" {
			b.repeats[s.Parent] = append(b.repeats[s.Parent], s)
		}
	}
	for id, path := range h.asking {
		b.requests[path] = min(id, cmp.Or(b.requests[path], id))
	}
	for _, turn := range h.turns {
		b.used[turn.path] = b.used[turn.path].Add(turn.usage)
	}
	for _, d := range b.defined[""] {
		b.add(d, d.ID, Step{Depth: -1})
	}
	return b.rows
}

// add appends a step and all that it holds, and returns it.
func (b *treeBuilder) add(d event.StepDefinition, path string, parent Step) Step {
	s := Step{Status: Pending}
	if known := b.steps[path]; known != nil {
		s = *known
	} else if parent.Status == Skipped || parent.Status == Completed {
		s.Status = Skipped
	}
	d.Harness = cmp.Or(s.Harness, d.Harness)
	s.StepDefinition, s.Path, s.Parent, s.Depth = d, path, parent.Path, parent.Depth+1
	s.Request, s.Usage = b.requests[path], b.used[path]
	row := len(b.rows)
	b.rows = append(b.rows, s)

	waiting := s.Request != ""
	hold := func(d event.StepDefinition, path string) {
		inner := b.add(d, path, s)
		s.Usage, waiting = s.Usage.Add(inner.Usage), waiting || inner.Status == Waiting
	}
	repeats := b.repeats[path]
	slices.SortFunc(repeats, func(a, b *Step) int { // they differ only in a number
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	})
	d.Needs, d.Repeats = nil, ""
	for _, r := range repeats {
		hold(d, r.Path)
	}
	if len(repeats) == 0 {
		for _, inner := range b.defined[d.Step] {
			hold(inner, join(path, inner.ID))
		}
	}
	if waiting && s.Status == Running {
		s.Status = Waiting
	}
	b.rows[row] = s
	return s
}
