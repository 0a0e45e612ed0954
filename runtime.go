package reins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/lease"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/skill"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/tool"
)

// Options configure a [Runtime]. Only Drivers is needed to run a prompt.
type Options struct {
	// Drivers are the protocols to speak; harness.All returns the built-in ones.
	Drivers []driver.Driver
	// Home holds config.toml and the store. If it is empty, REINS_HOME does, or
	// else the platform's folders, which the reins command uses too.
	Home string
	// Database is the URL of a PostgreSQL database to use in place of the home's own
	// store. If it is empty, REINS_DATABASE is, or else the one in config.toml.
	// With [NoDatabase] it is the home's own, whatever those say.
	Database string
	// Harnesses add to those of config.toml, and replace any of the same name.
	Harnesses map[string]Harness
	// OnlyFallbacks, unless nil, are the only harnesses that a run falls back to,
	// whichever others its settings or config name.
	OnlyFallbacks []string
	// Env is what harnesses inherit, as KEY=VALUE. Nil is this process's.
	Env []string
	// Approve answers the approvals of the runs that this runtime submits. Its
	// context ends if the request is settled some other way. Without it they
	// are denied, unless [Prompt.Wait] is set.
	Approve func(context.Context, event.RequestOpened) event.Decision
	// Ask is like Approve, for questions and plans.
	Ask func(context.Context, event.RequestOpened) Reply
	// Tools are offered to the model on every harness, through the hub.
	Tools []tool.Tool
	// Limits that are not zero replace those of config.toml.
	Limits Limits
	// Logger gets diagnostics, and never prompts or secrets. Nil discards them.
	Logger *slog.Logger
}

// Limits bound the waits of a run.
type Limits struct {
	// Start is for a harness to start and open its session.
	Start time.Duration
	// Silence is for a turn to send nothing. It is six times as long while a
	// tool runs, and paused while a person decides.
	Silence time.Duration
	// Retry is for a harness to repeat a failing model request. It is twelve
	// times as long when the service is only overloaded. With a fallback ready, it
	// is for an overload, and a rate limit gets no time.
	Retry time.Duration
	// Grace is for a harness to stop when asked, before it is killed.
	Grace time.Duration
	// Idle is how long an unused harness stays warm.
	Idle time.Duration
	// Lease is for this process to stay silent on a shared database, before its
	// runs are interrupted and others may take its sessions.
	Lease time.Duration
}

// A Runtime runs sessions. It is safe for concurrent use.
type Runtime struct {
	dataDir       string
	config        *config.File
	limits        config.Limits
	store         *store.Store
	database      string         // the URL of a shared store
	process       *lease.Process // nil unless the store is shared
	harnesses     *launch.Registry
	onlyFallbacks []string
	peers         peers
	approve       func(context.Context, event.RequestOpened) event.Decision
	ask           func(context.Context, event.RequestOpened) Reply
	commons       *runner.Commons
	skills        skill.Library
	logger        *slog.Logger

	// open ends when Close is called, which then waits for working.
	open    context.Context
	shut    context.CancelFunc
	working sync.WaitGroup
	closing sync.Once

	mu       sync.Mutex
	sessions map[string]held // by id
}

// Open reads the config and opens the store. It starts no harness.
func Open(ctx context.Context, opts Options) (*Runtime, error) {
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	dirs, err := config.Locate(opts.Home, opts.Env)
	if err != nil {
		return nil, invalidError{err}
	}
	rt := &Runtime{
		dataDir:  dirs.Data,
		approve:  opts.Approve,
		ask:      opts.Ask,
		logger:   cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		sessions: map[string]held{},
	}
	rt.onlyFallbacks = slices.Clone(opts.OnlyFallbacks)
	if rt.config, err = config.Load(dirs.Config); err != nil {
		return nil, invalidError{err}
	}
	opts.takeDatabase(rt.config.Database)
	if rt.limits, err = opts.Limits.over(rt.config.Limits); err != nil {
		return nil, err
	}
	if rt.harnesses, err = rt.register(opts); err != nil {
		return nil, invalidError{err}
	}
	if rt.commons, err = rt.newCommons(opts); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(rt.runDir(), 0o700); err != nil {
		return nil, fmt.Errorf("%w; set REINS_HOME to a folder that you can write", err)
	}
	if err := rt.openStore(ctx, opts.Database); err != nil {
		return nil, err
	}
	rt.open, rt.shut = context.WithCancel(context.Background())
	return rt, nil
}

func (l Limits) over(base config.Limits) (config.Limits, error) {
	if min(l.Start, l.Silence, l.Retry, l.Grace, l.Idle, l.Lease) < 0 {
		return base, invalid("a limit is negative in %+v; leave it zero for the default", l)
	}
	return config.Limits{
		Start:   cmp.Or(l.Start, base.Start),
		Silence: cmp.Or(l.Silence, base.Silence),
		Retry:   cmp.Or(l.Retry, base.Retry),
		Grace:   cmp.Or(l.Grace, base.Grace),
		Idle:    cmp.Or(l.Idle, base.Idle),
		Lease:   cmp.Or(l.Lease, base.Lease),
	}, nil
}

// runDir holds the sockets and locks of live processes.
func (rt *Runtime) runDir() string { return filepath.Join(rt.dataDir, "run") }

// spawn runs work in a goroutine that Close waits for, unless it has been called.
func (rt *Runtime) spawn(work func()) bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if rt.open.Err() != nil {
		return false
	}
	rt.working.Go(work)
	return true
}

// Close cancels the runs that this runtime submitted or is running, stops its
// harnesses and closes the store. Later calls do nothing. It waits for callbacks
// and tool handlers, so none of them may call it.
func (rt *Runtime) Close() (err error) {
	rt.closing.Do(func() {
		rt.mu.Lock()
		rt.shut()
		rt.mu.Unlock()
		if rt.process != nil {
			rt.process.WindDown()
		}
		rt.working.Wait()

		// Other owners must find this client gone when they hear it hang up.
		err = rt.peers.leave()
		rt.mu.Lock()
		defer rt.mu.Unlock()
		for _, s := range rt.sessions {
			s.bell.Close()
		}
		ctx, cancel := context.WithTimeout(context.Background(), rt.limits.Grace)
		defer cancel()
		err = errors.Join(err, rt.harnesses.Close(ctx), rt.commons.Hub.Close(), rt.store.Close())
	})
	return err
}
