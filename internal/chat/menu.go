package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/reins/reins/internal/chat/editor"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
)

// menuRows is how many items show at once.
const menuRows = 8

// An item is one of a menu. Value is what choosing it gives.
type item struct {
	value, label, about string
	current             bool
}

// A menu is a list with one item picked out, or none if at is -1.
type menu struct {
	items []item
	at    int
}

func (l *menu) move(by int) {
	if n := len(l.items); n > 0 {
		l.at = (max(l.at, min(-by, 0)) + by + n) % n
	}
}

// lines shows at most that many items, around the one picked out.
func (l *menu) lines(columns, height int) (lines []layout.Line) {
	top := max(0, min(l.at-height/2, len(l.items)-height))
	shown := l.items[top:min(top+height, len(l.items))]
	labels := 0
	for _, it := range l.items {
		if it.about != "" {
			labels = max(labels, min(layout.Width(it.title()), columns*3/5))
		}
	}
	for i, it := range shown {
		mark, label := console.Plain("  "), console.Plain(it.title())
		if top+i == l.at {
			mark, label = console.Cyan("› "), console.Bold(it.title())
		}
		if it.about == "" {
			lines = append(lines, layout.Line{mark, label})
			continue
		}
		label = layout.Fit(layout.Line{label}, labels)[0]
		gap := console.Padding(labels + 2 - layout.Width(label.Text))
		lines = append(lines, layout.Line{mark, label, gap, console.Dim(console.OneLine(it.about))})
	}
	if len(shown) < len(l.items) {
		lines = append(lines, layout.Line{console.Dim(fmt.Sprintf("  %d of %d", max(l.at+1, 1), len(l.items)))})
	}
	return lines
}

func (it item) title() string {
	title := console.OneLine(it.label)
	if title == "" {
		title = console.OneLine(it.value)
	}
	if it.current {
		title += " ✓"
	}
	return title
}

// matching returns the items that hold query, those that start with it first.
func matching(items []item, query string) []item {
	var first, rest []item
	query = strings.ToLower(query)
	for _, it := range items {
		switch title := strings.ToLower(it.title()); {
		case strings.HasPrefix(title, query):
			first = append(first, it)
		case strings.Contains(title, query):
			rest = append(rest, it)
		}
	}
	return append(first, rest...)
}

// A picker is a menu that has the keyboard, and that typing narrows.
type picker struct {
	menu
	title   string
	all     []item
	loading bool
	filter  editor.Editor
	// query is the filter that the menu was made for.
	query  string
	choose func(value string)
}

// pick opens a picker, which list fills in the background.
func (m *model) pick(title string, list func(context.Context) ([]item, error), choose func(string)) {
	p := &picker{title: title, loading: true, choose: choose}
	m.picker = p
	m.aside(func(ctx context.Context) (next, error) {
		items, err := list(ctx)
		return func() {
			if err != nil && m.picker == p {
				m.picker = nil
			}
			p.all, p.loading = items, false
			p.fill()
		}, err
	})
}

// these is a list for [model.pick] that is at hand.
func these(items ...item) func(context.Context) ([]item, error) {
	return func(context.Context) ([]item, error) { return items, nil }
}

func (p *picker) narrow() {
	if p.query != p.filter.Text() {
		p.query = p.filter.Text()
		p.fill()
	}
}

func (p *picker) fill() {
	if p.items, p.at = matching(p.all, p.query), 0; p.query == "" {
		p.at = max(0, slices.IndexFunc(p.items, func(it item) bool { return it.current }))
	}
}

func (m *model) pressInPicker(key tea.KeyPressMsg) {
	switch p, name := m.picker, key.Keystroke(); {
	case name == "esc":
		m.picker = nil
	case name == "enter" && len(p.items) > 0:
		m.picker = nil
		m.queue(func() { p.choose(p.items[p.at].value) })
	case direction(name) != 0:
		p.move(direction(name))
	default:
		p.filter.Press(key)
	}
}

func (m *model) searchHistory() {
	var items []item
	for _, entry := range slices.Backward(m.history.Entries()) {
		if it := (item{value: entry, label: entry[:min(len(entry), 500)]}); !slices.Contains(items, it) {
			items = append(items, it)
		}
	}
	m.pick("History", these(items...), func(entry string) {
		m.draft.Set(entry)
		m.recalled = true
	})
}
