package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
)

// denies says which deny rule stops a, if one does.
func (p Policy) denies(a driver.Action) string {
	if len(p.Deny) == 0 {
		return ""
	}
	resolved := p.Resolve(a)
	var s script
	if a.Kind == event.Shell {
		s = parseScript(a.Command).unwrapped()
	}
	for _, r := range p.Deny {
		switch {
		case r.Kind != a.Kind && !p.deniesNamedFile(r, s, resolved.Dir):
		case r.Kind == event.Shell && r.Pattern != "" && s.opaque() && s.hitBy(r.Pattern):
			return fmt.Sprintf("The rule %q may apply, as the command hides what it runs. Name each program plainly.", r)
		case r.Kind != a.Kind, r.Pattern == "", p.hits(r.Pattern, a, s, resolved.Dir):
			return fmt.Sprintf("The rule %q denies this. Do not try another way.", r)
		case (r.Kind == event.Read || r.Kind == event.Edit) &&
			slices.ContainsFunc(resolved.Paths, func(path string) bool { return p.deniesBelow(r.Pattern, path) }):
			return fmt.Sprintf("The rule %q denies part of this folder. Name other files or a narrower folder.", r)
		}
	}
	return ""
}

// hits reports whether a deny pattern of a's kind might match it.
func (p Policy) hits(pattern string, a driver.Action, s script, dir string) bool {
	switch a.Kind {
	case event.Shell:
		return s.hitBy(pattern)
	case event.Read, event.Edit:
		return !every(a.Paths, func(path string) bool { return !p.deniesPath(pattern, dir, path) })
	case event.Fetch:
		return deniesURL(pattern, a.URL)
	default:
		return a.Name == "" || starred(strings.ToLower(pattern)).covers(glob(strings.ToLower(a.Name)))
	}
}

func (s script) hitBy(pattern string) bool {
	denied, err := parseCommandPattern(pattern)
	return err != nil || slices.ContainsFunc(s.commands, func(c command) bool { return c.hitBy(denied) })
}

// deniesNamedFile reports whether a script names a file that r keeps from being
// read, or redirects output to one that r keeps from being edited.
func (p Policy) deniesNamedFile(r Rule, s script, dir string) bool {
	var words []glob
	switch r.Kind {
	case event.Edit:
		words = s.writes
	case event.Read:
		words = slices.Clone(s.reads)
		for _, c := range s.commands {
			words = append(words, c[1:]...)
		}
	default:
		return false
	}
	return slices.ContainsFunc(words, func(word glob) bool {
		file, ok := word.literal()
		if !ok || file == "" || r.Kind == event.Read && !fspath.Taken(absolute(dir, file)) {
			return false
		}
		return r.Pattern == "" || p.deniesPath(r.Pattern, dir, file)
	})
}
