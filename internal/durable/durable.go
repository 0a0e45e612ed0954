// Package durable is a process's one DBOS on a shared database, which has the
// journals of flows and the queues of nodes.
package durable

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/store"
)

const (
	// schema is also known to the store's trigger that deletes journals.
	schema = "reins_flows"
	// version is fixed, as DBOS would otherwise tie a flow to the hash of the binary.
	version  = "1"
	workflow = "call"
	// connections includes the one on which DBOS listens.
	connections = 6
	polling     = 20 * time.Millisecond
	closeTime   = 2 * time.Second
)

// launched has the DBOS of each store that has any users.
var launched = struct {
	sync.Mutex
	on map[*store.Store]*DBOS
}{on: map[*store.Store]*DBOS{}}

// A DBOS is safe for concurrent use. Its executor id is new, so it restarts nothing by itself.
type DBOS struct {
	root  dbos.Context
	pool  *pgxpool.Pool // which DBOS leaves open
	store *store.Store
	users int
	// callees has the function of each name that a workflow may call.
	callees sync.Map
}

// A call is the input of every workflow.
type call struct{ Callee, Argument string }

// A Queue is one that a process works on.
type Queue struct {
	Name string
	// Take gets what [DBOS.Enqueue] was given.
	Take func(argument string)
}

// Use returns the DBOS of a runtime, which stays launched until each user has
// released it. It works on the queues that it is given, and on no others.
func Use(ctx context.Context, stage backstage.Stage, queues ...Queue) (_ *DBOS, err error) {
	launched.Lock()
	defer launched.Unlock()
	d, running := launched.on[stage.Store]
	if !running {
		if d, err = connect(ctx, stage); err != nil {
			return nil, fmt.Errorf("launching DBOS: %w", err)
		}
	}
	if err = d.listen(queues); err == nil && !running {
		err = d.root.Launch()
	}
	if err != nil {
		if !running {
			d.close()
		}
		return nil, fmt.Errorf("launching DBOS: %w", err)
	}
	launched.on[stage.Store] = d
	d.users++
	return d, nil
}

func connect(ctx context.Context, stage backstage.Stage) (_ *DBOS, err error) {
	if os.Getenv("DBOS__VMID") != "" {
		return nil, errors.New("DBOS__VMID would have processes take each other's steps for their own; unset it")
	}
	unlock, err := stage.Process.Lock(ctx, "dbos") // its migrations take no lock
	if err != nil {
		return nil, err
	}
	defer unlock()
	d := &DBOS{store: stage.Store}
	config := stage.Store.PoolConfig()
	config.MinConns, config.MaxConns = 0, connections
	if d.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	// DBOS would cancel a workflow for good when its context ends, so it gets none that does.
	d.root, err = dbos.NewContext(context.Background(), dbos.Config{
		AppName: "reins", ApplicationVersion: version, ExecutorID: uuid.NewString(),
		SystemDBPool: d.pool, DatabaseSchema: schema, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		d.pool.Close()
		return nil, err
	}
	dbos.RegisterWorkflow(d.root, d.perform, dbos.WithWorkflowName(workflow))
	dbos.ListenQueues(d.root, "none") // since no name at all stands for every queue
	return d, nil
}

func (d *DBOS) listen(queues []Queue) error {
	for _, q := range queues {
		d.callees.Store(q.Name, func(argument string) (string, error) {
			q.Take(argument)
			return "", nil
		})
		if _, err := dbos.RegisterQueue(d.root, q.Name, dbos.WithQueueBasePollingInterval(polling)); err != nil {
			return err
		}
		dbos.ListenQueues(d.root, append(dbos.ListenedQueues(d.root), q.Name)...)
	}
	return nil
}

func (d *DBOS) perform(_ dbos.Context, c call) (string, error) {
	callee, ok := d.callees.Load(c.Callee)
	if !ok {
		return "", errors.New("it was cut short")
	}
	return callee.(func(string) (string, error))(c.Argument)
}

// Release ends a use.
func (d *DBOS) Release() {
	launched.Lock()
	d.users--
	last := d.users == 0
	if last {
		delete(launched.on, d.store)
	}
	launched.Unlock()
	if last {
		d.close()
	}
}

func (d *DBOS) close() {
	if d.root.Shutdown(d.root, closeTime) == nil { // or else the pool would wait for what has not stopped
		d.pool.Close()
	}
}

// Client returns one whose calls end with ctx. DBOS repeats them while the database is away.
func (d *DBOS) Client(ctx context.Context) (client dbos.Client, done func()) {
	client, cancel := dbos.WithCancel(d.root)
	unhook := context.AfterFunc(ctx, cancel)
	return client, func() { unhook(); cancel() }
}

// Run commits the start of a workflow with that id, calls work, and commits its result.
func (d *DBOS) Run(id string, attributes map[string]any, work func() (string, error)) (string, error) {
	d.callees.Store(id, func(string) (string, error) { return work() })
	defer d.callees.Delete(id)
	handle, err := dbos.RunWorkflow(d.root, d.perform, call{Callee: id}, dbos.WithWorkflowID(id), dbos.WithWorkflowAttributes(attributes))
	if err != nil {
		return "", err
	}
	return handle.GetResult()
}

// Enqueue leaves an argument for whoever works on a queue.
func (d *DBOS) Enqueue(ctx context.Context, queue, argument string) error {
	client, done := d.Client(ctx)
	defer done()
	_, err := dbos.Enqueue[string](client, queue, workflow, call{queue, argument},
		dbos.WithEnqueueApplicationVersion(version), dbos.WithEnqueueAttributes(map[string]any{"queue": queue})) // which are indexed
	return err
}

// Clear deletes what has been taken from a queue, or was being taken by a process that died.
func (d *DBOS) Clear(ctx context.Context, queue string) error {
	client, done := d.Client(ctx)
	defer done()
	taken, err := dbos.ListWorkflows(client, dbos.WithFilterAttributes(map[string]any{"queue": queue}),
		dbos.WithFilterStatus(dbos.WorkflowStatusSuccess, dbos.WorkflowStatusError, dbos.WorkflowStatusPending),
		dbos.WithFilterLoadInput(false), dbos.WithFilterLoadOutput(false))
	if err != nil || len(taken) == 0 {
		return err
	}
	return dbos.DeleteWorkflows(client, IDs(taken))
}

// IDs returns those of workflows.
func IDs(workflows []dbos.WorkflowStatus) []string {
	ids := make([]string, len(workflows))
	for i, w := range workflows {
		ids[i] = w.ID
	}
	return ids
}
