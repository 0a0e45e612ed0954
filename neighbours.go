package reins

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/store"
)

// neighbours are the [peers] of a home's own store. Each holds what it has by a
// file lock, which dies with it.
type neighbours struct {
	id, dir string

	mu   sync.Mutex
	lock *flock.Flock
}

const clientPrefix = "client"

func newNeighbours(dir string) *neighbours {
	return &neighbours{id: store.NewID(clientPrefix), dir: dir}
}

func (n *neighbours) path(id string) string { return filepath.Join(n.dir, id+".lock") }

func (n *neighbours) self() client { return client{n.id, store.ForLife{}} }

func (n *neighbours) arrive(context.Context) (client, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lock == nil {
		n.lock = flock.New(n.path(n.id))
	}
	return n.self(), n.lock.Lock()
}

func (n *neighbours) leave() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.lock == nil {
		return nil
	}
	err := n.lock.Close()
	_ = os.Remove(n.lock.Path()) // whoever saw it unlocked may have been quicker
	n.forgetTheDead()
	return err
}

// forgetTheDead removes the locks of clients that were killed with no run in a queue,
// and that nobody would ever ask about.
func (n *neighbours) forgetTheDead() {
	entries, _ := os.ReadDir(n.dir)
	for _, entry := range entries {
		id, isLock := strings.CutSuffix(entry.Name(), ".lock")
		if !isLock || !strings.HasPrefix(id, clientPrefix+"_") {
			continue
		}
		// A young one may be about to be locked.
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Minute {
			n.gone(context.Background(), id)
		}
	}
}

func (n *neighbours) gone(_ context.Context, id string) bool {
	if id == n.id {
		return false
	}
	lock := flock.New(n.path(id), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = lock.Close()
		_ = os.Remove(lock.Path())
	}
	return free || errors.Is(err, fs.ErrNotExist)
}

func (n *neighbours) claim(ctx context.Context, s *Session) (*claim, error) {
	if err := os.MkdirAll(s.home(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.home(), "owner.lock"))
	if free, err := lock.TryLock(); !free {
		return nil, err
	}
	log, err := s.rt.store.Own(ctx, s.id, s.bell.Announce)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &claim{n.self(), log, lock.Close}, nil
}

func borrowLock(s *Session) string { return filepath.Join(s.home(), "borrow.lock") }

func (*neighbours) reserve(ctx context.Context, s *Session) (release func() error, err error) {
	if err := os.MkdirAll(s.home(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(borrowLock(s))
	_, err = lock.TryLockContext(ctx, borrowAgain)
	return lock.Close, err
}

func (*neighbours) wanted(_ context.Context, s *Session) bool {
	lock := flock.New(borrowLock(s), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

func (n *neighbours) bell(session string) bell.Bell {
	return bell.New(filepath.Join(n.dir, session+".sock"))
}

func (*neighbours) lookAgain() time.Duration { return glance }
