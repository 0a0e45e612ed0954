// Package runner carries out a session's runs on its harnesses, one at a time.
//
// It holds what is the same for every driver: opening, resuming and replacing
// native sessions, the gate, the time limits, and the stand-ins for what a
// harness lacks. Who runs what, and when, is for its caller.
package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/bell"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/normalize"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// A Runner serves one session for as long as this process owns it. Its methods
// may be called only while no [Job] is running.
type Runner struct {
	Session, Dir string
	// FilesDir is where attachments are put for harnesses to read.
	FilesDir string
	// GuardLock is held by every process that the Runner starts.
	GuardLock string
	// Term ends if this process loses its lease. Whatever runs is then killed at once.
	Term context.Context
	// Open ends when the runtime begins to close.
	Open context.Context

	Harnesses *launch.Registry
	Commons   *Commons
	Kin       Kin
	Store     *store.Store
	Log       *store.Writer
	Bell      bell.Bell
	Limits    config.Limits
	Logger    *slog.Logger

	links map[string]*link // by harness
	tree  *tree
	// warming is a warm-up that no job has followed. It has links and tree until it is done.
	warming *Job
}

// Order returns the order of a run that has not ended.
func (r *Runner) Order(ctx context.Context, run string) (Order, error) {
	return ReadOrder(ctx, r.Store, r.Session, run)
}

// ReadOrder returns the order of a run that has not ended.
func ReadOrder(ctx context.Context, s *store.Store, session, run string) (o Order, err error) {
	text, err := s.Submission(ctx, session, run)
	if err == nil {
		err = wire.Unmarshal([]byte(text), &o)
	}
	return o, err
}

// Dismiss ends a run without starting it. Unlike the other methods, it may be
// called beside a running Job.
func (r *Runner) Dismiss(ctx context.Context, run, reason string) error {
	o, err := r.Order(ctx, run)
	if err == nil {
		out, _ := r.begin(run, o)
		out.End(stopped(reason).ending(true))
	}
	return err
}

// begin writes a run's first events, and returns the Seq of the very first.
func (r *Runner) begin(run string, o Order) (*normalize.Run, int64) {
	var source event.Source
	if o.Score == "" {
		source = event.Source{Harness: o.Harness, Model: o.Model}
	}
	out := normalize.New(r.Log, run, source)
	seq := out.Start(event.RunStarted{Permission: string(o.inForce().Permission), Mode: o.Mode, Call: o.Call}, o.Parent)
	if !o.Compact {
		out.Record(event.MessageUser{Text: o.Text, Attachments: o.Attachments})
	}
	return out, seq
}

// Release stops the harnesses that have been idle for that long, and reports
// whether any is still warm. The MCP servers go with the last.
func (r *Runner) Release(idle time.Duration) (warm bool) {
	if w := r.warming; w != nil {
		if idle > 0 && !w.isDone() {
			return true
		}
		w.abort()
		r.warming = nil
	}
	for _, l := range r.links {
		if time.Since(l.idleSince) >= idle || l.instance.Exited() {
			r.drop(r.Term, l)
		}
	}
	if len(r.links) == 0 {
		r.leave(r.Term)
	}
	return len(r.links) > 0
}

// drop stops a link's harness: politely for the grace, or until ctx ends.
func (r *Runner) drop(ctx context.Context, l *link) {
	ctx, cancel := context.WithTimeout(ctx, r.Limits.Grace)
	defer cancel()
	delete(r.links, l.harness.Name)
	if err := l.instance.Close(ctx); err != nil {
		r.Logger.Warn("releasing a harness", "harness", l.harness.Name, "error", l.harness.Hide(err.Error()))
	}
	r.Logger.Debug("harness released", "harness", l.harness.Name)
}
