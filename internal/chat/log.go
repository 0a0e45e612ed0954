package chat

import (
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/chat/layout"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// A log puts a session's events on the page, as `reins run` shows them but for
// the model's words, which it lays out.
type log struct {
	*render.Transcript
	page *page
	// speech is the message or thought that came last, and speaker an empty delta of it.
	speech  layout.Markdown
	speaker event.Data
	// streamed are the open messages that have had a delta.
	streamed map[string]bool
}

func newLog(p *page, scripted bool) *log {
	t := &render.Transcript{Answers: p.Stream, Activity: p.Stream, Replay: true, Terse: true, Scripted: scripted}
	t.Layout = func(text string, markdown bool, columns int) []layout.Line {
		if !markdown {
			return layout.Plain(text, columns)
		}
		whole := layout.Markdown{Columns: columns, Marked: !p.Color()}
		return append(whole.Write(text), whole.Flush()...)
	}
	return &log{Transcript: t, page: p, streamed: map[string]bool{}}
}

// show takes one of the session's own events.
func (l *log) show(e event.Event) {
	switch d := e.Data.(type) {
	case event.MessageDelta:
		l.streamed[d.ID] = true
		l.say(event.MessageDelta{ID: d.ID}, console.Plain(d.Text))
	case event.ThoughtDelta:
		l.say(event.ThoughtDelta{ID: d.ID}, console.Dim(d.Text))
	case event.MessageCompleted:
		if !l.streamed[d.ID] { // a recap has no deltas
			l.say(event.MessageDelta{ID: d.ID}, console.Plain(d.Text))
		}
		delete(l.streamed, d.ID)
		l.settle()
	case event.Progress, event.ToolDelta, event.UsageUpdated, event.ContextUpdated, event.Native, event.Unknown:
	default:
		l.settle()
		l.Show(e)
	}
}

func (l *log) say(speaker event.Data, words console.Span) {
	if words.Text == "" {
		return
	}
	if speaker != l.speaker {
		l.settle()
		l.speaker, l.speech = speaker, layout.Markdown{Marked: !l.page.Color(), Style: console.Span{}.And(words)}
	}
	l.speech.Columns = l.page.Width()
	l.Show(event.Event{Data: speaker}) // which sets it off from what came before
	l.page.lines(l.speech.Write(words.Text))
}

// settle puts the words that are held on the page.
func (l *log) settle() {
	l.speech.Columns = l.page.Width()
	l.page.lines(l.speech.Flush())
}

// open returns the words that are held.
func (l *log) open() []layout.Line {
	l.speech.Columns = l.page.Width()
	return l.speech.Open()
}
