//go:build postgres

package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/event"
)

// A move is a home's own store, with the session "s", and a shared one to copy it to.
type move struct {
	t        *testing.T
	path     string
	from, to *Store
	Copy
}

func newMove(t *testing.T) *move {
	t.Parallel()
	m := &move{t: t, path: filepath.Join(t.TempDir(), "odd ?#% name.db"), to: must(fresh(t)(t.Context()))}
	m.from = must(Open(t.Context(), m.path))
	t.Cleanup(func() { must(0, errors.Join(m.from.Close(), m.to.Close())) })
	m.Alive = func(client string) bool { return client == "alive" }
	m.Prepare = func(context.Context, string, string) error { return nil }
	must(0, m.to.Settle(t.Context(), Home{ID: "ours"}))
	must(0, m.from.Create(t.Context(), Session{ID: "s", Name: "first"}))
	return m
}

func (m *move) run() (Copied, error) {
	from := must(Peek(m.t.Context(), m.path))
	defer from.Close()
	return m.Run(m.t.Context(), from, m.to)
}

func (m *move) say(s *Store, session, text string) {
	w := must(s.Own(m.t.Context(), session, func() {}))
	w.Append(event.Event{Data: event.MessageUser{Text: text}})
	must(0, w.Close())
}

// refused requires an error with the text, and that nothing has arrived.
func (m *move) refused(text string) {
	m.t.Helper()
	const state = `SELECT (SELECT COUNT(*) FROM sessions) + (SELECT COUNT(*) FROM events) + (SELECT COUNT(*) FROM copies)`
	before := must(one[int](m.t.Context(), m.to.db, state))
	if _, err := m.run(); !strings.Contains(fmt.Sprint(err), text) || must(one[int](m.t.Context(), m.to.db, state)) != before {
		m.t.Errorf("got %v, want %q and no change", err, text)
	}
}

func TestACopyTakesEveryColumnOfEveryTable(t *testing.T) {
	m, ctx := newMove(t), t.Context()
	const odd = "nul \x00, byte \xff, rune \U0010FF41"
	for _, table := range copiedTables() {
		row := must(rowOf(ctx, m.from.db, table.name))
		values, places := make([]any, len(row.columns)), make([]string, len(row.columns))
		for i, name := range row.columns {
			places[i] = fmt.Sprint("$", i+1)
			switch values[i] = map[string]any{
				"*sql.NullString": odd, "*sql.NullInt64": 7 + i, "*sql.NullBool": true, "*sql.NullFloat64": 0.1, "*[]uint8": []byte(odd),
			}[fmt.Sprintf("%T", row.fields[i])]; name {
			case "parent":
				values[i] = "s"
			case "text":
				values[i] = "plain"
			case "cache_read":
				values[i] = nil
			}
		}
		must(0, m.from.db.exec(ctx, `INSERT INTO `+table.name+` (`+strings.Join(row.columns, ", ")+`) VALUES (`+strings.Join(places, ", ")+`)`, values...))
	}
	m.say(m.from, "s", "ÄRGER über "+strings.Repeat("x", maxPayload))
	must(0, m.from.db.exec(ctx, `INSERT INTO blobs VALUES ('s', 'empty', 0, X'')`))
	must(0, m.from.db.exec(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`))
	before := must(os.ReadFile(m.path))

	copied := must(m.run())
	for _, table := range copiedTables() {
		row := must(rowOf(ctx, m.from.db, table.name))
		contents := func(s *Store, home string) map[string]bool {
			rows := map[string]bool{}
			must(0, each(ctx, s.db, row.fields, func() bool {
				rows[strings.ToLower(fmt.Sprintf("%q", row.values()))] = true
				return true
			}, `SELECT `+strings.Replace(strings.Join(row.columns, ", "), "home", home, 1)+` FROM `+table.name))
			return rows
		}
		want := contents(m.from, "'ours'")
		if !cmp.Equal(want, contents(m.to, "home")) || copied.Rows[table.name] != int64(len(want)) || len(want) == 0 {
			t.Errorf("%s: copied %d rows, and they differ from the %d", table.name, copied.Rows[table.name], len(want))
		}
	}
	if found := must(m.to.Sessions(ctx, Filter{Search: "ärger ÜBER"})); len(found) != 1 {
		t.Errorf("a search finds %d sessions", len(found))
	}
	if again := must(m.run()); len(again.Rows) > 0 || again.Before != 1 {
		t.Errorf("the second copy took %+v", again)
	}
	if string(before) != string(must(os.ReadFile(m.path))) || must(os.Stat(m.path+"-wal")).Size() > 0 {
		t.Error("the source has changed")
	}
}

func TestSafetyAnotherCopyBringsOnlyWhatIsNew(t *testing.T) {
	m, ctx := newMove(t), t.Context()
	must(0, m.from.Create(ctx, Session{ID: "gone"}))
	must(0, m.from.AddToken(ctx, Token{Hash: "h", Name: "ci"}))
	must(m.run())
	must(m.to.Delete(ctx, "gone"))
	must(0, m.to.RemoveToken(ctx, "h"))
	m.say(m.from, "s", "more")
	must(0, m.from.Create(ctx, Session{ID: "new"}))

	if again := must(m.run()); again.Sessions != 2 || again.Before != 1 || len(read(t, m.to)) != 1 {
		t.Errorf("got %+v, want the new session and the one that went on", again)
	}
	if _, err := m.to.Session(ctx, "gone"); !errors.Is(err, ErrNotFound) || len(must(m.to.Tokens(ctx))) > 0 {
		t.Errorf("what was deleted or revoked has come back (%v)", err)
	}
	m.say(m.to, "s", "there")
	must(m.run())
	m.say(m.from, "s", "and here")
	m.refused("session first has gone on here")
}

func TestACopyThatCannotBeWholeLeavesNothing(t *testing.T) {
	m, ctx := newMove(t), t.Context()
	m.say(m.from, "s", "hello")
	must(0, m.to.Create(ctx, Session{ID: "other", Name: "first"}))
	m.refused("another session called first")
	must(0, m.to.Rename(ctx, "other", ""))

	must(0, m.from.db.exec(ctx, `INSERT INTO queue (session, run, position, client, steers, submission) VALUES ('s', 'r', 1, 'alive', '', '{}')`))
	m.refused("session first has a run that has not ended")
	must(0, m.from.db.exec(ctx, `UPDATE queue SET client = 'dead'`))

	must(0, m.from.Create(ctx, Session{ID: "f", Group: "flow"}))
	m.Prepare = func(context.Context, string, string) error { return context.Canceled }
	m.refused("canceled")
	m.Prepare = func(context.Context, string, string) error { return m.from.Rename(ctx, "f", "late") }
	m.refused("another process wrote")
	m.Prepare = func(context.Context, string, string) error { return nil }

	must(0, m.to.db.exec(ctx, `CREATE FUNCTION spoil() RETURNS TRIGGER LANGUAGE plpgsql AS 'BEGIN NEW.model = ''x''; RETURN NEW; END'`))
	must(0, m.to.db.exec(ctx, `CREATE TRIGGER spoil BEFORE INSERT ON events FOR EACH ROW EXECUTE FUNCTION spoil()`))
	m.refused("read back differ")
	must(0, m.to.db.exec(ctx, `DROP TRIGGER spoil ON events`))

	if copied := must(m.run()); copied.Sessions != 2 || len(must(m.to.Stranded(ctx))) != 1 {
		t.Errorf("got %+v, want both sessions, with the dead process's run for a sweep", copied)
	}
}

// BenchmarkCopy copies a hundred sessions of a thousand events.
func BenchmarkCopy(b *testing.B) {
	ctx, path := b.Context(), filepath.Join(b.TempDir(), "reins.db")
	from := must(Open(ctx, path))
	defer from.Close()
	for i := range 100 {
		must(0, from.Create(ctx, Session{ID: fmt.Sprint(i)}))
		w := must(from.Own(ctx, fmt.Sprint(i), func() {}))
		for n := range 1000 {
			w.Append(event.Event{Data: event.MessageDelta{ID: fmt.Sprint(n), Text: "a few words of an answer "}})
		}
		must(0, w.Close())
	}
	var events int64
	for b.Loop() {
		to := must(fresh(b)(ctx))
		events += must(Copy{}.Run(ctx, from, to)).Rows["events"]
		must(0, to.Close())
	}
	b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
}
