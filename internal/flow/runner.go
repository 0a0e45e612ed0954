package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/journal"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/place"
)

// defaultConcurrency is how many turns and commands run at once if the file does not say.
const defaultConcurrency = 8

// A runner is one start or resume of a flow.
type runner struct {
	*reins.Conductor
	session *reins.Session
	// dir is the workspace, and folder the session's private one.
	dir, folder string
	plan        plan
	// past is the log as it was before this run.
	past *history
	// whole is the budget of all the flow's runs together.
	whole budget
	// harness, if the person chose one, is that of the turns that name none.
	harness string
	// rerun, env and deny are for commands.
	rerun     bool
	env, deny []string

	// board and ticket are nil unless the database is shared. onlyAsks then has the latest news for [runner.rest].
	board    *place.Board
	ticket   *place.Ticket
	onlyAsks chan bool

	journal book
	clocks  clocks
	ledger  ledger
	// floors has a slot for each agent, as its session does one turn at a time.
	floors sync.Map
}

// A book is a flow's journal, in its own file or in a shared database.
type book interface {
	Begun(key string) bool
	Result(key string) (result string, ok bool)
	Do(key string, work func() (string, error)) (string, error)
	Sync() error
	Close() error
}

func (r *runner) openJournal(ctx context.Context) (book, error) {
	if r.ticket != nil {
		return journal.OpenShared(ctx, r.board.Stage, r.session.ID(), r.ticket.Held)
	}
	return journal.Open(ctx, r.folder)
}

func (r *runner) run(ctx context.Context, f *spec.Flow, inputs map[string]any) (reins.Result, error) {
	if r.ticket == nil {
		return r.walk(ctx, f, inputs, "")
	}
	var result reins.Result
	err := r.ticket.Held(ctx)
	if err == nil {
		result, err = r.walk(ctx, f, inputs, r.ticket.Node())
	}
	switch {
	case errors.Is(err, errDraining):
		return result, moved("Node " + r.ticket.Node() + " is draining.")
	case errors.Is(err, place.ErrLost), err != nil && r.ticket.Lapsed():
		return result, moved("Its process lost its lease on the database.")
	}
	return result, err
}

func (r *runner) walk(ctx context.Context, f *spec.Flow, inputs map[string]any, node string) (_ reins.Result, err error) {
	if err := r.Record(event.FlowStarted{Name: f.Name, Resumed: r.past.graph != nil, Node: node, Graph: graph("", f.Steps)}); err != nil {
		return reins.Result{}, err
	}
	if err := cmp.Or(r.announceHidden(), r.awaitCommands(ctx)); err != nil {
		return reins.Result{}, err
	}
	if r.journal, err = r.openJournal(ctx); err != nil {
		return reins.Result{}, err
	}
	defer func() { err = errors.Join(err, r.journal.Close()) }()
	r.ledger.turns = maps.Clone(r.past.turns)

	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r.ticket != nil {
		r.onlyAsks = make(chan bool, 1)
		watching.Go(func() { stop(r.rest(ctx)) })
	}
	watching.Go(func() { stop(r.watch(ctx)) })

	top := frame{dir: r.dir, slots: []chan struct{}{make(chan struct{}, cmp.Or(f.Concurrency, defaultConcurrency))}}
	top.open, top.halt = context.WithCancel(context.Background())
	defer top.halt()
	o, err := r.timed(ctx, "", f.Timeout, func(ctx context.Context) (outcome, error) { return r.flow(ctx, top, f, inputs) })

	limit, limited := errors.AsType[*driver.Error](context.Cause(ctx))
	switch {
	case limited && limit.Code == event.CodeOverBudget:
		return reins.Result{}, &reins.Error{Code: limit.Code, Message: fmt.Sprintf(
			"The flow has used its budget of %s. To carry on: reins flow resume %s, with a higher --max-cost or --max-tokens.", r.whole, r.session.ID())}
	case errors.Is(cmp.Or(context.Cause(ctx), err), reins.ErrClosed):
		return reins.Result{}, &reins.Error{Code: event.CodeInterrupted, Message: "Reins was closed. To carry on: reins flow resume " + r.session.ID()}
	case err != nil:
		return reins.Result{}, cmp.Or(context.Cause(ctx), err)
	case o.Status == spec.Failed:
		return reins.Result{}, &reins.Error{Code: cmp.Or(o.Code, event.CodeError), Message: o.explain(), Final: o.Spent}
	}
	return reins.Result{Text: o.Text, Output: o.Output}, nil
}

// watch stops the clocks of the steps that wait for a person, until the log cannot be read.
func (r *runner) watch(ctx context.Context) error {
	now := newHistory()
	for e, err := range r.session.Follow(ctx, r.past.seq) {
		if err != nil {
			return err
		}
		now.add(e)
		switch e.Data.(type) {
		case event.RequestOpened, event.RequestResolved:
			r.clocks.pause(slices.Collect(maps.Values(now.asking)))
		case event.StepStarted, event.StepFinished:
		default:
			continue
		}
		if r.ticket != nil {
			r.tell(now.onlyAsks())
		}
	}
	return nil
}
