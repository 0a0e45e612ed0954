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
	// nodes are by the node that holds them, and repeats by the path of their step.
	nodes   map[string][]event.FlowNode
	repeats map[string][]*Step
	// requests and used are by path.
	requests map[string]string
	used     map[string]event.Usage
	rows     []Step
}

func (h *history) tree() []Step {
	b := treeBuilder{
		history: h, nodes: map[string][]event.FlowNode{}, repeats: map[string][]*Step{},
		requests: map[string]string{}, used: map[string]event.Usage{},
	}
	for _, n := range h.graph {
		holder := strings.TrimSuffix(strings.TrimSuffix(n.Node, n.ID), "/")
		b.nodes[holder] = append(b.nodes[holder], n)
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
	for _, n := range b.nodes[""] {
		b.add(n, n.ID, Step{Depth: -1})
	}
	return b.rows
}

// add appends a step and all that it holds, and returns it.
func (b *treeBuilder) add(n event.FlowNode, path string, parent Step) Step {
	s := Step{Status: Pending}
	if known := b.steps[path]; known != nil {
		s = *known
	} else if parent.Status == Skipped || parent.Status == Completed {
		s.Status = Skipped
	}
	n.Harness = cmp.Or(s.Harness, n.Harness)
	s.FlowNode, s.Path, s.Parent, s.Depth = n, path, parent.Path, parent.Depth+1
	s.Request, s.Usage = b.requests[path], b.used[path]
	row := len(b.rows)
	b.rows = append(b.rows, s)

	waiting := s.Request != ""
	hold := func(n event.FlowNode, path string) {
		inner := b.add(n, path, s)
		s.Usage, waiting = s.Usage.Add(inner.Usage), waiting || inner.Status == Waiting
	}
	repeats := b.repeats[path]
	slices.SortFunc(repeats, func(a, b *Step) int { // they differ only in a number
		return cmp.Or(cmp.Compare(len(a.Path), len(b.Path)), cmp.Compare(a.Path, b.Path))
	})
	n.Needs, n.Repeats = nil, ""
	for _, r := range repeats {
		hold(n, r.Path)
	}
	if len(repeats) == 0 {
		for _, inner := range b.nodes[n.Node] {
			hold(inner, join(path, inner.ID))
		}
	}
	if waiting && s.Status == Running {
		s.Status = Waiting
	}
	b.rows[row] = s
	return s
}
