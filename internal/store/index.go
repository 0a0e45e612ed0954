package store

import (
	"strings"
	"unicode"

	"github.com/reins/reins/event"
)

// index makes a message one that a search finds.
func (b *batch) index(session, text string) {
	text = fold(clip(text, maxPayload))
	b.exec(`INSERT INTO texts (session, text) VALUES ($1, $2)`, session, text)
	if !b.shared { // a trigger would make SQLite write the index out after each message
		b.exec(`INSERT INTO trigrams (rowid, text) VALUES (last_insert_rowid(), $1)`, text)
	}
}

// forkTexts indexes the messages that a fork has.
func (b *batch) forkTexts(parent, fork string) {
	b.exec(`INSERT INTO texts (session, text) SELECT $2, text FROM texts WHERE session = $1 ORDER BY rowid
		LIMIT (SELECT COUNT(*) FROM events WHERE session = $2 AND type IN ($3, $4))`,
		parent, fork, event.MessageUser{}.Type(), event.MessageCompleted{}.Type())
	if !b.shared {
		b.exec(`INSERT INTO trigrams (rowid, text) SELECT rowid, text FROM texts WHERE session = $1`, fork)
	}
}

// unindex must come before a session is deleted.
func (b *batch) unindex(session string) {
	if !b.shared {
		b.exec(`INSERT INTO trigrams (trigrams, rowid, text) SELECT 'delete', rowid, text FROM texts WHERE session = $1`, session)
	}
}

// fold gives all the cases of a letter one form.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.SimpleFold(r) == r { // such as the Turkish i's, which pair with no other
			return r
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, text)
}
