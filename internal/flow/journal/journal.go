// Package journal remembers, in DBOS, which pieces of a flow's work were begun
// and what came of them.
//
// Each piece is a DBOS workflow, found by its key and not by its place in a
// sequence, so that neither parallel steps nor a new release can confuse two.
package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite" // the driver, and its error codes
	"github.com/gofrs/flock"
	"github.com/google/uuid"

	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/store"
)

const (
	// version is fixed, as DBOS would otherwise tie a flow to the hash of the binary.
	version = "1"
	// format is that of the file. It must rise when an older release could not read it.
	format    = 1
	fileName  = "flow.db"
	lockAgain = 10 * time.Millisecond
	closeTime = 10 * time.Second
)

// A Journal is one process's hold on the file of a flow. It is safe for concurrent use.
type Journal struct {
	lock *flock.Flock
	db   *sql.DB // which DBOS leaves open
	dbos dbos.Context
	// executor is new each time. DBOS therefore restarts nothing by itself, and
	// leaves it to the flow whether work that was cut short may be done again.
	executor string

	entries
	// working has the function of each workflow that [Journal.Do] is busy with.
	working sync.Map
}

// Open waits for the lock on the journal in dir, and launches DBOS on it.
func Open(ctx context.Context, dir string) (_ *Journal, err error) {
	j := &Journal{
		lock: flock.New(filepath.Join(dir, "flow.lock")), executor: uuid.NewString(),
		entries: newEntries(),
	}
	if _, err := j.lock.TryLockContext(ctx, lockAgain); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	if err = j.launch(ctx, path); err == nil {
		err = j.read()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the flow's journal %s: %w", path, err), j.Close())
	}
	return j, nil
}

func (j *Journal) launch(ctx context.Context, path string) (err error) {
	if j.db, err = openPrivate(path); err != nil {
		return err
	}
	found, err := store.FileVersion(ctx, j.db, path, format)
	if err == nil && found < format {
		_, err = j.db.ExecContext(ctx, fmt.Sprint("PRAGMA user_version = ", format))
	}
	if err != nil {
		return err
	}
	// DBOS would cancel a workflow for good when its context ends, so it gets none that does.
	j.dbos, err = dbos.NewContext(context.Background(), dbos.Config{
		AppName: "reins", ApplicationVersion: version, ExecutorID: j.executor,
		SQLiteSystemDB: j.db, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	dbos.RegisterWorkflow(j.dbos, j.perform, dbos.WithWorkflowName("step"))
	return j.dbos.Launch()
}

func openPrivate(path string) (*sql.DB, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	source := fspath.URL(path)
	source.RawQuery = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)&_pragma=journal_mode(WAL)&_pragma=synchronous(NORMAL)"
	db, err := sql.Open("sqlite", source.String())
	if err == nil {
		db.SetMaxOpenConns(1) // writers queue here, where SQLite would have them sleep
	}
	return db, err
}

func (j *Journal) read() error {
	workflows, err := dbos.ListWorkflows(j.dbos, dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil {
		return err
	}
	for _, w := range workflows {
		_, key, _ := strings.Cut(w.ID, " ")
		j.begun[key] = true
		if w.Status != dbos.WorkflowStatusSuccess {
			continue
		}
		handle, err := dbos.RetrieveWorkflow[string](j.dbos, w.ID)
		if err != nil {
			return err
		}
		if j.results[key], err = handle.GetResult(); err != nil {
			return err
		}
	}
	return nil
}

// entries are what earlier holders did, by key.
type entries struct {
	begun   map[string]bool
	results map[string]string
}

func newEntries() entries { return entries{map[string]bool{}, map[string]string{}} }

// Begun reports whether an earlier holder began the work of that key.
func (e entries) Begun(key string) bool { return e.begun[key] }

// Result returns what an earlier holder got for that key.
func (e entries) Result(key string) (result string, ok bool) {
	result, ok = e.results[key]
	return result, ok
}

// Do commits the start of the work, does it, and commits its result. Work that
// returns an error counts as cut short. A holder does each key at most once.
func (j *Journal) Do(key string, work func() (string, error)) (string, error) {
	id := j.executor + " " + key
	j.working.Store(id, work)
	defer j.working.Delete(id)
	handle, err := dbos.RunWorkflow(j.dbos, j.perform, id, dbos.WithWorkflowID(id))
	if err != nil {
		return "", fmt.Errorf("the flow's journal: %w", err)
	}
	return handle.GetResult()
}

// Sync makes all that has been committed survive a power cut.
func (j *Journal) Sync() error {
	if _, err := j.db.Exec("PRAGMA wal_checkpoint(FULL)"); err != nil {
		return fmt.Errorf("the flow's journal: %w", err)
	}
	return nil
}

func (j *Journal) perform(_ dbos.Context, id string) (string, error) {
	work, ok := j.working.Load(id)
	if !ok { // DBOS__VMID can make DBOS take an earlier holder's work for its own
		return "", errors.New("it was cut short")
	}
	return work.(func() (string, error))()
}

// Close stops DBOS, and lets go of the lock.
func (j *Journal) Close() (err error) {
	if j.dbos != nil {
		err = j.dbos.Shutdown(j.dbos, closeTime)
	}
	if j.db != nil {
		err = errors.Join(err, j.db.Close())
	}
	return errors.Join(err, j.lock.Close())
}
