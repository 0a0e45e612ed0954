package acp

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A toolShape says what one of an agent's own tools does, and which of its
// arguments say to what. The zero value is a tool of which nothing is known.
type toolShape struct {
	kind  event.Kind
	inert bool
	// targets hold the command, the URL or the paths.
	targets []string
	// dir holds a command's folder, and before and after an edit's texts.
	dir, before, after string
	// searches is set if it reads the workspace unless given paths, and glob
	// holds a pattern that could lead out of those.
	searches bool
	glob     string
}

// describe fills in a from its Input. Arguments that the tool ignores count for
// nothing, so that the model cannot pass a call off as another.
func (s toolShape) describe(a *driver.Action) {
	var input object
	_ = wire.Unmarshal(a.Input, &input) // with no target, it gets the widest reading
	delete(input, "")                   // which stands for no argument
	text := func(key string) string {
		value, _ := input[key].(string)
		return value
	}
	var targets []string
	for _, key := range s.targets {
		list, _ := input[key].([]any)
		for _, item := range append(list, input[key]) {
			if target, _ := item.(string); target != "" {
				targets = append(targets, target)
			}
		}
	}

	a.Kind, a.Inert = cmp.Or(s.kind, event.Other), s.inert
	a.Command, a.URL, a.Paths, a.Dir = "", "", nil, ""
	switch pattern := text(s.glob); {
	case s.kind == event.Shell && len(targets) == 1:
		a.Command, a.Dir = targets[0], text(s.dir)
	case s.kind == event.Fetch && len(targets) == 1:
		a.URL = targets[0]
	case s.kind != event.Read && s.kind != event.Edit:
	case strings.Contains(pattern, ".."), filepath.IsAbs(pattern):
	case s.searches && targets == nil && input != nil:
		a.Paths = []string{"."}
	default:
		a.Paths = targets
	}
	if s.after != "" && a.Diff == "" && len(a.Paths) == 1 {
		a.Diff = udiff.Unified(a.Paths[0], a.Paths[0], text(s.before), text(s.after))
	}
}

// toolKinds gives the effect of an agent's own tools, by name.
type toolKinds map[string]event.Kind

// apply goes by the tool's name, as an agent's own idea of its kind can be a guess.
func (kinds toolKinds) apply(c *call, name string) {
	if c.name = cmp.Or(name, c.name); c.name == "" {
		return
	}
	c.Name, c.Kind = c.name, cmp.Or(kinds[c.name], event.Other)
	if c.readInput(); c.Kind == event.Other {
		c.Command, c.Paths, c.URL = "", nil, ""
	}
}
