package spec

import (
	"slices"
	"strings"

	"github.com/reins/reins/internal/policy"
)

// maxSteps is how many steps one file may have.
const maxSteps = 1000

// A kindOfStep is known by its key, and takes other keys beside those of every step.
type kindOfStep struct {
	Kind
	key, title string
	takes      []string
}

var (
	kinds = []kindOfStep{
		{Turn, "prompt", "a turn", []string{
			"expert", "team", "harness", "model", "effort", "permission", "schema", "continue", "fresh", "worktree", "retries", "budget",
		}},
		{Command, "command", "a command", []string{"env", "stdin", "dir", "rerun", "schema", "worktree", "retries"}},
		{Approval, "approval", "an approval", nil},
		{Call, "flow", "a call of a flow", []string{"with", "worktree", "budget"}},
		{Group, "steps", "a group of steps", []string{"loop", "worktree", "budget"}},
	}
	commonKeys = []string{"description", "needs", "if", "for_each", "concurrency", "allow_failure", "timeout"}
	loopKeys   = []string{"until", "max"}
)

func (k kindOfStep) keys() []string { return slices.Concat([]string{k.key}, k.takes, commonKeys) }

func stepKeys() (keys []string) {
	for _, k := range kinds {
		keys = append(keys, k.keys()...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// group reads all of its steps but their expressions, which need the types of the others.
func (r *reader) group(n *node, parent *Step) (steps []*Step) {
	if n != nil && (n.form == list || n.form == mapping && n.fields == nil) {
		r.add(n.line, "steps maps each step's name to the step, with no dashes: write `NAME: {prompt: ...}`, and order them with needs")
		return nil
	}
	if !r.expect("steps", n, mapping) {
		return nil
	}
	for _, f := range n.fields {
		if len(r.nodes) == maxSteps {
			r.add(n.line, "a file has at most %d steps: use for_each, or move some to a flow of their own", maxSteps)
			break
		}
		s := &Step{ID: f.key, Line: f.line, Project: r.project, parent: parent}
		r.name("a step", f)
		if other := r.steps[s.ID]; other != nil {
			r.add(f.line, "there is a step %s on line %d already: rename one", s.ID, other.Line)
		}
		r.steps[s.ID], r.nodes[s] = s, f.value
		r.step(s, f.value)
		steps = append(steps, s)
	}
	return r.order(steps)
}

func (r *reader) step(s *Step, n *node) {
	if !r.keys("step "+s.ID, n, stepKeys()) {
		return
	}
	s.Kind = r.kind(s, n)
	s.Description = strings.TrimSpace(r.text(n, "description"))
	s.Concurrency = r.count(n, "concurrency", 1)
	s.Retries = r.count(n, "retries", 0)
	s.Timeout = r.duration(n, "timeout")
	s.Budget = r.budget(n)
	s.AllowFailure = r.flag(n, "allow_failure")
	if n.get("for_each") != nil {
		s.ForEach = &Value{}
	} else if limit := n.get("concurrency"); limit != nil {
		r.add(limit.line, "a step's concurrency limits its for_each, and %s has none: move it to the top of the file", s.ID)
	}
	if schema := n.get("schema"); schema != nil {
		s.hasOutput = true
		s.Schema, s.shape, s.output = r.schema(schema)
	}
	switch s.Kind {
	case Turn:
		r.turn(s, n)
	case Call:
		r.call(s, n)
	case Group:
		s.Steps = r.group(n.get("steps"), s)
		if n.get("loop") != nil {
			s.Loop = &Loop{}
		}
	case Command:
		s.Rerun = r.flag(n, "rerun")
	case Approval:
	}
}

func (r *reader) kind(s *Step, n *node) Kind {
	found := slices.DeleteFunc(slices.Clone(kinds), func(k kindOfStep) bool { return n.get(k.key) == nil })
	known := stepKeys()
	switch {
	case len(found) > 1:
		r.add(s.Line, "step %s has both %s and %s: make two steps of it", s.ID, found[0].key, found[1].key)
		return ""
	case len(found) == 0:
		// An unknown key has been reported, and is likely the missing one.
		if !slices.ContainsFunc(n.fields, func(f field) bool { return !slices.Contains(known, f.key) && !strings.HasPrefix(f.key, "x-") }) {
			r.add(s.Line, "step %s does nothing: give it a prompt, command, approval, flow or steps", s.ID)
		}
		return ""
	}
	for _, f := range n.fields {
		switch {
		case !slices.Contains(known, f.key) || slices.Contains(found[0].keys(), f.key):
		case f.key == "loop":
			r.add(f.line, "loop repeats a group: put the step under `steps:`, beside loop")
		default:
			r.add(f.line, "step %s is %s, which takes no %s: remove it", s.ID, found[0].title, f.key)
		}
	}
	return found[0].Kind
}

func (r *reader) turn(s *Step, n *node) {
	known := func(key string, check func(string) error) string {
		name := r.word(n, key)
		if name != "" && check != nil {
			if err := check(name); err != nil {
				r.add(n.get(key).line, "%v", err)
			}
		}
		return name
	}
	s.Expert = known("expert", r.loader.Expert)
	s.Team = known("team", r.loader.Team)
	s.Harness = known("harness", r.loader.Harness)
	known("permission", func(name string) (err error) {
		s.Permission, err = policy.ParsePermission(name)
		return err
	})
	s.Model, s.Effort = r.choice(n, "model"), r.choice(n, "effort")
	s.Continue, s.Fresh = r.word(n, "continue"), r.flag(n, "fresh")
	if s.Expert != "" && s.Team != "" {
		r.add(n.get("team").line, "step %s has both an expert and a team: keep one", s.ID)
	}
}

func (r *reader) call(s *Step, n *node) {
	s.hasOutput = true
	name := r.word(n, "flow")
	if name == "" {
		return
	}
	var err error
	if s.Flow, err = r.loader.call(name); err != nil {
		r.add(n.get("flow").line, "%v", err)
	}
	if s.Flow != nil {
		if s.hasOutput = s.Flow.Output != nil; s.hasOutput {
			s.output = s.Flow.Output.gives
		}
	}
}

// expressions reads what [reader.step] left, from the place where s starts.
func (r *reader) expressions(s *Step, p place) {
	n := r.nodes[s]
	s.If = r.formula("if", n.get("if"), p, booleanType)
	if s.ForEach != nil {
		s.ForEach = r.formula("for_each", n.get("for_each"), p, arrayOf(nil))
		p = p.with(map[string]*valueType{"item": s.ForEach.gives.item(), "index": integerType})
	}
	r.worktree(s, p)
	switch s.Kind {
	case Turn:
		s.Prompt = r.prose(n, "prompt", p)
		r.continuation(s, p)
	case Approval:
		s.Prompt = r.prose(n, "approval", p)
	case Command:
		s.command = r.command(n, p)
	case Call:
		s.with = r.arguments(s, n, p)
	case Group:
		if s.Loop != nil {
			r.loop(s, n.get("loop"), p)
		} else {
			r.bind(s.Steps, p)
		}
	}
}

func (r *reader) prose(in *node, key string, p place) *Value {
	n := in.get(key)
	if !r.expect(key, n, scalar) {
		return nil
	}
	if strings.TrimSpace(n.text) == "" {
		r.add(n.line, "%s is empty: say what is asked", key)
	}
	return r.template(n, p)
}

func (r *reader) loop(s *Step, n *node, outside place) {
	inside := outside.with(map[string]*valueType{"round": integerType})
	inside.previous = map[string]*Step{}
	for _, inner := range s.Steps {
		inside.previous[inner.ID] = inner
	}
	end := r.bind(s.Steps, inside)
	if !r.keys("loop", n, loopKeys) {
		return
	}
	if s.ForEach != nil {
		r.add(n.line, "step %s has both for_each and loop: put the loop in a group inside it", s.ID)
	}
	if n.get("until") == nil || n.get("max") == nil {
		r.add(n.line, "loop needs both until and max, as in {until: steps.test.ok, max: 3}")
	}
	s.Loop.Until = r.formula("until", n.get("until"), end, booleanType)
	if limit := n.get("max"); limit != nil && limit.text != "" && strings.Trim(limit.text, "+-.0123456789") == "" {
		s.Loop.Max = &Value{at: r.at(limit.line), source: limit.text, constant: r.count(n, "max", 1)}
	} else {
		s.Loop.Max = r.formula("max", limit, outside, integerType)
	}
}
