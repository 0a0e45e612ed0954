package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/google/uuid"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/durable"
)

// patience is how long a holder that has been stopped still waits for the database.
const patience = 5 * time.Second

// A Shared is one holder's use of a flow's journal on a shared database. It is
// safe for concurrent use.
//
// No lock keeps out an earlier holder, which may only be frozen. Instead its open
// work is cancelled, so that it can commit no result, and it finds the flow gone
// between the start of any new work and the work itself.
type Shared struct {
	entries
	dbos *durable.DBOS
	// attributes mark the flow's workflows, and holder begins the ids of this one's.
	attributes map[string]any
	holder     string
	held       func(context.Context) error
	// waiting ends a while after the holder's own context.
	waiting context.Context
	giveUp  func()
}

// OpenShared takes over the journal of a flow. Held must fail for every earlier holder by now.
func OpenShared(ctx context.Context, stage backstage.Stage, flow string, held func(context.Context) error) (*Shared, error) {
	d, err := durable.Use(ctx, stage)
	if err != nil {
		return nil, err
	}
	j := &Shared{entries: newEntries(), dbos: d, attributes: map[string]any{"flow": flow}, holder: uuid.NewString(), held: held}
	waiting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	unhook := context.AfterFunc(ctx, func() { time.AfterFunc(patience, cancel) })
	j.waiting, j.giveUp = waiting, func() { unhook(); cancel() }
	if err := j.read(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("the flow's journal: %w", err), j.Close())
	}
	return j, nil
}

func (j *Shared) read(ctx context.Context) error {
	client, done := j.dbos.Client(ctx)
	defer done()
	for {
		workflows, err := dbos.ListWorkflows(client, dbos.WithFilterAttributes(j.attributes), dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(true))
		if err != nil {
			return err
		}
		open := slices.DeleteFunc(slices.Clone(workflows), func(w dbos.WorkflowStatus) bool { return w.Status != dbos.WorkflowStatusPending })
		if len(open) == 0 {
			return j.take(workflows)
		}
		if err := j.held(ctx); err != nil { // or it would be a later holder's work
			return err
		}
		if err := dbos.CancelWorkflows(client, durable.IDs(open)); err != nil {
			return err
		}
	}
}

func (j *Shared) take(workflows []dbos.WorkflowStatus) error {
	for _, w := range workflows {
		_, key, _ := strings.Cut(w.ID, " ")
		j.begun[key] = true
		if w.Status != dbos.WorkflowStatusSuccess {
			continue
		}
		var result string
		encoded, _ := w.Output.(string)
		if err := json.Unmarshal([]byte(encoded), &result); err != nil {
			return fmt.Errorf("the result of %s: %w", key, err)
		}
		j.results[key] = result
	}
	return nil
}

// Do is like [Journal.Do]. Work is called on this goroutine, so that Do can give
// up on a database that is away and leave nothing of the flow's running.
func (j *Shared) Do(key string, work func() (string, error)) (string, error) {
	type outcome struct {
		result string
		err    error
	}
	begun, worked, committed := make(chan struct{}), make(chan outcome, 1), make(chan outcome, 1)
	defer close(worked)
	go func() {
		result, err := j.dbos.Run(j.holder+" "+key, j.attributes, func() (string, error) {
			close(begun)
			if o, ok := <-worked; ok {
				return o.result, o.err
			}
			return "", context.Canceled
		})
		committed <- outcome{result, err}
	}()

	var own outcome
	for {
		select {
		case <-begun:
			if begun, own.err = nil, j.held(j.waiting); own.err == nil {
				own.result, own.err = work()
			}
			worked <- own
		case o := <-committed:
			if own.err == nil && o.err != nil {
				o.err = cmp.Or(j.held(j.waiting), fmt.Errorf("the flow's journal: %w", o.err))
			}
			return o.result, cmp.Or(own.err, o.err)
		case <-j.waiting.Done():
			return "", cmp.Or(own.err, j.waiting.Err())
		}
	}
}

// Sync does nothing, as PostgreSQL has synced each commit.
func (j *Shared) Sync() error { return nil }

// Close ends the use.
func (j *Shared) Close() error {
	j.giveUp()
	j.dbos.Release()
	return nil
}

// Import adds what a shared journal lacks of the one in dir, if that has one. Nobody may hold either.
func Import(ctx context.Context, stage backstage.Stage, flow, dir string) (err error) {
	if _, err := os.Stat(filepath.Join(dir, fileName)); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	from, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	j, err := OpenShared(ctx, stage, flow, func(context.Context) error { return nil })
	if err != nil {
		return err
	}
	defer j.Close()
	cutShort := errors.New("it was cut short")
	for key := range from.begun {
		result, ended := from.Result(key)
		if _, known := j.Result(key); known || !ended && j.Begun(key) {
			continue
		}
		_, err := j.Do(key, func() (string, error) {
			if !ended {
				return "", cutShort
			}
			return result, nil
		})
		if err != nil && !errors.Is(err, cutShort) {
			return err
		}
	}
	return nil
}
