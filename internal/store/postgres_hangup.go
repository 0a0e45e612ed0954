package store

import (
	"context"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
)

// HangUp ends every read and write of a shared store, and closes all its connections,
// for good. Nothing else ends the wait for a server that takes data and never answers.
func (s *Store) HangUp() {
	s.pg.shut()
	s.pg.cut()
}

// dialWhile makes connections that are closed when wired ends.
func dialWhile(wired context.Context, dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if wired.Err() != nil {
			return nil, net.ErrClosed
		}
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &tiedConn{conn, context.AfterFunc(wired, func() { _ = conn.Close() })}, nil
	}
}

type tiedConn struct {
	net.Conn
	untie func() bool
}

func (c *tiedConn) Close() error {
	c.untie()
	return c.Conn.Close()
}
