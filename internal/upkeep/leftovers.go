package upkeep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/store"
)

// settled is far longer than it takes to lock or to record a file that was just made.
const settled = time.Hour

// A leftover is a file or a folder that nothing needs.
type leftover struct {
	path   string
	remove func() error
}

// leftovers finds those of this home. A worktree is never one: it may hold work.
func leftovers(ctx context.Context, rt *reins.Runtime) (found []leftover, err error) {
	home := backstage.UpkeepOf(rt)
	add := func(path string) { found = append(found, leftover{path, func() error { return os.RemoveAll(path) }}) }
	for _, path := range settledIn(home.RunDir) {
		name := filepath.Base(path)
		session, socket := strings.CutSuffix(name, ".sock")
		// A lock with an id is one process's. Any other is shared, and must stay.
		pulse := strings.HasSuffix(name, ".lock") && strings.Contains(name, "_")
		if pulse && !held(path) || socket && !held(filepath.Join(home.SessionsDir, session, "owner.lock")) {
			add(path)
		}
	}

	// The home's files serve every store that it has used, and what another of them
	// needs is not known here. A shared one has a record of what a deletion has left.
	if lease.HasHomeID(home.DataDir) {
		return found, nil
	}
	st := backstage.Of(rt).Store
	for _, path := range settledIn(home.SessionsDir) {
		if id := filepath.Base(path); strings.HasPrefix(id, "ses_") && !held(filepath.Join(path, "owner.lock")) {
			if _, err := st.Session(ctx, id); errors.Is(err, store.ErrNotFound) {
				add(path)
			}
		}
	}
	for _, path := range settledIn(filepath.Join(home.DataDir, "checkpoints")) {
		if repo := filepath.Base(path); filepath.Ext(repo) == "" {
			if states, err := st.States(ctx, repo); err == nil && len(states) == 0 {
				found = append(found, leftover{path, func() error { return home.PruneCheckpoints(ctx, repo) }})
			}
		}
	}
	return found, ctx.Err()
}

// settledIn returns the paths in a folder that have not changed for a while.
func settledIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // the home may never have needed it
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > settled {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
