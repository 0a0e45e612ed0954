package chat

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/chat/editor"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/chat/screen"
	"github.com/reins/reins/internal/cli/console"
)

const (
	// draftRows is how much of a draft shows at once, and openRows how much of the model's unsettled words.
	draftRows, openRows = 10, 6
	// waitingRows is how many of the messages that wait are listed.
	waitingRows = 3
	// cramped is the height up to which a blank row would push a request's title out of the window.
	cramped = 10
	// away is how long after the last key a request rings the bell.
	away = 10 * time.Second
)

// draw sends what is finished to the scrollback, and shows the live area below it.
func (m *model) draw() {
	if m.drawing = false; !m.screen.Taken() {
		return
	}
	finished, a := m.page.take(), m.talk.ask
	unseen := a != nil && a.seen.IsZero()
	if unseen && time.Since(m.lastKey) > away {
		finished += "\a"
	}
	if err := m.screen.Draw(finished, m.frame()); err != nil {
		m.abandon(err)
	}
	if unseen {
		m.sighted(a)
	}
	if !m.spinning && m.talk.run != nil && a == nil {
		m.spinning = true
		m.after(spinTime, func() { m.spinning = false })
	}
}

// A canvas is a frame in the making.
type canvas struct {
	screen.Frame
	columns int
	// room is how many rows one list or editor may take.
	room int
}

func (c *canvas) add(lines ...layout.Line)   { c.Lines = append(c.Lines, lines...) }
func (c *canvas) line(spans ...console.Span) { c.add(spans) }

func (m *model) frame() screen.Frame {
	t := m.talk
	columns, height := m.screen.Size()
	c := &canvas{columns: columns, room: max(height/2-2, 2)}
	c.Moving = t.run != nil && t.ask == nil
	open := t.log.open()
	if c.add(open[max(0, len(open)-openRows):]...); len(open) > 0 || !m.page.spaced {
		c.line()
	}
	asking := t.ask != nil && !t.ask.sent
	if t.run != nil && !asking {
		c.add(t.run.activity(columns)...)
	}
	if m.waiting(c); t.run != nil && !asking {
		c.line()
	}
	if asking && m.picker == nil {
		c.add(t.ask.title(columns)...)
		if c.add(t.ask.choices.lines(columns, min(c.room, menuRows))...); height > cramped {
			c.line()
		}
	}
	switch p := m.picker; {
	case p != nil:
		c.editor(console.Cyan(p.title+" ❯ "), &p.filter, "Type to filter")
		c.add(p.lines(columns, min(c.room, menuRows))...)
		if p.loading {
			c.line(console.Dim("  Looking…"))
		} else if len(p.items) == 0 {
			c.line(console.Dim("  Nothing matches."))
		}
	case m.answering():
		c.editor(console.Yellow("❯ "), &t.ask.input, t.ask.placeholder())
	default:
		for _, a := range m.attachments {
			c.line(console.Cyan("+ "), console.Plain(filepath.Base(a.Name)), console.Dim(" goes with the next message"))
		}
		c.editor(console.Cyan("❯ "), &m.draft, m.placeholder())
	}
	if m.completion.showing() {
		c.add(m.completion.lines(columns, min(c.room, menuRows))...)
	} else {
		c.line(console.Dim(strings.Repeat("─", columns)))
		c.add(m.footer(columns))
	}
	return c.Frame
}

func (m *model) placeholder() string {
	switch t := m.talk; {
	case t.ask != nil:
		return ""
	case t.joinable() && len(m.attachments) == 0 && m.claim(driver.Steer).Reach == driver.Native:
		return "Enter steers, Tab queues"
	case t.run != nil:
		return "Enter queues a message"
	}
	return "Message, / for commands, @ for files"
}

// waiting lists the messages that the log is yet to have.
func (m *model) waiting(c *canvas) {
	t := m.talk
	var lines []layout.Line
	add := func(state, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 4*c.columns)], "")
		lines = append(lines, layout.Line{console.Dim("  " + state + ": "), console.Plain(console.OneLine(text))})
	}
	for _, text := range t.steering {
		add("Steering", text)
	}
	for _, q := range t.queued {
		if t.run != nil && !slices.Contains(t.steering, q.Prompt) {
			add("Queued", q.Prompt)
		}
	}
	if more := len(lines) - waitingRows; more > 1 {
		lines = append(lines[:waitingRows], layout.Line{console.Dim(fmt.Sprintf("  and %d more", more))})
	}
	c.add(lines...)
}

// draftColumns leaves room for the mark before the draft, and for the cursor after it.
func (m *model) draftColumns() int { return m.page.Width() - 4 }

// editor adds the rows of an editor, which has the cursor.
func (c *canvas) editor(mark console.Span, e *editor.Editor, placeholder string) {
	margin := layout.Width(mark.Text)
	v := e.View(c.columns-margin-2, min(c.room, draftRows))
	more := func(n int, arrow string) {
		if n > 0 {
			c.line(console.Padding(margin), console.Dim(arrow+" "+console.Count(n, "more line")))
		}
	}
	more(v.Above, "↑")
	for i, row := range v.Rows {
		line := layout.Line{mark, console.Plain(row)}
		if i == v.Row {
			c.Cursor = &screen.Cursor{Line: len(c.Lines), Span: 2}
			if line = (layout.Line{mark, console.Plain(row[:v.Byte]), console.Plain(row[v.Byte:])}); e.Empty() {
				line[2] = console.Dim(placeholder)
			}
		}
		c.add(line)
		mark = console.Padding(margin)
	}
	more(v.Below, "↓")
}
