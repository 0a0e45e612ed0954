package flow

import (
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// graph lists steps and all that they hold, below the node at.
func graph(at string, steps []*spec.Step) (nodes []event.FlowNode) {
	for _, s := range steps {
		n := event.FlowNode{
			Node: join(at, s.ID), ID: s.ID, Kind: s.Kind, Description: s.Description, Needs: slices.Clone(s.Needs),
			Harness: s.Harness, Expert: s.Expert, Team: s.Team,
		}
		inner := s.Steps
		if s.Flow != nil {
			n.Flow, inner = s.Flow.Name, s.Flow.Steps
		}
		if s.Loop != nil {
			n.Repeats = event.RepeatLoop
		} else if s.ForEach != nil {
			n.Repeats = event.RepeatForEach
		}
		nodes = append(append(nodes, n), graph(n.Node, inner)...)
	}
	return nodes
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
