package store

import (
	"context"
	"errors"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// An Origin is another place that has turns of a session: a native session, or
// with no Harness, the session that an export was made of.
type Origin struct {
	Harness, ID string
	Session     string
	// Name and Parent are those of the session.
	Name, Parent string
	// Home is the one in which it was first seen.
	Home string
}

const selectOrigins = `SELECT o.harness, o.id, s.id, COALESCE(s.name, ''), COALESCE(s.parent, ''), o.home
	FROM sessions s JOIN origins o ON o.session = s.id `

func (o *Origin) fields() []any {
	return []any{&o.Harness, &o.ID, &o.Session, &o.Name, &o.Parent, &o.Home}
}

// meansTheSame is a condition on an origin: that its id means in the home $2 what it
// did where it was seen. Short ids may be alike by chance.
const meansTheSame = `(o.home = $2 OR length(o.id) >= 16)`

// Origins returns those of the sessions in a workspace.
func (s *Store) Origins(ctx context.Context, dir string) ([]Origin, error) {
	return all(ctx, s.db, (*Origin).fields, selectOrigins+`WHERE s.dir = $1 AND `+meansTheSame+` ORDER BY s.created`, dir, s.home)
}

// OriginsOf returns those of one session.
func (s *Store) OriginsOf(ctx context.Context, session string) ([]Origin, error) {
	return all(ctx, s.db, (*Origin).fields, selectOrigins+`WHERE s.id = $1`, session)
}

// CreateFrom is [Store.Create] for a session with an origin. If the workspace has
// one with that origin already, it returns that one's id, and creates nothing.
func (s *Store) CreateFrom(ctx context.Context, session Session, o Origin) (id string, err error) {
	err = s.write(ctx, func(tx *batch) {
		tx.lock("origin " + o.ID)
		id, tx.err = optional(one[string](ctx, tx.tx, `SELECT s.id FROM sessions s JOIN origins o ON o.session = s.id
			WHERE s.dir = $1 AND o.harness = $3 AND o.id = $4 AND `+meansTheSame, session.Dir, s.home, o.Harness, o.ID))
		if id != "" {
			return
		}
		id = session.ID
		tx.execOr(ErrNameTaken, `INSERT INTO sessions (id, name, dir, settings, created, updated, home)
			VALUES ($1, NULLIF($2, ''), $3, $4, $5, $5, $6) ON CONFLICT DO NOTHING`,
			id, session.Name, session.Dir, session.Settings, time.Now().UnixMicro(), s.home)
		tx.mark(id, o, Place{Begun: true})
	})
	return id, err
}

// A Place is how far a native history has been imported.
type Place struct {
	// Begun is unset for a native session that Reins began and has never read.
	Begun bool `json:"begun,omitzero"`
	// Items counts what has been read, and Mark identifies the last of that.
	Items int64  `json:"items,omitzero"`
	Mark  string `json:"mark,omitzero"`
	// Logged is set if that item is of a turn that the log had by itself.
	Logged bool `json:"logged,omitzero"`
	// Bytes is the size of all that has been read.
	Bytes int64 `json:"bytes,omitzero"`
	// Seq is where the log ended, and Read the time, when it was last read to its end.
	Seq  int64     `json:"seq,omitzero"`
	Read time.Time `json:"read,omitzero"`
}

// Place returns that of an origin of o.Session.
func (s *Store) Place(ctx context.Context, o Origin) (p Place, err error) {
	text, err := one[[]byte](ctx, s.db, `SELECT place FROM origins WHERE session = $1 AND harness = $2 AND id = $3`,
		o.Session, o.Harness, o.ID)
	if err == nil {
		err = wire.Unmarshal(text, &p)
	}
	return p, err
}

func (b *batch) mark(session string, o Origin, p Place) {
	text, err := wire.Marshal(p)
	b.require(err == nil, err)
	b.exec(`INSERT INTO origins (session, harness, id, place, home) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (session, harness, id) DO UPDATE SET place = excluded.place`, session, o.Harness, o.ID, string(text), b.home)
}

// remember keeps a binding's native session as an origin, which outlasts the binding.
func (b *batch) remember(session string, binding Binding) {
	if binding.NativeID != "" && binding.Parent == "" {
		b.exec(`INSERT INTO origins (session, harness, id, home) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			session, binding.Harness, binding.NativeID, b.home)
	}
}

// A Period is a run that has ended, and when it was.
type Period struct {
	Run
	// Start and End are in Unix microseconds.
	Start, End int64
	// Died is set if End is only when the run was found dead, and Moved if
	// more than one harness had a part in it.
	Died, Moved bool
}

// Periods returns those of a session's runs that began after a Seq, in order.
func (s *Store) Periods(ctx context.Context, session string, after int64) ([]Period, error) {
	var (
		periods   []Period
		period    Period
		failure   []byte
		decodeErr error
	)
	err := each(ctx, s.db, append(period.fields(), &period.Start, &period.End, &period.Moved, &failure), func() bool {
		var failed event.RunFailed
		decodeErr = wire.Unmarshal(failure, &failed)
		period.Died = failed.Code == event.CodeInterrupted
		periods = append(periods, period)
		return decodeErr == nil
	}, `SELECT r.id, r.harness, r.first_seq, r.last_seq, a.time, z.time,
		a.harness <> z.harness OR r.id NOT LIKE 'imp%' AND EXISTS (SELECT 1 FROM events e WHERE e.session = r.session
			AND e.seq BETWEEN r.first_seq AND r.last_seq AND e.type = 'harness.switched' AND e.harness <> a.harness),
		CASE z.type WHEN 'run.failed' THEN z.data ELSE '{}' END
		FROM runs r JOIN events a ON a.session = r.session AND a.seq = r.first_seq
		JOIN events z ON z.session = r.session AND z.seq = r.last_seq
		WHERE r.session = $1 AND r.first_seq > $2 ORDER BY r.first_seq`, session, after)
	return periods, errors.Join(err, decodeErr)
}
