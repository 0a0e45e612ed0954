// Package policy decides what a harness may do, from a permission mode and
// rules. It changes nothing, and reads the file system only to see where paths
// lead.
//
// Doubt counts against the action: an allow rule must be sure to cover it, and a
// deny rule need only be able to match.
package policy

import (
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A Policy is all that decides one run's actions.
type Policy struct {
	// Permission is [driver.Ask] if empty.
	Permission driver.Permission
	// Dir is the workspace, as an absolute path. Dirs widen it, and ReadDirs
	// widen it for reading.
	Dir            string
	Dirs, ReadDirs []string
	// Worktree is the top of the worktree that holds Dir, if one does, and
	// Originals are those of what it is a copy of, the user's checkout first.
	Worktree  string
	Originals []string
	// Allow holds the session's grants too.
	Allow, Deny []Rule
	// Only bounds the tools of the kind other, but for inert ones.
	Only Only
	// Safe are the commands that only look: config's SafeCommands, through
	// [ParseRules]. Keep them out of Allow, where "git diff *" would also cover
	// --output. Here a rule holds only while the command's arguments keep it
	// from writing, running programs, leaving the workspace or getting around a
	// deny rule for reads.
	Safe []Rule
	// Confined is set if the OS keeps the whole harness from changing files.
	// Only [Policy.Judge] heeds it.
	Confined bool
}

// An Outcome is what becomes of an action. The zero value denies.
type Outcome int

// The outcomes.
const (
	Deny Outcome = iota
	Ask
	Allow
)

func (o Outcome) String() string { return [...]string{"deny", "ask", "allow"}[o] }

// Decide returns the outcome of a and, for a denial, a reason for the model.
//
// It resolves a by itself. Give it the action as the harness reported it, so
// that a deny rule also sees the names of the symlinks on the way.
func (p Policy) Decide(a driver.Action) (_ Outcome, reason string) {
	if !slices.Contains(kinds, a.Kind) {
		a.Kind = event.Other
	}
	if reason := p.forbids(a); reason != "" {
		return Deny, reason
	}
	if reason := p.denies(a); reason != "" {
		return Deny, reason
	}
	sandboxed := p.Permission == driver.ReadOnly && a.Kind == event.Shell
	inert := a.Kind == event.Other && a.Inert
	if a.Kind == event.Other && !inert && !p.Only.Admits(a.Name) {
		return Deny, "This tool is not among those of your role. Do not try another way."
	}
	if p.Permission == driver.Auto || sandboxed || inert || p.allows(p.Resolve(a)) {
		return Allow, ""
	}
	return Ask, ""
}

// forbids says why the mode rules a out, whatever the rules allow.
func (p Policy) forbids(a driver.Action) string {
	switch {
	case p.Permission == driver.NoShell && a.Kind == event.Shell:
		return "Commands cannot run in this session. Use the other tools."
	case p.Permission != driver.ReadOnly:
	case a.Kind == event.Edit:
		return "This session is read-only. Describe the change instead."
	case a.Kind == event.Shell && !a.Sandboxed:
		return "This session is read-only, and this command would run outside a read-only sandbox."
	case a.Kind == event.Other && !a.Inert:
		return "This session is read-only, and this tool might change something."
	}
	return ""
}

// allows reports whether a resolved action goes ahead without asking.
func (p Policy) allows(a driver.Action) bool {
	allowed := patterns(p.Allow, a.Kind)
	if slices.Contains(allowed, "") {
		if a.Kind != event.Edit || len(a.Paths) == 0 {
			return true
		}
		for _, root := range p.Dirs { // as a path pattern, "" is p.Dir
			allowed = append(allowed, escapePath(root))
		}
	}
	some := func(covers func(pattern string) bool) bool { return slices.ContainsFunc(allowed, covers) }
	switch a.Kind {
	case event.Shell:
		return p.allowsScript(parseScript(a.Command), allowed, a.Dir)
	case event.Read, event.Edit:
		return every(a.Paths, func(path string) bool {
			return a.Kind == event.Read && p.readable(path) ||
				some(func(pattern string) bool { return p.allowsPath(pattern, path, a.Kind == event.Edit) })
		})
	case event.Fetch:
		return some(func(pattern string) bool { return allowsURL(pattern, a.URL) })
	default:
		return a.Name != "" && some(func(pattern string) bool { return starred(pattern).covers(glob(a.Name)) })
	}
}

func (p Policy) allowsScript(s script, allowed []string, dir string) bool {
	safe := patterns(p.Safe, event.Shell)
	if slices.ContainsFunc(s.commands, command.changesFolder) {
		safe = nil
	}
	return s.plain && every(s.commands, func(c command) bool {
		return c.coveredBy(allowed) || c.coveredBy(safe) && p.onlyLooks(c, dir)
	})
}

// Levers returns what a driver needs to know of p.
func (p Policy) Levers() driver.Policy {
	levers := driver.Policy{Permission: p.Permission, Dirs: p.Dirs, ReadDirs: p.ReadDirs}
	if levers.Permission == "" {
		levers.Permission = driver.Ask
	}
	for _, kind := range kinds {
		if patterns(p.Deny, kind) != nil || kind == event.Other && p.Only != nil {
			levers.Denied = append(levers.Denied, kind)
		}
	}
	return levers
}
