package store

import (
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const titleBytes = 120

// insert stores an event, and keeps the tables that index the log in step.
func (b *batch) insert(e event.Event) logged {
	data, err := wire.Marshal(e.Data)
	if err == nil && len(data) > maxPayload {
		data, err = b.spool(&e, data)
	}
	b.require(err == nil, err)
	b.log(e, data)

	switch d := e.Data.(type) {
	case event.RunStarted:
		b.exec(`INSERT INTO runs (session, id, harness, first_seq) VALUES ($1, $2, $3, $4)`,
			e.Session, e.Run, e.Source.Harness, e.Seq)
	case event.MessageUser:
		b.exec(`UPDATE runs SET turn = TRUE WHERE session = $1 AND id = $2`, e.Session, e.Run)
		b.exec(`UPDATE sessions SET updated = $2, title = COALESCE(NULLIF(title, ''), $3) WHERE id = $1`,
			e.Session, e.Time.UnixMicro(), title(d.Text))
		b.index(e.Session, d.Text)
	case event.MessageCompleted:
		b.index(e.Session, d.Text)
	case event.RequestOpened:
		b.exec(`INSERT INTO requests (session, id, seq) VALUES ($1, $2, $3)`, e.Session, d.ID, e.Seq)
	case event.RequestResolved:
		b.exec(`UPDATE requests SET decision = $3 WHERE session = $1 AND id = $2`, e.Session, d.ID, d.Decision)
	case event.RunCompleted:
		b.end(e, false)
	case event.RunFailed:
		b.end(e, d.Unsent)
	case event.RunCancelled:
		b.end(e, d.Unsent)
	}
	return newLogged(e, data)
}

func (b *batch) log(e event.Event, data []byte) {
	b.exec(`INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		e.Session, e.Seq, e.Time.UnixMicro(), e.Type(), e.Run, e.Source.Harness, e.Source.Model, e.Blob, string(data),
		e.Parent.Session, e.Parent.Run, e.Parent.Path)
}

// title returns the start of a prompt, on one line.
func title(prompt string) string {
	prompt = strings.TrimSpace(prompt)
	line := strings.Join(strings.Fields(clip(prompt, titleBytes)), " ")
	if len(prompt) > titleBytes {
		line += "…"
	}
	return line
}

func (b *batch) end(e event.Event, unsent bool) {
	b.exec(`UPDATE runs SET last_seq = $3, turn = turn AND NOT $4, harness = $5 WHERE session = $1 AND id = $2`,
		e.Session, e.Run, e.Seq, unsent, e.Source.Harness)
	b.exec(`DELETE FROM queue WHERE session = $1 AND run = $2`, e.Session, e.Run)
	b.exec(`UPDATE sessions SET updated = $2 WHERE id = $1`, e.Session, e.Time.UnixMicro())
}
