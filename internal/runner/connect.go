package runner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/store"
)

const (
	// Harnesses that start at once on one home can die on each other's locks.
	startAttempts = 3
	startPause    = 150 * time.Millisecond
)

// connect returns a link that suits this run: the warm one, or else a new one.
func (j *Job) connect(ctx context.Context, binding store.Binding) (*link, error) {
	if _, err := os.Stat(j.Dir); err != nil {
		return nil, &driver.Error{Err: fmt.Errorf("the workspace is gone: %w", err), Fix: "Put it back, or start a new session."}
	}
	if err := j.admitRemote(); err != nil {
		return nil, err
	}
	trusted, err := j.Store.Trusted(ctx, j.gate.project)
	if err != nil {
		return nil, err
	}
	cfg := driver.Config{
		Dir: j.Dir, Policy: j.gate.policy.Load().Levers(),
		Trusted: j.order.Trusts(trusted), NoUserConfig: j.order.NoUserConfig,
	}
	// A harness cannot be told to go back to its default model, only restarted.
	setup := fmt.Sprintf("%+v %s %s %t %t %t", cfg, j.order.Schema, j.tree.key.servers, j.order.NativeTools, j.order.Model == "", j.order.Effort == "")
	cfg.Model, cfg.Effort = j.order.Model, j.order.Effort

	if l := j.links[j.harness.Name]; l != nil {
		if l.setup == setup && !l.instance.Exited() {
			j.out.Inherit(l.job.Swap(j).out)
			return l, l.weighLeaks()
		}
		j.drop(j.patience, l)
		binding = l.bound()
	}
	var notices sync.Map
	for attempt := 1; ; attempt++ {
		l := &link{harness: j.harness, setup: setup, binding: binding}
		l.job.Store(j)
		l.starting.Store(&notices)
		err := j.withinStart(ctx, l, func(ctx context.Context) error { return j.open(ctx, l, cfg) })
		if err == nil {
			l.starting.Store(nil)
			if j.links == nil {
				j.links = map[string]*link{}
			}
			j.links[j.harness.Name] = l
			return l, nil
		}
		j.drop(j.patience, l)
		if launch.Code(err) != event.CodeCrashed || attempt == startAttempts {
			return nil, l.blameSandbox(err)
		}
		j.Logger.Warn("harness died at start", "harness", j.harness.Name, "error", j.harness.Hide(err.Error()))
		select {
		case <-time.After(startPause + rand.N(time.Duration(attempt)*startPause)):
		case <-ctx.Done():
			return nil, err
		}
	}
}

// withinStart calls a method of the Conn under the limit for starting.
func (j *Job) withinStart(ctx context.Context, l *link, method func(context.Context) error) error {
	limit := j.harness.StartLimit(j.Limits.Start)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, &driver.Error{
		Code: event.CodeTimeout,
		Err:  fmt.Errorf("was not ready within %v", limit),
		Fix:  "Check that it starts by itself, or raise limits.start in config.toml.",
	})
	defer cancel()
	err := j.call(ctx, l, method)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// open starts the harness, and resumes, forks or begins the native session.
func (j *Job) open(ctx context.Context, l *link, cfg driver.Config) (err error) {
	if err := os.MkdirAll(j.FilesDir, 0o700); err != nil {
		return err
	}
	// Not by way of the job or its owner, either of which may be waiting for the database.
	spare := context.AfterFunc(j.Term, l.instance.Kill)
	l.instance.Defer(func(context.Context) error {
		spare()
		return nil
	})
	cfg.Host = l
	if l.conn, err = j.harness.Connect(&l.instance, j.GuardLock, cfg); err != nil {
		return err
	}
	adopted := l.binding.Adopted
	if b := &l.binding; adopted {
		b.Loaded, b.Adopted = l.instructionFiles(), false
	}
	if usable, err := j.usable(ctx, l); err != nil {
		return err
	} else if !usable || j.wouldRepeatInstructions(l) {
		l.binding = j.emptyBinding(l.binding)
		l.binding.Loaded = l.instructionFiles()
	}
	if err := launch.Prepare(ctx, &l.instance.Scope, l.conn, j.steps(l)...); err != nil {
		return err
	}

	b := l.bound()
	l.unproven = b.NativeID != ""
	j.Logger.Debug("opening a harness", "harness", j.harness.Name, "native", b.NativeID)
	if forker, ok := l.conn.(driver.Forker); ok && b.Parent != "" {
		return forker.Fork(ctx, b.NativeID)
	}
	err = l.conn.Open(ctx, b.NativeID)
	if err != nil && adopted && launch.Code(err) == event.CodeError { // it was begun under other settings, such as another provider
		return errors.Join(err, driver.ErrSessionGone)
	}
	return err
}

// usable reports whether the link's binding names a native session to go on from.
func (j *Job) usable(ctx context.Context, l *link) (bool, error) {
	b := l.bound()
	switch {
	case b.Driver != j.harness.About.Name, b.NativeID == "", b.Seen == 0 && len(b.AlsoSeen) == 0:
		return false, nil
	case b.Parent == "":
		return true, nil
	}
	// A native fork is right only while the parent's copy is as it was.
	if _, ok := l.conn.(driver.Forker); !ok {
		return false, nil
	}
	queue, queueErr := j.Store.Queue(ctx, b.Parent)
	bindings, err := j.Store.Bindings(ctx, b.Parent)
	now := bindings[b.Harness]
	return len(queue) == 0 && now.NativeID == b.NativeID && now.Seen == b.Seen && slices.Equal(now.AlsoSeen, b.AlsoSeen),
		errors.Join(queueErr, err)
}

// steps prepare the features that the core has a hand in.
func (j *Job) steps(l *link) []driver.Step {
	return []driver.Step{
		{Feature: driver.MCP, Prepare: func(_ context.Context, scope *driver.Scope) error { return j.offerHub(scope, l) }},
		{Feature: driver.Instructions, Needs: []driver.Feature{driver.MCP}, Prepare: func(ctx context.Context, _ *driver.Scope) error {
			return j.instruct(ctx, l)
		}},
		{Feature: driver.StructuredOutput, Prepare: func(context.Context, *driver.Scope) error {
			shaper, ok := l.conn.(driver.Shaper)
			l.shaped = ok && j.order.Schema != nil && shaper.Shape(j.order.Schema)
			return nil
		}},
	}
}
