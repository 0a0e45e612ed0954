package acpagent

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/natefinch/atomic"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A catalog is what is known of the harnesses. To find out means to start them,
// so it learns in the background, and has the sessions publish what it learns.
type catalog struct {
	agent    *agent
	surveyed sync.Once

	mu       sync.Mutex
	statuses map[string]reins.HarnessStatus
	listings map[string]*listing
}

// A listing is a harness's models. Until it is done they are those of last time,
// as some editors look at the list only when a session opens.
type listing struct {
	models []driver.Model
	err    error
	done   chan struct{}
}

func newCatalog(a *agent) *catalog {
	return &catalog{agent: a, statuses: map[string]reins.HarnessStatus{}, listings: map[string]*listing{}}
}

// learn runs find in the background, and publishes the outcome.
func (c *catalog) learn(find func(context.Context)) {
	c.agent.chores.Go(func() {
		find(c.agent.alive)
		for _, s := range c.agent.openSessions() {
			s.nudge()
		}
	})
}

// survey looks at every harness, the first time that it is called.
func (c *catalog) survey() {
	c.surveyed.Do(func() {
		c.learn(func(ctx context.Context) {
			_, err := c.probe(ctx, c.agent.Harnesses...)
			c.agent.report("looking for harnesses", err)
		})
	})
}

func (c *catalog) probe(ctx context.Context, names ...string) ([]reins.HarnessStatus, error) {
	statuses, err := c.agent.rt.Probe(ctx, names...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, status := range statuses {
		c.statuses[status.Name] = status
	}
	return statuses, nil
}

// status has no State while it is unknown.
func (c *catalog) status(harness string) reins.HarnessStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.statuses[harness]
}

// models returns a harness's, as far as they are known.
func (c *catalog) models(harness string) listing {
	if !slices.Contains(c.agent.Harnesses, harness) { // then it is not ours to start
		return listing{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listings[harness] == nil {
		l := &listing{done: make(chan struct{})}
		saved, _ := os.ReadFile(c.file(harness))
		_ = wire.Unmarshal(saved, &l.models) // it is only a head start
		c.listings[harness] = l
		c.learn(func(ctx context.Context) { c.list(ctx, harness, l) })
	}
	return *c.listings[harness]
}

func (c *catalog) list(ctx context.Context, harness string, l *listing) {
	defer close(l.done)
	models, err := c.agent.rt.Models(ctx, harness)
	c.mu.Lock()
	if l.err = err; err == nil {
		l.models = models
	}
	c.mu.Unlock()
	if err == nil {
		c.agent.report("saving a list of models", save(c.file(harness), models))
	}
}

func (c *catalog) file(harness string) string {
	return filepath.Join(c.agent.Dir, "models", url.PathEscape(harness)+".json")
}

func save(path string, v any) error {
	content, err := wire.Marshal(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(content))
}

// reconsider looks again at a harness that was in trouble, which the person may have mended.
func (c *catalog) reconsider(harness string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.statuses[harness].State; state == "" || state == driver.Ready {
		return
	}
	if l := c.listings[harness]; l != nil && l.err != nil {
		delete(c.listings, harness)
	}
	c.learn(func(ctx context.Context) {
		_, err := c.probe(ctx, harness)
		c.agent.report("looking for a harness", err)
	})
}
