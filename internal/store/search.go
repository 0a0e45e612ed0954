package store

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The index finds a word at a cost that grows with the messages that hold it. So for a
// common word it is quicker to read the latest sessions until the list is full.
const (
	// commonTexts is how many messages make a word common.
	commonTexts = 3000
	// skimFactor bounds the sessions that are read, as a multiple of those that are wanted.
	skimFactor = 50
)

// A word is one of a search.
type word struct {
	text string
	// common is also set for one that is too short for the index.
	common bool
}

func (w word) short() bool    { return utf8.RuneCountInString(w.text) < 3 }
func (w word) phrase() string { return `"` + strings.ReplaceAll(fold(w.text), `"`, `""`) + `"` }

func (s *Store) words(ctx context.Context, search string) (words []word, err error) {
	for text := range strings.FieldsSeq(strings.ReplaceAll(search, "\x00", " ")) { // a NUL would end the query
		w := word{text: text}
		switch {
		case w.short():
			w.common = true
		case s.Shared():
			w.common, err = one[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM texts WHERE text LIKE $1 OFFSET $2)`, holding(fold(text)), commonTexts)
		default:
			w.common, err = optional(one[bool](ctx, s.db, `SELECT TRUE FROM trigrams WHERE trigrams MATCH $1 LIMIT 1 OFFSET $2`, w.phrase(), commonTexts))
		}
		if err != nil {
			return nil, err
		}
		words = append(words, w)
	}
	return words, nil
}

// search lists the sessions of a selection that hold every word.
func (s *Store) search(ctx context.Context, sel selection, words []word, limit int) ([]Session, error) {
	read := sel
	for _, w := range words {
		if w.common {
			read = s.readFor(read, w)
		} else {
			read = s.lookUp(read, w)
		}
	}
	if len(words) == 0 || read.among != "" {
		return s.list(ctx, read, limit)
	}
	if limit > 0 {
		latest := sel
		offset := latest.bind(` LIMIT 1 OFFSET ?`, int64(limit)*skimFactor)
		oldest, err := optional(one[int64](ctx, s.db, `SELECT updated FROM sessions `+latest.clauses()+offset, latest.args...))
		if err != nil {
			return nil, err
		}
		if found, err := s.list(ctx, read.and(`updated >= ?`, oldest), limit); err != nil || oldest == 0 || len(found) == limit {
			return found, err
		}
	}
	for _, w := range words {
		sel = s.lookUp(sel, w)
	}
	return s.list(ctx, sel, limit)
}

// readFor keeps the sessions that hold a word, by reading each up to the word.
func (s *Store) readFor(sel selection, w word) selection {
	named, imported := s.beyondTexts(&sel, w)
	return sel.and(`(`+named+` OR EXISTS (SELECT 1 FROM texts WHERE session = s.id AND `+s.holds(`text`)+`)
		OR EXISTS (`+imported+` AND u.session = s.id))`, fold(w.text))
}

// lookUp keeps the sessions that hold a word, by finding all its messages.
func (s *Store) lookUp(sel selection, w word) selection {
	named, imported := s.beyondTexts(&sel, w)
	var indexed string
	switch {
	case s.Shared():
		indexed = sel.bind(`text LIKE ?`, holding(fold(w.text)))
	case w.short():
		indexed = sel.bind(s.holds(`text`), fold(w.text))
	default:
		indexed = sel.bind(`rowid IN (SELECT rowid FROM trigrams WHERE trigrams MATCH ?)`, w.phrase())
	}
	return sel.only(`SELECT session FROM texts WHERE ` + indexed + ` UNION ALL ` + imported +
		` UNION ALL SELECT id FROM sessions WHERE name > '' AND ` + named)
}

// beyondTexts returns the condition that a word is in a session's name, and a query for
// the sessions that have it in a message which is not indexed. Only ASCII is folded in these.
func (s *Store) beyondTexts(sel *selection, w word) (named, imported string) {
	like, text := `LIKE`, `e.data ->> 'text'`
	if s.Shared() {
		like, text = `ILIKE`, `replace(e.data, '\u0000', '\u0020')::json ->> 'text'`
	}
	lowered := strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToLower(r)
		}
		return r
	}, w.text)
	named = sel.bind(`name `+like+` ? ESCAPE '\'`, holding(clip(lowered, longestPattern)))
	imported = sel.bind(`SELECT session FROM unindexed u WHERE EXISTS (SELECT 1 FROM events e
		WHERE e.session = u.session AND e.seq >= u.first_seq AND
		CASE WHEN e.type IN ('message.user', 'message.completed') THEN `+s.holds(`lower(`+text+`)`)+` END)`, lowered)
	return named, imported
}

// longestPattern is longer than any name, and shorter than what SQLite refuses.
const longestPattern = 4096

// holds returns the condition that some text has ? in it.
func (s *Store) holds(text string) string {
	if s.Shared() {
		return `strpos(` + text + `, ?) > 0`
	}
	return `instr(` + text + `, ?) > 0`
}

// holding returns the pattern of LIKE for any text that has part in it.
func holding(part string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(part) + "%"
}
