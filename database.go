package reins

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/store"
)

// NoDatabase, as [Options.Database], stands for the home's own store.
const NoDatabase = "none"

const databaseVariable = "REINS_DATABASE="

func init() {
	backstage.Of = func(runtime any) backstage.Stage {
		rt := runtime.(*Runtime)
		if rt == nil { // the API describes itself without one
			return backstage.Stage{}
		}
		return backstage.Stage{Store: rt.store, Database: rt.database, Process: rt.process, Sweep: rt.sweep}
	}
}

// takeDatabase settles Database, and takes the secrets that lead to it out of
// Env, which harnesses inherit.
func (opts *Options) takeDatabase(configured string) {
	var named string
	opts.Env = slices.DeleteFunc(slices.Clone(opts.Env), func(variable string) bool {
		url, found := strings.CutPrefix(variable, databaseVariable)
		if found {
			named = url
		}
		return found
	})
	if opts.Database = cmp.Or(opts.Database, named, configured, NoDatabase); opts.Database != NoDatabase {
		opts.Env = slices.DeleteFunc(opts.Env, func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			return slices.Contains(proc.DatabasePasswords(), name)
		})
	}
}

func (rt *Runtime) ownStore() string { return filepath.Join(rt.dataDir, "reins.db") }

// openStore opens the database at url, or else the home's own.
func (rt *Runtime) openStore(ctx context.Context, url string) (err error) {
	if url == NoDatabase {
		rt.store, err = store.Open(ctx, rt.ownStore())
		rt.peers = newNeighbours(rt.runDir())
		return err
	}
	if rt.limits.Lease < lease.Shortest {
		return invalid("a lease of %v is too short to be renewed in time; set limits.lease to at least %v", rt.limits.Lease, lease.Shortest)
	}
	rt.database = url
	if rt.store, err = store.OpenPostgres(ctx, url); errors.Is(err, store.ErrBadURL) {
		return invalidError{err}
	} else if err != nil {
		return err
	}
	rt.process, err = lease.Join(ctx, rt.store, lease.Options{
		DataDir: rt.dataDir, RunDir: rt.runDir(), Lease: rt.limits.Lease, Logger: rt.logger,
	})
	if err != nil {
		return errors.Join(err, rt.store.Close())
	}
	rt.peers = tenants{rt.process, rt.store}
	return nil
}

// sweep closes the runs that processes which are no longer alive have left, and
// removes the files of deleted sessions.
func (rt *Runtime) sweep(ctx context.Context) (sessions []string, err error) {
	if rt.process == nil {
		return nil, nil
	}
	sessions, err = rt.store.Stranded(ctx)
	// Every node sweeps at once, and so they share the work.
	rand.Shuffle(len(sessions), func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	for _, id := range sessions {
		record, failure := rt.store.Session(ctx, id)
		if failure == nil {
			failure = rt.handle(record).reap(ctx)
		}
		if !errors.Is(failure, ErrNotFound) {
			err = errors.Join(err, failure)
		}
	}
	return sessions, errors.Join(err, rt.clearRemains(ctx))
}
