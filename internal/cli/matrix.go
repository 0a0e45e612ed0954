package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
)

// showMatrix gives each harness a line and each feature one column of it, so that
// any number of harnesses fits in 80.
func (a *app) showMatrix(surveys []probe.Survey) {
	groups, nameWidth := driver.Catalogue(), 0
	for _, s := range surveys {
		nameWidth = max(nameWidth, console.Width(console.OneLine(s.Harness)))
	}
	// row pads each group's cell to its column. A cell has one character a feature, or else is the group's name.
	row := func(name console.Span, last string, cell func(driver.Group) []console.Span) {
		line := []console.Span{name, console.Padding(nameWidth+2, name)}
		for _, g := range groups {
			spans := cell(g)
			line = append(append(line, spans...), console.Padding(max(len(g.Name), len(g.Features))+2, spans...))
		}
		if last == "" {
			line = line[:len(line)-1]
		}
		a.Out.Line(append(line, console.Dim(last))...)
	}
	row(console.Plain(""), "", func(g driver.Group) []console.Span { return []console.Span{console.Dim(g.Name)} })
	row(console.Plain(""), "evidence", func(g driver.Group) (digits []console.Span) {
		for i := range g.Features {
			digits = append(digits, console.Dim(column(i)))
		}
		return digits
	})
	for _, s := range surveys {
		row(console.Bold(console.OneLine(s.Harness)), sourceOf(s), func(g driver.Group) (marks []console.Span) {
			for _, e := range s.Features {
				if e.Group == g.Name {
					marks = append(marks, markStyle(e.Mark())(string(e.Mark())))
				}
			}
			return marks
		})
	}
	a.showLegend()
	a.Out.Gap()
	a.showBackstop(surveys[0].Backstop)
	a.showMatrixNotes(surveys)
	a.hint("`reins features HARNESS` gives the reasons. `reins probe` checks what you have.")
}

func column(i int) string { return fmt.Sprintf("%x", i+1) }

// sourceOf names the first source of a harness's evidence, with a + if there are more.
func sourceOf(s probe.Survey) string {
	switch sources := s.Sources(); len(sources) {
	case 0:
		return "pending"
	case 1:
		return string(sources[0])
	default:
		return string(sources[0]) + "+"
	}
}

func (a *app) showLegend() {
	var keys []console.Span
	for _, key := range evidence.Legend() {
		keys = append(keys, markStyle(key.Mark)(string(key.Mark)+" "+key.Meaning))
	}
	a.Out.Gap()
	a.Out.Flow(console.Plain(""), 0, "  ", keys)
	a.Out.Gap()
	const indent = 12
	for _, g := range driver.Catalogue() {
		var names []console.Span
		for i, f := range g.Features {
			names = append(names, console.Plain(column(i)+" "+string(f)))
		}
		a.Out.Flow(console.Dim(g.Name), indent, "  ", names)
	}
}

// showMatrixNotes says once what holds for many, such as another platform.
func (a *app) showMatrixNotes(surveys []probe.Survey) {
	var notes []string
	about := map[string][]string{}
	for _, s := range surveys {
		for _, note := range s.Notes {
			if about[note] = append(about[note], s.Harness); !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	for _, note := range notes {
		a.Out.Wrap(console.Yellow("!"), 2, console.Plain, strings.Join(about[note], ", ")+": "+note)
	}
}
