package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

// A Mark sums up an entry in one character.
type Mark string

// The marks, which [Legend] explains.
const (
	MarkSupported     Mark = "✓"
	MarkDegraded      Mark = "~"
	MarkPending       Mark = "?"
	MarkUnsupported   Mark = "-"
	MarkNotApplicable Mark = "·"
	MarkViolated      Mark = "✗"
)

// A Key is a mark with its meaning.
type Key struct {
	Mark    Mark
	Meaning string
}

// Legend returns every mark.
func Legend() []Key {
	return []Key{
		{MarkSupported, "supported"}, {MarkDegraded, "degraded"}, {MarkPending, pending},
		{MarkUnsupported, "unsupported"}, {MarkNotApplicable, "not applicable"}, {MarkViolated, "failed a probe"},
	}
}

// Mark returns the entry's.
func (e Entry) Mark() Mark {
	switch {
	case e.Violated():
		return MarkViolated
	case e.Pending():
		return MarkPending
	case e.Status == driver.Supported:
		return MarkSupported
	case e.Status == driver.Degraded:
		return MarkDegraded
	case e.Status == driver.NotApplicable:
		return MarkNotApplicable
	}
	return MarkUnsupported
}

// Count returns how many features have that mark.
func (s Sheet) Count(m Mark) (n int) {
	for _, e := range s.Features {
		if e.Mark() == m {
			n++
		}
	}
	return n
}

const preamble = `# Features

<!-- Generated from the drivers' claims and harness/evidence. Run "make features" instead of editing. -->

What each harness can do through Reins, at the version that Reins is tested on. A feature is supported only if the [conformance suite](probe.md) saw its effect on the real CLI. For the versions that you have, run ` +
	"`reins probe` and then `reins features`.\n"

// Page returns docs/features.md for these drivers, by the shipped evidence alone.
func (l Library) Page(drivers []driver.Driver) string {
	var sheets []Sheet
	for _, d := range drivers {
		if about := d.Describe(); !about.Remote { // which has those of another harness
			sheets = append(sheets, Library{Shipped: l.Shipped}.Sheet(about.Name, about, ""))
		}
	}
	var p page
	p.WriteString(preamble)
	p.counts(sheets)
	p.matrix(sheets)
	p.WriteString("\n## Reasons\n\nEvery answer but a plain \"supported\".\n")
	for _, s := range sheets {
		p.reasons(s)
	}
	return p.String()
}

type page struct{ strings.Builder }

func (p *page) row(cells ...string) { p.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

func (p *page) header(cells ...string) {
	p.WriteString("\n")
	p.row(cells...)
	p.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
}

func (p *page) counts(sheets []Sheet) {
	fmt.Fprintf(p, "\n## Counts\n\nOf %d features.\n", len(Features()))
	p.header("Harness", "Supported", "Of those, native", "Degraded", "Evidence pending", "Unsupported", "Not applicable", "Evidence")
	for _, s := range sheets {
		native, from := 0, "none"
		for _, e := range s.Features {
			if e.Status == driver.Supported && e.Reach == driver.Native {
				native++
			}
			if e.Evidence != nil {
				from = e.Evidence.Version + " on " + e.Evidence.Platform
			}
		}
		cells := []string{s.Harness}
		if s.Count(MarkSupported) < len(s.Features) { // or it has no reasons to link to
			cells[0] = fmt.Sprintf("[%s](#%[1]s)", s.Harness)
		}
		for _, n := range []int{
			s.Count(MarkSupported), native, s.Count(MarkDegraded), s.Count(MarkPending),
			s.Count(MarkUnsupported) + s.Count(MarkViolated), s.Count(MarkNotApplicable),
		} {
			cells = append(cells, fmt.Sprint(n))
		}
		p.row(append(cells, from)...)
	}
}

func (p *page) matrix(sheets []Sheet) {
	var keys []string
	for _, key := range Legend() {
		keys = append(keys, fmt.Sprintf("`%s` %s", key.Mark, key.Meaning))
	}
	fmt.Fprintf(p, "\n## Matrix\n\n%s.\n\n", strings.Join(keys, ", "))
	p.WriteString("A mark alone means that the harness provides the feature. With `r`, Reins does, by design. With `s`, Reins stands in until the harness can.\n")
	names := []string{"Feature"}
	for _, s := range sheets {
		names = append(names, s.Harness)
	}
	p.header(names...)
	i := 0
	for _, group := range driver.Catalogue() {
		p.row("**" + group.Name + "**")
		for _, feature := range group.Features {
			cells := []string{"`" + string(feature) + "`"}
			for _, s := range sheets {
				e := s.Features[i]
				cells = append(cells, string(e.Mark())+map[driver.Reach]string{driver.Runtime: "r", driver.StandIn: "s"}[e.Reach])
			}
			p.row(cells...)
			i++
		}
	}
}

// reasons gives one row to the features that share an answer.
func (p *page) reasons(s Sheet) {
	type answer struct{ status, reason string }
	var order []answer
	features := map[answer][]string{}
	for _, e := range s.Features {
		a := answer{strings.ReplaceAll(string(e.Status), "_", " "), e.Why()}
		if a.reason == "" {
			continue
		}
		if features[a] == nil {
			order = append(order, a)
		}
		features[a] = append(features[a], "`"+string(e.Feature)+"`")
	}
	if len(order) == 0 {
		return
	}
	slices.SortStableFunc(order, func(a, b answer) int { return cmp.Compare(a.status, b.status) })
	fmt.Fprintf(p, "\n### %s\n\n%s.\n", s.Harness, s.Title)
	p.header("Features", "Status", "Reason")
	escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "\n", " ")
	for _, a := range order {
		p.row(strings.Join(features[a], ", "), a.status, escape.Replace(a.reason))
	}
}

// Why returns the entry's reason, or for a stand-in that works, what would replace it.
func (e Entry) Why() string {
	if e.Reason == "" && e.Watch != "" {
		return "Reins stands in, and watches for " + e.Watch
	}
	return e.Reason
}
