package acpagent

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
)

// settling is how long a draft's file may exist before its maker has locked it.
const settling = time.Minute

// drafts are the sessions that were opened for an editor and have had no prompt.
// An editor opens one whenever it shows its panel, and may well kill us, so each
// has a locked file by which a later process finds it.
type drafts struct {
	rt  *reins.Runtime
	dir string

	mu   sync.Mutex
	held map[string]*flock.Flock
}

func newDrafts(rt *reins.Runtime, dir string) *drafts {
	return &drafts{rt: rt, dir: filepath.Join(dir, "drafts"), held: map[string]*flock.Flock{}}
}

func (d *drafts) add(id string) error {
	lock := flock.New(filepath.Join(d.dir, id))
	d.mu.Lock()
	d.held[id] = lock
	d.mu.Unlock()
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	return lock.Lock()
}

// keep makes a session one that stays, and reports whether it was a draft.
func (d *drafts) keep(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	lock := d.held[id]
	if delete(d.held, id); lock != nil {
		release(lock)
	}
	return lock != nil
}

// release ignores errors, since the next sweep tries again.
func release(lock *flock.Flock) {
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}

// discard deletes s if it is a draft.
func (d *drafts) discard(ctx context.Context, s *reins.Session) error {
	if !d.keep(s.ID()) {
		return nil
	}
	return d.deleteUnused(ctx, s.ID())
}

// deleteUnused spares a session that another face has named or used meanwhile.
func (d *drafts) deleteUnused(ctx context.Context, id string) error {
	var info reins.SessionInfo
	s, err := d.rt.Session(ctx, id)
	if err == nil {
		info, err = s.Info(ctx)
	}
	if err == nil && info.LastSeq == 0 && info.Name == "" {
		err = s.Delete(ctx)
	}
	if errors.Is(err, reins.ErrNotFound) || errors.Is(err, reins.ErrBusy) {
		return nil
	}
	return err
}

// sweep discards the drafts of processes that have died.
func (d *drafts) sweep(ctx context.Context) error {
	entries, err := os.ReadDir(d.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info == nil || time.Since(info.ModTime()) < settling {
			continue
		}
		lock := flock.New(filepath.Join(d.dir, entry.Name()))
		if abandoned, _ := lock.TryLock(); abandoned {
			err = errors.Join(err, d.deleteUnused(context.WithoutCancel(ctx), entry.Name()))
			release(lock)
		}
	}
	return err
}
