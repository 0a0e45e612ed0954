package drivertest

import (
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

func checkSessionList(t *trial) {
	id := t.shelve()
	sessions, err := t.rt.NativeSessions(t.ctx, subject, t.work)
	t.must(err)
	t.observe("the workspace has %d native sessions", len(sessions))
	listed := count(sessions, func(s driver.NativeSession) bool { return s.ID == id })
	t.require(listed == 1, "the conversation's native session %s is listed %d times in %+v", id, listed, sessions)

	elsewhere, err := t.rt.NativeSessions(t.ctx, subject, t.home)
	t.must(err)
	t.require(len(elsewhere) == 0, "another folder has the sessions %+v", elsewhere)
}

func checkHistoryRead(t *trial) {
	id, requests := t.shelve(), len(t.model.Requests())
	var read []utterance
	var edits int
	for e, err := range t.rt.NativeHistory(t.ctx, subject, t.work, id) {
		t.must(err)
		switch data := e.Data.(type) {
		case event.MessageUser:
			read = append(read, utterance{word: data.Text})
		case event.MessageCompleted:
			read = append(read, utterance{data.Text, true})
		case event.Notice:
			t.require(false, "the history was not read whole: %s", data.Text)
		case event.ToolCompleted:
			if data.Kind == event.Edit {
				edits++
			}
		}
	}
	t.observe("read %d messages and %d edits", len(read), edits)
	t.require(len(t.model.Requests()) == requests, "reading the history called the model")
	t.require(edits > 0, "the history lacks the first turn's edit")
	for _, said := range t.mainChat().said {
		at := slices.IndexFunc(read, func(u utterance) bool {
			return u.assistant == said.assistant && strings.Contains(u.word, said.word)
		})
		t.require(at >= 0, "the history lacks %v, or has it out of order", said)
		read = read[at:] // a harness may merge a steering message with the prompt
	}
}

// shelve returns the main conversation's native id, once no process holds it.
func (t *trial) shelve() string {
	c := t.mainChat()
	t.restart()
	t.stage = driver.Discovered
	return c.nativeID
}
