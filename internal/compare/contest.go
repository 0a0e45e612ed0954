package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/store"
)

// lookAgain is how often to look for what another process has done.
const lookAgain = 100 * time.Millisecond

// A contest is a comparison in the process that runs it.
type contest struct {
	*Arena
	id   string
	plan Plan
	lock *flock.Flock
	// origin is never prompted. Attempts fork it, so all start alike however the checkout changes.
	origin *reins.Session

	mu     sync.Mutex
	record Comparison
}

func originName(comparison string) string { return "origin-" + comparison }

// Run carries out a plan, and returns the comparison once all that it started has
// stopped. The end of ctx cancels it, which is no error; nor is a broken attempt.
func (a *Arena) Run(ctx context.Context, p Plan) (Comparison, error) {
	c, err := a.begin(ctx, p)
	if err != nil {
		return Comparison{}, err
	}
	err = c.run(ctx)
	return c.record, err
}

// Start is [Arena.Run] in the background. It returns the comparison as it begins,
// and later calls failed if there is an error.
func (a *Arena) Start(ctx context.Context, p Plan, failed func(error)) (Comparison, error) {
	a.running.Add(1)
	defer a.running.Done()
	c, err := a.begin(ctx, p)
	if err != nil {
		return Comparison{}, err
	}
	begun := c.record
	begun.Attempts = slices.Clone(begun.Attempts)
	a.running.Go(func() {
		if err := c.run(ctx); err != nil {
			failed(err)
		}
	})
	return begun, nil
}

// begin checks a plan and records it. If it fails, it leaves nothing behind.
func (a *Arena) begin(ctx context.Context, p Plan) (_ *contest, err error) {
	if p, err = p.complete(a.rt); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(p.Dir)
	if err != nil {
		return nil, err
	}
	c := &contest{Arena: a, id: store.NewID(idPrefix), plan: p}
	harness, _ := Split(p.Entrants[0])
	c.origin, err = a.rt.NewSession(ctx, reins.SessionOptions{
		Name: originName(c.id), Group: group, Dir: dir, Worktree: true,
		Settings: reins.Settings{Harness: harness, Trust: p.Settings.Trust},
	})
	if err != nil {
		return nil, err
	}
	c.record = Comparison{
		ID: c.id, Dir: dir, State: Running, Created: time.Now().UTC(),
		Tasks: p.Tasks, Entrants: p.Entrants, Repeat: p.Repeat, Attempts: p.attempts(),
		Permission: cmp.Or(p.Settings.Permission, a.rt.Defaults().Permission), Allow: p.Settings.Allow,
	}
	c.lock = flock.New(a.path(c.id, runLock))
	if err = os.MkdirAll(a.path(c.id, ""), 0o700); err == nil {
		if err = c.lock.Lock(); err == nil {
			err = c.save()
		}
	}
	if err != nil {
		return nil, errors.Join(err, c.lock.Close(), os.RemoveAll(a.path(c.id, "")), c.origin.Delete(context.WithoutCancel(ctx)))
	}
	return c, nil
}

func (c *contest) save() error {
	c.record.rank()
	return c.write(c.id, recordFile, c.record)
}

func (c *contest) run(ctx context.Context) error {
	defer c.lock.Close()
	if c.plan.Begun != nil {
		c.plan.Begun(c.record)
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching, working sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		c.awaitCancel(ctx)
		cancel()
	})

	queue := make(chan Attempt, len(c.record.Attempts))
	for _, a := range c.record.Attempts {
		queue <- a
	}
	close(queue)
	for range min(c.plan.Parallel, cap(queue)) {
		working.Go(func() {
			for a := range queue {
				if ctx.Err() == nil {
					(&trial{contest: c, Attempt: a}).run(ctx)
				}
			}
		})
	}
	working.Wait()

	err := c.origin.Delete(context.WithoutCancel(ctx))
	if errors.Is(err, reins.ErrNotFound) {
		err = nil
	}
	if slices.ContainsFunc(c.record.Attempts, func(a Attempt) bool { return a.State == Queued || a.State == Cancelled }) && ctx.Err() != nil {
		c.record.end(Cancelled)
	} else {
		c.record.end(Finished)
	}
	if err := errors.Join(err, c.save()); err != nil {
		return fmt.Errorf("ending %s: %w", c.id, err)
	}
	return nil
}

// awaitCancel returns when [Arena.Cancel] has been called, or ctx ends.
func (c *contest) awaitCancel(ctx context.Context) {
	for tick := time.Tick(lookAgain); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			if _, err := os.Stat(c.path(c.id, cancelFile)); err == nil {
				return
			}
		}
	}
}

// note records how far an attempt has come.
func (c *contest) note(a Attempt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.record.Attempts[a.Number-1].State
	c.record.Attempts[a.Number-1] = a
	_ = c.save() // the next makes up for it, and the last is checked
	if a.State != before && c.plan.Progress != nil {
		c.plan.Progress(a)
	}
}
