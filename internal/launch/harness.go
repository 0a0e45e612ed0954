package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/proc"
)

// A Harness is a driver with a definition.
type Harness struct {
	Name       string
	About      driver.Description
	Definition config.Harness

	driver   *served
	registry *Registry
}

// Native reports whether the harness itself provides a feature.
func (h *Harness) Native(f driver.Feature) bool { return h.About.Claims[f].Reach == driver.Native }

// StartLimit returns how long the harness may take to start, where others have usual.
func (h *Harness) StartLimit(usual time.Duration) time.Duration {
	if h.About.SlowStart {
		return 3 * usual
	}
	return usual
}

func (h *Harness) command() []string {
	if len(h.Definition.Command) > 0 {
		return h.Definition.Command
	}
	return h.About.Command
}

func (h *Harness) environ() []string {
	var set []string
	for _, key := range slices.Sorted(maps.Keys(h.Definition.Env)) {
		set = append(set, key+"="+h.Definition.Env[key])
	}
	return proc.Environ(h.registry.env, h.Definition.UnsetEnv, set)
}

// Fingerprint is equal in two processes that would start the harness alike.
func (h *Harness) Fingerprint() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %#v%s", proc.Fingerprint(h.environ()), h.Definition, h.token()))
	return fmt.Sprintf("%x", sum[:16])
}

// Identity is equal for two harnesses that are defined alike, in any environment.
func (h *Harness) Identity() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", h.Definition))
	return fmt.Sprintf("%x", sum[:16])
}

// Install puts the maker's package in our own folder.
func (h *Harness) Install(ctx context.Context, progress io.Writer) error {
	err := install.Install(ctx, InstallRoot(h.registry.dataDir), h.About.Name, h.About.Package, progress, h.registry.withheld()...)
	if err != nil || progress == nil {
		return err
	}
	if login := h.runnable(h.About.Login); login != h.About.Login {
		_, _ = fmt.Fprintln(progress, "It is not on your PATH. To log in, run:", login)
	}
	return nil
}

// An Instance is one use of a harness, with the processes that it has started.
type Instance struct {
	driver.Scope

	mu        sync.Mutex
	processes []*proc.Process
	cell      cell
}

// Exited reports whether the instance had processes, and all have ended.
func (i *Instance) Exited() bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, p := range i.processes {
		select {
		case <-p.Done():
		default:
			return false
		}
	}
	return len(i.processes) > 0
}

// Kill ends the instance's processes at once. It must still be closed.
func (i *Instance) Kill() {
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, p := range i.processes {
		p.Kill()
	}
}

// Connect returns an unopened Conn whose processes belong to instance. They
// hold lock, unless it is empty, for as long as they live.
func (h *Harness) Connect(instance *Instance, lock string, cfg driver.Config) (conn driver.Conn, err error) {
	if cfg.Harness, err = h.bind(instance, lock); err != nil {
		return nil, err
	}
	cfg.Scope, cfg.DriverScope = &instance.Scope, &h.driver.scope
	return h.driver.New(cfg), nil
}

func (h *Harness) bind(instance *Instance, lock string) (driver.Harness, error) {
	path, env, err := h.find()
	if err != nil {
		return driver.Harness{}, err
	}
	bound := driver.Harness{
		Name:        h.Name,
		Args:        h.Definition.Args,
		Options:     h.Definition.Options,
		Endpoint:    driver.Endpoint{URL: h.Definition.Endpoint.URL},
		Remote:      h.Definition.Remote,
		RemoteToken: h.token(),
		Env:         env,
		DataDir:     filepath.Join(h.registry.state, h.About.Name),
	}
	if variable := h.Definition.Endpoint.APIKeyEnv; variable != "" {
		if bound.Endpoint.APIKey = bound.Getenv(variable); bound.Endpoint.APIKey == "" {
			return bound, driver.Errorf(event.CodeNeedsLogin, "%s is not set", variable)
		}
	}
	bound.Start = func(ctx context.Context, c driver.Command) (driver.Process, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		wrapper, temp := instance.confinement()
		spec := proc.Spec{
			Path: path, Args: c.Args, Wrapper: wrapper, Env: proc.Environ(bound.Env, temp, c.Env), Dir: c.Dir, Merged: c.MergeStderr,
		}
		switch {
		case c.Program != "":
			var err error
			if spec.Path, err = proc.Find(c.Program, spec.Env); err != nil {
				return nil, err
			}
		case h.About.Service:
			return nil, errors.New("has no program of its own to start; name one in Command.Program")
		default:
			spec.Args = slices.Concat(h.command()[1:], c.Args)
		}
		if !c.Shared {
			spec.Lock = lock
		}
		p, err := instance.start(spec, c)
		if errors.Is(err, exec.ErrNotFound) {
			return nil, &driver.Error{Code: event.CodeNotInstalled, Err: err}
		}
		return p, err
	}
	return bound, nil
}

func (i *Instance) start(spec proc.Spec, c driver.Command) (driver.Process, error) {
	p, err := proc.Start(spec)
	if err != nil {
		return nil, err
	}
	if c.Program == "" { // another program's life says nothing of the harness's
		i.mu.Lock()
		i.processes = append(i.processes, p)
		i.mu.Unlock()
	}
	cmp.Or(c.Scope, &i.Scope).Defer(p.Stop)
	return p, nil
}
