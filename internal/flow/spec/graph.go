package spec

import (
	"maps"
	"slices"
	"strings"
)

// order reads the needs of steps that stand side by side, and sorts them by those.
func (r *reader) order(steps []*Step) (sorted []*Step) {
	beside := map[string]*Step{}
	for _, s := range steps {
		beside[s.ID] = s
	}
	done := map[*Step]bool{}
	var trail []string
	var visit func(*Step)
	visit = func(s *Step) {
		if done[s] {
			return
		}
		trail = append(trail, s.ID)
		for _, need := range r.needs(s) {
			switch i := slices.Index(trail, need.text); {
			case beside[need.text] == nil:
				r.strayNeed(s, need, beside)
			case i >= 0:
				r.add(need.line, "steps need each other in a cycle, %s -> %s: remove a need, or repeat steps with loop",
					strings.Join(trail[i:], " -> "), need.text)
			case !slices.Contains(s.Needs, need.text):
				visit(beside[need.text])
				s.Needs = append(s.Needs, need.text)
			}
		}
		trail, done[s], sorted = trail[:len(trail)-1], true, append(sorted, s)
	}
	for _, s := range steps {
		visit(s)
	}
	return sorted
}

// needs returns the names in a list, or the one name that stands for it.
func (r *reader) needs(s *Step) []*node {
	n := r.nodes[s].get("needs")
	if n == nil {
		return nil
	}
	names := []*node{n}
	if n.form == list {
		names = slices.Clone(n.items)
	}
	return slices.DeleteFunc(names, func(name *node) bool { return !r.expect("a need", name, scalar) })
}

func (r *reader) strayNeed(s *Step, need *node, beside map[string]*Step) {
	others := slices.DeleteFunc(sortedKeys(beside), func(id string) bool { return id == s.ID })
	switch other := r.steps[need.text]; {
	case strings.ContainsAny(need.text, ", "):
		r.add(need.line, "needs is a list: write [%s]", strings.Join(strings.Fields(strings.ReplaceAll(need.text, ",", " ")), ", "))
	case other != nil && other.parent != nil && beside[other.parent.ID] != nil:
		r.add(need.line, "step %s is inside %s: need that instead", other.ID, other.parent.ID)
	case other != nil && s.parent != nil:
		r.add(need.line, "step %s is not beside %s: move the need to its group, %s", other.ID, s.ID, s.parent.ID)
	default:
		r.add(need.line, "there is no step %.40q beside %s%s", need.text, s.ID, suggest(need.text, others))
	}
}

// bind reads the expressions of sorted steps, and returns the place where all have ended.
func (r *reader) bind(steps []*Step, start place) (end place) {
	end = start
	end.steps = maps.Clone(start.steps)
	sees := map[string]map[string]*Step{}
	for _, s := range steps {
		p := start
		p.steps = maps.Clone(start.steps)
		for _, need := range s.Needs {
			maps.Copy(p.steps, sees[need])
			p.steps[need] = end.steps[need]
		}
		r.expressions(s, p)
		sees[s.ID], end.steps[s.ID] = p.steps, s
	}
	return end
}

// earlier resolves a path such as work.implement to a step that is done once before p.
func (r *reader) earlier(key string, n *node, p place) *Step {
	var s *Step
	for i, id := range strings.Split(strings.TrimSpace(n.text), ".") {
		switch next := r.steps[id]; {
		case i == 0 && p.steps[id] == nil && next != nil && next.parent != nil && p.steps[next.parent.ID] != nil:
			r.add(n.line, "%s: step %s is inside %s: write %[3]s.%[2]s", key, id, next.parent.ID)
		case i == 0 && p.steps[id] == nil:
			r.add(n.line, "%s: %s", key, place{all: p.all}.unseen(id))
		case i > 0 && (next == nil || next.parent != s):
			r.add(n.line, "%s: step %s has no step %.40q in it", key, s.ID, id)
		case next.ForEach != nil:
			r.add(n.line, "%s: step %s is done once for each item: put both steps in a group that has the for_each", key, id)
		default:
			s = next
			continue
		}
		return nil
	}
	return s
}

func (r *reader) worktree(s *Step, p place) {
	word := r.word(r.nodes[s], "worktree")
	if word == "" {
		return
	}
	n := r.nodes[s].get("worktree")
	if own, ok := parseScalar(word, booleanType); ok {
		if s.Worktree = own == true; s.Worktree && s.Kind != Turn && s.Kind != "" {
			r.add(n.line, "only a turn or a whole flow makes a worktree: give one to a turn, and name that step here")
		}
		return
	}
	if r.steps[word] == nil && slices.Contains([]string{"yes", "no", "on", "off"}, strings.ToLower(word)) {
		r.add(n.line, "worktree must be true, false or a step's name, and is %s", clip(word))
		return
	}
	s.In = word
	if host := r.earlier("worktree", n, p); host != nil && host.Kind != Turn && host.Kind != Command && host.Kind != "" {
		r.add(n.line, "worktree: step %s works in no directory: name a turn or a command", host.ID)
	}
}

func (r *reader) continuation(s *Step, p place) {
	if s.Continue == "" {
		return
	}
	n := r.nodes[s].get("continue")
	for _, key := range []string{"expert", "team", "worktree", "fresh", "for_each"} {
		if r.nodes[s].get(key) != nil {
			r.add(n.line, "step %s goes on in the session of another, so it takes no %s: remove one of them", s.ID, key)
		}
	}
	first := r.earlier("continue", n, p)
	if first == nil || first.Kind == "" {
		return
	}
	if first.Kind != Turn {
		r.add(n.line, "continue: step %s has no session: name a step with a prompt", first.ID)
	}
	for g := s.parent; g != nil && !first.within(g); g = g.parent {
		if g.ForEach != nil {
			r.add(n.line, "continue: every item of %s would talk in the one session of %s: put what it needs in the prompt", g.ID, first.ID)
		}
	}
	s.Expert, s.Team = first.Expert, first.Team
}

func (s *Step) within(group *Step) bool {
	return s.parent != nil && (s.parent == group || s.parent.within(group))
}
