// Package importer appends turns that happened elsewhere to a session's log:
// those of a harness's own session, and those of an export.
package importer

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

const (
	// runPrefix tells the ids of imported runs from those of the runs that Reins did.
	runPrefix = "imp"
	// commitBytes is how much gathers before a commit.
	commitBytes = 1 << 20
	deltaBytes  = 64 << 10
)

// A Report says what an import did.
type Report struct {
	// Runs counts those that it added.
	Runs    int
	Notices []string
}

// A scribe writes whole messages and calls as well-formed runs.
type scribe struct {
	*store.Backlog
	// at has the envelope of the next event. Its Run is empty between runs.
	at     event.Event
	lastID int
	answer string
	runs   int
}

// when sets the time and the source of the events to come. An unknown time is the last one.
func (s *scribe) when(t time.Time, source event.Source) {
	s.at.Source = source
	if !normalize.Time(t).IsZero() {
		s.at.Time = t
	} else if s.at.Time.IsZero() {
		s.at.Time = time.Now()
	}
}

func (s *scribe) write(data event.Data) {
	s.at.Data = data
	s.Append(s.at)
}

func (s *scribe) running() bool { return s.at.Run != "" }

func (s *scribe) begin(run string, started event.RunStarted) {
	s.at.Run, s.lastID, s.answer = run, 0, ""
	s.runs++
	started.Mode = "agent"
	s.write(started)
}

func (s *scribe) end(ending event.Data) {
	if completed, ok := ending.(event.RunCompleted); ok {
		completed.Text = s.answer
		ending = completed
	}
	s.write(ending)
	s.at.Run = ""
}

func (s *scribe) newID(kind string) string {
	s.lastID++
	return s.at.Run + "." + kind + strconv.Itoa(s.lastID)
}

func (s *scribe) ask(text string, attachments []event.Attachment) {
	s.write(event.MessageUser{ID: s.newID("u"), Text: valid(text), Attachments: attachments})
}

func (s *scribe) say(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	id := s.newID("m")
	s.answer = valid(text)
	inPieces(s.answer, func(piece string) { s.write(event.MessageDelta{ID: id, Text: piece}) })
	s.write(event.MessageCompleted{ID: id, Text: s.answer})
}

// inPieces cuts text to the size of deltas, between characters.
func inPieces(text string, take func(string)) {
	for text != "" {
		n := min(len(text), deltaBytes)
		for n < len(text) && !utf8.RuneStart(text[n]) {
			n--
		}
		take(text[:n])
		text = text[n:]
	}
}

func valid(text string) string {
	if utf8.ValidString(text) { // which is much the quicker
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// openCall starts a call, and returns its id. That is our own, since some
// models give every call the same.
func (s *scribe) openCall(call event.Tool) string {
	call.ID, call.Kind, call.Output, call.ExitCode = s.newID("c"), kind(call), "", nil
	if len(call.Input) == 0 {
		call.Input = nil
	} else if !wire.Valid(call.Input) {
		call.Input, _ = wire.Marshal(string(call.Input)) // any string can be
	}
	s.write(event.ToolStarted(call))
	return call.ID
}

func (s *scribe) closeCall(id string, call event.Tool, failed bool) {
	call.ID, call.Kind, call.Input = id, kind(call), nil
	if failed || *cmp.Or(call.ExitCode, new(0)) != 0 {
		s.write(event.ToolFailed(call))
	} else {
		s.write(event.ToolCompleted(call))
	}
}

func kind(call event.Tool) event.Kind {
	switch call.Kind {
	case event.Read, event.Edit, event.Shell, event.Fetch:
		return call.Kind
	}
	return event.Other
}
