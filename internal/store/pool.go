package store

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
)

// maxStatements is well over the fixed queries, and bounds those that are put together.
const maxStatements = 256

// A pool keeps its queries prepared, as parsing one takes longer than running it.
type pool struct {
	*sql.DB
	statements sync.Map // by their text
	count      atomic.Int32
}

func (p *pool) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	statement, ok := p.statements.Load(query)
	if !ok {
		if p.count.Load() >= maxStatements {
			return p.DB.QueryContext(ctx, query, args...)
		}
		prepared, err := p.PrepareContext(ctx, query) // the database closes it
		if err != nil {
			return nil, err
		}
		p.count.Add(1)
		statement, _ = p.statements.LoadOrStore(query, prepared)
	}
	return statement.(*sql.Stmt).QueryContext(ctx, args...)
}
