package store

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// index makes a message one that a search finds.
func (b *batch) index(session, text string) {
	if text = clip(text, maxPayload); b.shared {
		text = fold(text)
	}
	b.exec(`INSERT INTO texts VALUES ($1, $2)`, session, text)
}

// fold gives all the cases of a letter one form, as SQLite's trigrams do.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.SimpleFold(r) == r { // such as the Turkish i's, which pair with no other
			return r
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, text)
}

// mentions adds the condition that a word is in a session's name or messages.
// Each ? of a clause stands for its argument.
func (s *Store) mentions(word string, add func(clause string, arg any)) {
	find, text := `instr`, `e.data ->> 'text'`
	if s.Shared() {
		find, text = `strpos`, `replace(e.data, '\u0000', '\u0020')::json ->> 'text'`
	}
	// In the collation of these columns, lower changes only ASCII.
	has := func(column string) string { return find + `(lower(` + column + `), ?) > 0` }
	lowered := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, word)

	add(` AND (`+has(`name`)+` OR id IN (SELECT session FROM unindexed u WHERE EXISTS (SELECT 1 FROM events e
		WHERE e.session = u.session AND e.seq >= u.first_seq AND
		CASE WHEN e.type IN ('message.user', 'message.completed') THEN `+has(text)+` END))`, lowered)
	const indexed = ` OR id IN (SELECT session FROM texts WHERE `
	switch {
	case s.Shared():
		add(indexed+`text LIKE ?))`, "%"+strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(fold(word))+"%")
	case utf8.RuneCountInString(word) < 3: // too short for a trigram
		add(indexed+has(`text`)+`))`, lowered)
	default:
		add(indexed+`texts MATCH ?))`, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`)
	}
}
