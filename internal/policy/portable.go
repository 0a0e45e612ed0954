package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/reins/reins/event"
)

// Portable returns p's rules for a workspace that is somewhere else. One that
// reaches into this workspace by its full path gets a twin that starts from any.
func (p Policy) Portable() (allow, deny []string) {
	return p.portable(p.Allow, false), p.portable(p.Deny, true)
}

// portable follows a pattern that begins above the workspace only if fromAbove is set.
func (p Policy) portable(rules []Rule, fromAbove bool) (texts []string) {
	add := func(r Rule) {
		if !slices.Contains(texts, r.String()) {
			texts = append(texts, r.String())
		}
	}
	for _, r := range rules {
		if add(r); r.Pattern == "" || r.Kind != event.Read && r.Kind != event.Edit {
			continue
		}
		pp := p.pathPattern(r.Pattern)
		for _, dir := range []string{p.Dir, realPath(p.Dir)} {
			if rel, ok := below(dir, pp.base); ok {
				add(Rule{r.Kind, fromWorkspace(escapePath(rel), pp.glob)})
			} else if rel, ok := below(pp.base, dir); ok && fromAbove {
				for _, rest := range remainders(strings.Split(pp.glob, "/"), strings.Split(rel, "/")) {
					add(Rule{r.Kind, fromWorkspace(".", rest)})
				}
			}
		}
	}
	return texts
}

func fromWorkspace(base, glob string) string {
	pattern := filepath.ToSlash(base)
	if glob != "" {
		pattern = strings.TrimPrefix(pattern+"/"+glob, "./")
	}
	if strings.HasPrefix(pattern, "~") { // a name here, and not the home
		return "./" + pattern
	}
	return pattern
}

// remainders returns what may be left of a glob once it has matched those folders.
func remainders(glob, folders []string) []string {
	switch {
	case len(glob) == 0 || glob[0] == "" || len(folders) == 0:
		return []string{strings.Join(glob, "/")}
	case glob[0] == "**":
		return append(remainders(glob, folders[1:]), remainders(glob[1:], folders)...)
	case doublestar.MatchUnvalidated(strings.ToLower(glob[0]), strings.ToLower(folders[0])):
		return remainders(glob[1:], folders[1:])
	}
	return nil
}
