package api

import (
	"net"
	"net/http"
	"sync"
)

type connections struct {
	open sync.WaitGroup
	// unused has those that have sent nothing. Browsers open some in advance, and
	// [http.Server.Shutdown] would wait for them.
	unused sync.Map
}

func (c *connections) track(conn net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		c.open.Add(1)
		c.unused.Store(conn, nil)
	case http.StateActive:
		c.unused.Delete(conn)
	case http.StateClosed, http.StateHijacked:
		c.unused.Delete(conn)
		c.open.Done()
	}
}

func (c *connections) closeUnused() {
	for conn := range c.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}
