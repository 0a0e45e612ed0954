package reins

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/reins/reins/internal/backstage"
)

func init() {
	backstage.UpkeepOf = func(runtime any) backstage.Upkeep {
		rt := runtime.(*Runtime)
		return backstage.Upkeep{
			DataDir: rt.dataDir, OwnStore: rt.ownStore(), RunDir: rt.runDir(), SessionsDir: rt.sessionHome(""),
			CheckUnused: rt.checkUnused, PruneCheckpoints: rt.pruneCheckpoints, PinCheckpoints: rt.pinAllCheckpoints,
		}
	}
}

func (rt *Runtime) checkUnused(ctx context.Context, id string) error {
	top, err := rt.store.Session(ctx, id)
	if err != nil {
		return err
	}
	if err := rt.handle(top).reapTree(ctx); err != nil {
		return err
	}
	family, err := rt.family(ctx, id)
	if err != nil {
		return err
	}
	for _, record := range family {
		switch {
		case record.Busy:
			return fmt.Errorf("%s: %w", who(record), ErrBusy)
		case record.Owner != "" || ownedHere(rt.sessionHome(record.ID)):
			return fmt.Errorf("%s is kept warm by a process", who(record))
		case record.Worktree.Path == "" || record.Worktree.Discarded:
			continue
		}
		if err := rt.checkIdle(ctx, record); err != nil {
			return err
		}
		if err := rt.checkMerged(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// ownedHere reports whether a process holds the session whose folder that is, in a home's own store.
func ownedHere(folder string) bool {
	lock := flock.New(filepath.Join(folder, "owner.lock"), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
