package hub

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/tool"
)

// A Host is a run, as its desk needs it. It is safe for concurrent use.
type Host interface {
	History
	Scheduler
	// Record logs an event, and reports whether the run was still going.
	Record(event.Data) bool
	Authorize(context.Context, driver.Action) driver.Verdict
	// Ask puts a question or a plan to the person.
	Ask(context.Context, event.RequestOpened) event.RequestResolved
	// Keep stores what a call made, and returns it with its name and type made sure.
	Keep(call string, f tool.File) tool.File
	// Delegate starts a subagent's run, or adds to the one that it has.
	Delegate(context.Context, Task) (Delegation, error)
	// Merge brings in the work of a subagent, if the gate allows the call that edit.
	Merge(ctx context.Context, call event.Tool, agent string) (report string, err error)
}

// A Desk serves the calls of one run. Set its fields, then call Open.
type Desk struct {
	Session, Run, Dir string
	Host              Host
	Toolbox           *Toolbox
	Terms             driver.HubTerms
	// Planning is set while an accepted plan would lift the run's limits.
	Planning bool
	// Admits, unless nil, picks among the tools that are not the hub's own.
	Admits func(name string) bool

	*errands
}

// Open begins the desk's work, which ends with ctx.
func (d *Desk) Open(ctx context.Context) {
	d.errands = &errands{changed: make(chan struct{})}
	d.run, d.end = context.WithCancel(ctx)
}

// On returns an open desk for a harness with those terms. It shares the work in hand.
func (d *Desk) On(terms driver.HubTerms) *Desk {
	next := *d
	next.Terms = terms
	return &next
}

func (d *Desk) catalog() *catalog { return d.Toolbox.catalog(d.Terms.NoReader).only(d.Admits) }

// A call is one use of a tool at a desk.
type call struct {
	*Desk
	ID   string
	Args json.RawMessage
}

// serve answers a call of a core tool. One that outlasts the harness's patience
// goes on, and the model is given a handle on it.
func (d *Desk) serve(ctx context.Context, name string, args json.RawMessage) (tool.Result, error) {
	if d.run.Err() != nil {
		return tool.Result{}, errNoRun
	}
	id := "call_" + strings.ToLower(rand.Text()[:10])
	reached, problem := d.dispatch(ctx, name, args)
	c := &call{d, id, reached.args}
	e := d.start(id, toolErrand, func(ctx context.Context) (tool.Result, error) { return c.perform(ctx, reached, problem) })
	patience := d.Terms.Patience
	if problem == nil && reached.entry.waits {
		patience = 0
	}
	switch {
	case d.hold(ctx, e, patience):
		return e.result, e.err
	case ctx.Err() != nil, d.run.Err() != nil:
		return tool.Result{}, errNoRun
	}
	return tool.Result{Text: stillGoing(id)}, nil
}

// perform logs a call, and makes it unless it has a problem or the gate denies it.
func (c *call) perform(ctx context.Context, r reach, problem error) (result tool.Result, err error) {
	logged := event.Tool{ID: c.ID, Kind: event.Other, Name: r.name, Input: r.args}
	if problem == nil && r.entry.reads != nil {
		logged.Kind, logged.Paths = event.Read, []string{r.entry.reads(c)}
	}
	if !c.Host.Record(event.ToolStarted(logged)) {
		return result, errNoRun
	}
	if err = problem; err == nil {
		result, err = c.run(ctx, r.entry, driver.Action{Tool: logged, Inert: r.entry.ReadOnly || r.entry.inert})
	}
	if err != nil {
		logged.Output = err.Error()
		c.Host.Record(event.ToolFailed(logged))
		return tool.Result{}, err
	}
	files := slices.Clone(result.Files)
	if !r.entry.waits {
		for i, f := range files {
			files[i] = c.Host.Keep(c.ID, f)
		}
	}
	logged.Output = result.Text
	c.Host.Record(event.ToolCompleted(logged))
	return tool.Result{Text: result.Text, Files: files}, nil
}

func (c *call) run(ctx context.Context, e *entry, a driver.Action) (_ tool.Result, err error) {
	if verdict := c.Host.Authorize(ctx, a); !verdict.Allow {
		return tool.Result{}, errors.New(verdict.Reason)
	}
	// As in any server, a handler's bug is one call's failure.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s panicked: %v", e.Name, cause)
		}
	}()
	return e.do(ctx, c)
}
