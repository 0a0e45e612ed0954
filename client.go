package reins

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/store"
)

// A client is a runtime as other processes see it: a lock that dies with it.
// The runs of a client that has gone are cancelled.
type client struct {
	id, dir string

	mu   sync.Mutex
	lock *flock.Flock
}

func newClient(dir string) *client { return &client{id: store.NewID("client"), dir: dir} }

func (c *client) path(id string) string { return filepath.Join(c.dir, id+".lock") }

// arrive makes the client known. One that only reads never needs to.
func (c *client) arrive() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lock == nil {
		c.lock = flock.New(c.path(c.id))
	}
	return c.lock.Lock()
}

func (c *client) leave() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lock == nil {
		return nil
	}
	err := c.lock.Close()
	_ = os.Remove(c.lock.Path()) // whoever saw it unlocked may have been quicker
	return err
}

// gone reports whether the client with that id has closed or died.
func (c *client) gone(id string) bool {
	if id == c.id {
		return false
	}
	lock := flock.New(c.path(id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}
	return free || errors.Is(err, fs.ErrNotExist)
}
