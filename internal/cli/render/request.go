package render

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// A request is one that is open.
type request struct {
	event.RequestOpened
	shown bool
}

// Request shows all that a person would decide on, with nothing cut or hidden.
func (t *Transcript) Request(r event.RequestOpened) {
	t.init()
	t.requests[r.ID] = &request{r, true}
	switch r.Kind {
	case event.Question:
		t.question(r)
	case event.Plan:
		t.proposal(r)
	default:
		t.approval(r)
	}
}

func (t *Transcript) approval(r event.RequestOpened) {
	tool := r.Tool
	c := t.headline(r.Agent, tool)
	var lines []console.Span
	for _, subject := range t.subjects(tool) {
		if console.Reveal(subject) == c.headline {
			continue
		}
		for line := range strings.SplitSeq(subject, "\n") {
			lines = append(lines, console.Plain(line))
		}
	}
	if c.diffShown = tool.Diff != ""; c.diffShown {
		lines = append(lines, diff(tool.Diff, len(tool.Paths) > 1)...)
	}
	for _, line := range lines {
		line.Text = console.Reveal(line.Text)
		t.Activity.Line(console.Yellow("  │ "), line)
	}
	if len(lines) > diffLines { // the start may have scrolled away
		t.Activity.Line(console.Yellow("  └ " + console.Count(len(lines), "line") + " in all"))
	}
	if len(r.Grants) > 0 {
		t.Activity.Line(console.Dim("  session or always would allow " + t.rules(r.Grants)))
	}
}

// rules lists grants on one line, with their paths from the workspace.
func (t *Transcript) rules(grants []string) string {
	rules := slices.Clone(grants)
	for i, rule := range rules {
		rules[i] = t.Relative(rule)
	}
	return strings.ReplaceAll(console.Reveal(strings.Join(rules, ", ")), "\n", `\n`)
}

// Relative makes a rule about a path in the workspace start from there.
func (t *Transcript) Relative(rule string) string {
	kind, pattern, _ := strings.Cut(rule, ":")
	path, inside := strings.CutPrefix(pattern, filepath.ToSlash(t.Dir)+"/")
	if inside && (kind == string(event.Read) || kind == string(event.Edit)) {
		return kind + ":./" + path
	}
	return rule
}

// subjects returns what a call acts on, or failing that its whole input.
func (t *Transcript) subjects(tool event.Tool) (subjects []string) {
	for _, subject := range append([]string{tool.Command, tool.URL}, t.paths(tool)...) {
		if subject != "" {
			subjects = append(subjects, subject)
		}
	}
	if len(subjects) == 0 || tool.Kind == event.Other || tool.Kind == event.Edit && tool.Diff == "" {
		if whole := cmp.Or(string(tool.Input), tool.Title); whole != "" {
			subjects = append(subjects, whole)
		}
	}
	return subjects
}

func (t *Transcript) verdict(d event.RequestResolved) {
	r := cmp.Or(t.requests[d.ID], &request{})
	defer delete(t.requests, d.ID)
	if d.Kind == event.Question || d.Kind == event.Plan {
		t.reply(r, d)
		return
	}
	c := t.headline(r.Agent, r.Tool)
	c.denied = !d.Decision.Allows()
	verdict := console.Red("✗ denied")
	switch {
	case d.Unattended:
		verdict.Text += ": nobody to ask"
	case d.Decision == event.Deny && d.Reason != "":
		verdict.Text += ": " + console.OneLine(d.Reason)
	case d.Decision == event.Expired:
		verdict = console.Dim("not answered")
	case d.Decision == event.AllowOnce:
		verdict = console.Green("✓ allowed once")
	case d.Decision == event.AllowSession:
		verdict = console.Green("✓ allowed for this session")
	case d.Decision == event.AllowAlways:
		verdict = console.Green("✓ always allowed in this project")
	}
	t.Activity.Line(console.Plain("  "), verdict)
}
