package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/flow/journal"
	"github.com/reins/reins/internal/place"
)

// An errand is a start or a resume as it is on the board of a cluster. It lasts
// through interruptions, until the flow completes, fails or is cancelled.
type errand struct {
	// Epoch and Seq are those of the history when it was asked for.
	Epoch    int             `json:"epoch"`
	Seq      int64           `json:"seq"`
	Wait     bool            `json:"wait,omitzero"`
	Rerun    bool            `json:"rerun,omitzero"`
	Settings reins.Settings  `json:"settings"`
	Rules    backstage.Rules `json:"rules"`
}

// due reports whether the flow has not ended since the errand was asked for.
func (er errand) due(h *history) bool { return h.epoch == er.Epoch && h.state != Completed }

// options are for its next run. Only the first runs commands again unasked, or has settings to lay over.
func (er errand) options(h *history) ResumeOptions {
	if h.begun > er.Seq {
		return ResumeOptions{Wait: er.Wait}
	}
	return ResumeOptions{Wait: er.Wait, Rerun: er.Rerun, Settings: er.Settings}
}

// post puts a start or a resume on the board. With opts.Here, this process keeps it if it can.
func (c *controller) post(ctx context.Context, opts ResumeOptions) (Flow, error) {
	e, posted := c.engine, Flow{Session: c.session}
	if s := c.settings(opts); s.Harness == "" { // or it would be each node's own
		opts.Settings.Harness, opts.Settings.Model, opts.Settings.Effort = e.rt.Defaults().Harness, s.Model, s.Effort
	}
	job := place.Job{ID: c.info.ID}
	var err error
	if job.Needs, err = c.needs(ctx, opts); err != nil {
		return posted, err
	}
	if _, err := c.left(c.settings(opts)); err != nil {
		return posted, err
	}
	if !slices.ContainsFunc(job.Needs.Dirs, place.Absent) { // or it is left to the node
		if _, _, err := c.admitted(ctx, c.settings(opts)); err != nil {
			return posted, err
		}
	}
	job.Errand, err = json.Marshal(errand{
		Epoch: c.past.epoch, Seq: c.past.seq, Wait: opts.Wait, Rerun: opts.Rerun, Settings: opts.Settings, Rules: e.hands().Rules(ctx),
	})
	if err != nil {
		return posted, err
	}
	if !opts.Here || !e.board.Suits(job.Needs) {
		return posted, e.board.Post(ctx, job)
	}

	if c.ticket, err = e.board.Keep(ctx, job); err != nil {
		return posted, err
	}
	if posted, err = c.launch(ctx, opts); err != nil {
		c.ticket.Finish()
		return posted, err
	}
	settled := make(chan struct{})
	posted.settled = settled
	go func() {
		defer close(settled)
		if e.see(context.WithoutCancel(ctx), posted) == nil {
			c.ticket.Finish()
		}
	}()
	return posted, nil
}

func (c *controller) needs(ctx context.Context, opts ResumeOptions) (n place.Needs, err error) {
	f, err := c.plan.Files.Load()
	if err != nil {
		return n, err
	}
	n = c.plan.needs(f, c.checkout(), c.settings(opts))
	n.Home, err = c.engine.board.Store.WorktreeHome(ctx, c.info.ID)
	return n, err
}

// Take is the [place.Taker] of flows.
func (e *Engine) Take(ctx context.Context, t *place.Ticket) error {
	var er errand
	if err := json.Unmarshal(t.Errand, &er); err != nil {
		return err
	}
	ctx = backstage.WithRules(ctx, er.Rules)
	var taken Flow
	err := e.control(ctx, t.ID, func(c *controller) error {
		if err := t.Held(ctx); err != nil || !er.due(c.past) {
			return err
		}
		if c.status.Live() { // a prompt, or a run that is about to be found interrupted
			taken = Flow{Session: c.session, Run: c.session.Run(c.run)}
			return nil
		}
		if why := c.hopeless(); why != nil {
			return c.giveUp(ctx, why)
		}
		opts := er.options(c.past)
		needs, err := c.needs(ctx, opts)
		if err == nil {
			err = t.Require(needs)
		}
		if err != nil {
			return err
		}
		c.ticket = t
		if taken, err = c.launch(ctx, opts); err != nil && cmp.Or(ctx.Err(), t.Held(ctx)) == nil {
			return e.hands().Conclude(ctx, t.ID, "Run the flow "+c.plan.Name+" on "+t.Node(), err)
		}
		return err
	})
	if errors.Is(err, reins.ErrNotFound) { // it was deleted
		return nil
	} else if err != nil || taken.Run == nil {
		return err
	}
	return e.see(ctx, taken)
}

// see waits for a run to end, and fails with [place.ErrReturned] if the flow is still to be run.
func (e *Engine) see(ctx context.Context, f Flow) error {
	if err := ended(f.Run.Result(ctx)); err != nil {
		return err
	}
	v, err := e.view(ctx, f.ID())
	if err == nil && v.job != nil {
		return place.ErrReturned
	} else if errors.Is(err, reins.ErrNotFound) {
		return nil
	}
	return err
}

// ended returns the error, if any, that kept a run's end from being seen.
func ended(_ reins.Result, err error) error {
	if _, failed := errors.AsType[*reins.Error](err); failed || errors.Is(err, reins.ErrCancelled) {
		return nil
	}
	return err
}

// Await waits while a flow is queued, and returns it with its latest run.
func (e *Engine) Await(ctx context.Context, id string) (Flow, error) {
	for {
		v, err := e.view(ctx, id)
		if err != nil || v.status != Queued {
			return v.flow(), err
		}
		for _, err := range v.session.Follow(ctx, v.past.seq) {
			if err != nil {
				return Flow{}, err
			}
			break
		}
	}
}

// ImportJournal gives a shared database the journal of a flow that is about to be
// copied into it from a home's own. Dir is the flow's data folder. It is safe to repeat.
func (e *Engine) ImportJournal(ctx context.Context, id, dir string) error {
	if _, err := e.board.Store.LastSeq(ctx, id); !errors.Is(err, reins.ErrNotFound) { // a node may have it by now
		return err
	}
	return journal.Import(ctx, e.board.Stage, id, dir)
}

// Adopt queues a flow that has been copied into a shared database, if it is interrupted.
func (e *Engine) Adopt(ctx context.Context, id string) error {
	return e.control(ctx, id, func(c *controller) (err error) {
		if c.status == Interrupted {
			_, err = c.post(ctx, ResumeOptions{Wait: true})
		}
		if errors.Is(err, reins.ErrInvalid) { // it stays interrupted, and a resume says why
			return nil
		}
		return err
	})
}

func (e *Engine) hands() backstage.Hands { return backstage.HandsOf(e.rt) }

// moved is the end of a run whose flow is to go on elsewhere.
func moved(why string) error {
	return &reins.Error{Code: event.CodeInterrupted, Message: why + " The flow goes on as soon as a node can take it."}
}
