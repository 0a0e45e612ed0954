package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
)

// maxPipelined bounds the statements that wait to be sent.
const maxPipelined = 4096

// A committer numbers its transactions in the table commits. PostgreSQL's own
// transaction ids would not do: after a crash it may give one out again.
type committer struct {
	id     string
	serial int64
}

var errVoided = errors.New("the transaction was given up")

// begin makes the transaction one that [committer.settle] can ask about.
func (c *committer) begin(b *batch) {
	c.serial += 2
	b.exec(`BEGIN`)
	b.execOr(errVoided, `INSERT INTO commits VALUES ($1, $2) ON CONFLICT (writer)
		DO UPDATE SET serial = $2, used = now() WHERE commits.serial < $2`, c.id, c.serial)
}

// settle reports whether the last transaction has committed. If not, it takes
// the next serial, so that it never will, even if it is still on its way.
func (c *committer) settle(ctx context.Context, conn *pgx.Conn) (committed bool, _ error) {
	err := conn.QueryRow(ctx, `INSERT INTO commits VALUES ($1, $2::bigint + 1) ON CONFLICT (writer)
		DO UPDATE SET serial = CASE commits.serial WHEN $2 THEN $2 ELSE excluded.serial END
		RETURNING serial = $2`, c.id, c.serial).Scan(&committed)
	return committed, err
}

func (db *postgres) write(ctx context.Context, fill func(*batch)) error {
	var c *committer
	select {
	case c = <-db.writers:
		defer func() { db.writers <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	db.wrote.Store(true)

	// The caller can stop the wait for the server, but not while a commit is in doubt.
	var doubt bool
	try := func(conn *pgx.Conn) error {
		if doubt {
			if committed, err := c.settle(db.open, conn); committed || err != nil {
				return err
			}
			if doubt = false; ctx.Err() != nil {
				return ctx.Err()
			}
		}
		tx := &pipeline{conn: conn}
		b := batch{ctx: db.open, tx: tx, shared: true}
		c.begin(&b)
		fill(&b)
		if doubt = b.err == nil; doubt {
			b.exec(`COMMIT`)
			b.err = tx.flush(db.open)
			doubt = conn.IsClosed()
		}
		if b.err != nil && conn.PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(db.open, `ROLLBACK`) // or else the pool drops the connection
		}
		return b.err
	}
	err := db.retry(ctx, try)
	if err != nil && doubt && ctx.Err() != nil {
		err = db.retry(db.open, try)
	}
	if err != nil && doubt {
		return fmt.Errorf("%w (the last write may have been stored)", err)
	}
	return err
}

// A pipeline is a transaction that sends its statements together, once a result
// is needed. One that needs none takes a single round trip, and so holds no lock
// while this process could be frozen.
type pipeline struct {
	conn    *pgx.Conn
	waiting pgx.Batch
	// unchanged has the argument of send for each statement that waits.
	unchanged []error
	err       error
}

func (p *pipeline) queue(s statement, unchanged error) {
	if unchanged != nil {
		s.sql = `WITH changed AS (` + s.sql + ` RETURNING 1) SELECT require_change(count(*)) FROM changed`
	}
	p.waiting.Queue(s.sql, escapeAll(s.args)...)
	p.unchanged = append(p.unchanged, unchanged)
}

func (p *pipeline) send(ctx context.Context, s statement, unchanged error) error {
	if p.waiting.Len() >= maxPipelined {
		p.err = p.flush(ctx)
	}
	p.queue(s, unchanged)
	return p.err
}

func (p *pipeline) flush(ctx context.Context) error {
	return p.exchange(ctx, func(results pgx.BatchResults) error {
		_, err := results.Exec()
		return err
	})
}

func (p *pipeline) count(ctx context.Context, s statement) (changed int64, _ error) {
	p.queue(s, nil)
	err := p.exchange(ctx, func(results pgx.BatchResults) error {
		tag, err := results.Exec()
		changed = tag.RowsAffected()
		return err
	})
	return changed, err
}

func (p *pipeline) query(ctx context.Context, s statement, fields []any, more func() bool) error {
	var found table
	p.queue(s, nil)
	err := p.exchange(context.WithoutCancel(ctx), func(results pgx.BatchResults) (err error) {
		rows, _ := results.Query() // rows has the error
		found, err = receive(rows)
		return err
	})
	if err != nil {
		return err
	}
	return found.scan(p.conn.TypeMap(), fields, more)
}

// exchange sends what waits, and leaves the result of the last statement to readLast.
func (p *pipeline) exchange(ctx context.Context, readLast func(pgx.BatchResults) error) error {
	waiting, unchanged := p.waiting, p.unchanged
	p.waiting, p.unchanged = pgx.Batch{}, nil
	if p.err != nil {
		return p.err
	}
	results := p.conn.SendBatch(ctx, &waiting)
	for i := 0; i < len(unchanged) && p.err == nil; i++ {
		if i < len(unchanged)-1 {
			_, p.err = results.Exec()
		} else {
			p.err = readLast(results)
		}
		if unchanged[i] != nil && sqlState(p.err) == pgerrcode.NoDataFound {
			p.err = unchanged[i]
		}
	}
	if err := results.Close(); p.err == nil {
		p.err = err
	}
	return p.err
}
