package expert

import (
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

// A linker looks up the names in teams.
type linker struct {
	// Set has the experts that can be used, and experts the files of all of them.
	Set
	experts []*file
	drafts  map[string]*draft
	done    map[*draft]bool
}

// link checks a team and those within it. Above are the teams that it was reached through.
func (l *linker) link(d *draft, above []string) {
	if l.done[d] || d.broken() {
		return
	}
	l.done[d] = true
	above = append(slices.Clip(above), d.name)
	l.linkLead(d)
	for i := range d.team.Members {
		m, line := &d.team.Members[i], d.members[i]
		name := m.Expert
		e, inner := l.file(name), l.drafts[name]
		switch {
		case e != nil && inner != nil && inner != d:
			d.fail(line, "%s is both an expert and a team: rename one of them", name)
		case e != nil && e.broken():
			d.fail(line, "the expert %s cannot be used: mend %s", name, e.path)
		case e != nil:
		case inner == nil:
			d.fail(line, "there is no expert or team %q; %s", name, advise(name, append(l.names(), slices.Sorted(maps.Keys(l.drafts))...)))
		case slices.Contains(above, name):
			cycle := slices.Concat(above[slices.Index(above, name):], []string{name})
			d.fail(line, "the teams contain each other, %s: remove one of these members", strings.Join(cycle, " → "))
		default:
			m.Expert, m.Team = "", name
			if l.link(inner, above); inner.broken() {
				i := slices.IndexFunc(inner.problems, func(p Problem) bool { return p.Skipped })
				d.fail(line, "the team %s cannot be used: %s", name, inner.problems[i])
			}
		}
	}
}

func (l *linker) linkLead(d *draft) {
	name := d.team.Lead
	lead, _ := l.Expert(name)
	switch f := l.file(name); {
	case f == nil && l.drafts[name] != nil:
		d.fail(d.lead, "the lead must be an expert, and %s is a team: make it a member", name)
	case f == nil:
		d.fail(d.lead, "there is no expert %q; %s", name, advise(name, l.names()))
	case f.broken():
		d.fail(d.lead, "the expert %s cannot be used: mend %s", name, f.path)
	case !lead.edits() && slices.ContainsFunc(d.team.Members, l.mayEdit):
		d.warn(d.lead, "the lead cannot edit files, so no member can: if they should, lift that limit in %s", f.path)
	}
}

func (l *linker) mayEdit(m Member) bool {
	e, err := l.Expert(m.Expert)
	return err == nil && e.edits()
}

func (e Expert) edits() bool {
	return e.Permission != driver.ReadOnly && e.Mode != "answer" && !slices.Contains(e.Deny, "edit") &&
		(e.Tools == nil || slices.Contains(e.Tools, "edit"))
}

func (l *linker) file(name string) *file {
	if i := slices.IndexFunc(l.experts, func(f *file) bool { return f.name == name }); i >= 0 {
		return l.experts[i]
	}
	return nil
}

func (l *linker) names() (names []string) {
	for _, f := range l.experts {
		names = append(names, f.name)
	}
	return names
}
