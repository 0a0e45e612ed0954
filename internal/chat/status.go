package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

const (
	spinTime = 100 * time.Millisecond
	// outputRows is how much of a running tool's output shows.
	outputRows = 3
	// crowded is the percentage of the context from which it is marked.
	crowded = 80
)

// activity says what the run is doing, and for how long it has run.
func (r *run) activity(columns int) (lines []layout.Line) {
	took := max(time.Since(r.started), 0)
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	doing, key := cmp.Or(r.doing, "Working"), "Esc stops"
	if len(r.calls) > 0 {
		latest := r.calls[len(r.calls)-1]
		doing = latest.title
		if output := strings.TrimRight(latest.output, " \r\n"); output != "" {
			rows := strings.Split(output, "\n")
			for _, row := range rows[max(0, len(rows)-outputRows):] {
				lines = append(lines, layout.Line{console.Dim("  " + render.Undecorated(row))})
			}
		}
	}
	if r.stopped {
		doing, key = "Stopping", "Ctrl+C kills"
	}
	end := console.Dim(fmt.Sprintf(" · %s · %s", took.Truncate(time.Second), key))
	line := layout.Line{console.Cyan(string(spinner[int(took/spinTime)%len(spinner)]) + " "), console.Plain(console.OneLine(doing))}
	return slices.Insert(lines, 0, append(layout.Fit(line, max(columns-layout.Width(end.Text), 12)), end))
}

// footer is the status line, unless there is something more pressing to say.
func (m *model) footer(columns int) layout.Line {
	var keys []string
	switch a := m.talk.ask; {
	case m.hint != "":
		return layout.Line{console.Yellow("! "), console.Plain(m.hint)}
	case m.picker != nil:
		keys = []string{"↑ ↓ choose", "Enter select", "Esc close"}
	case m.answering():
		keys = a.keys()
	case a != nil && a.ready && !a.sent:
		keys = []string{"Tab to answer", "Enter sends your message"}
	default:
		return fitParts(m.status(), columns)
	}
	var parts []part
	for i, key := range keys {
		parts = append(parts, part{console.Dim(key), i})
	}
	return fitParts(parts, columns)
}

// A part is one of a line's. Those of the highest rank go first when there is no room.
type part struct {
	console.Span
	rank int
}

func (m *model) status() []part {
	t, s := m.talk, m.settings()
	if s.Model == "" && t.source.Harness == s.Harness {
		s.Model = t.source.Model
	}
	if s.Effort != "" {
		s.Effort += " effort"
	}
	permission, mode := console.Dim(string(s.Permission)), console.Dim(string(s.Mode))
	if s.Permission == reins.Auto {
		permission = console.Red(permission.Text)
	}
	if s.Mode != reins.ModeAgent {
		mode = console.Bold(mode.Text + " mode")
	}
	return []part{
		{console.Cyan(s.Harness), 1}, {console.Dim(s.Model), 4}, {console.Dim(s.Effort), 6}, {permission, 0}, {mode, 2},
		{t.contextUsed(), 3}, {console.Dim(m.cost()), 5}, {console.Dim(t.info.Name), 7},
	}
}

func (t *talk) contextUsed() console.Span {
	c := t.context
	percent := max(1, 100*c.Used/max(c.Window, 1))
	switch {
	case c.Used == 0 || t.source.Harness != "" && t.source.Harness != t.info.Settings.Harness:
		return console.Span{}
	case c.Window == 0:
		return console.Dim("context " + render.Short(c.Used))
	case percent >= crowded:
		return console.Bold(fmt.Sprintf("context %d%%, /compact", percent))
	default:
		return console.Dim(fmt.Sprintf("context %d%%", percent))
	}
}

func (m *model) cost() string {
	if m.opts.Scripted != nil {
		return "scripted"
	}
	var total event.Usage
	if r := m.talk.run; r != nil {
		total = r.usage
	}
	for _, u := range m.talk.spent {
		total = total.Add(u)
	}
	switch {
	case total.CostUSD == nil:
		return ""
	case total.Notional:
		return render.Dollars(*total.CostUSD) + " on plan"
	default:
		return render.Dollars(*total.CostUSD)
	}
}

// fitParts joins as many parts as there is room for.
func fitParts(parts []part, columns int) layout.Line {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.Text == "" })
	for {
		var line layout.Line
		for i, p := range parts {
			if i > 0 {
				line = append(line, console.Dim(" · "))
			}
			line = append(line, p.Span)
		}
		if len(parts) <= 1 || console.Width(console.Clean(console.Text(line...))) <= columns {
			return line
		}
		last := slices.MaxFunc(parts, func(a, b part) int { return a.rank - b.rank })
		parts = slices.DeleteFunc(parts, func(p part) bool { return p == last })
	}
}
