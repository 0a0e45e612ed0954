package reins

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
)

// A Harness defines an agent CLI, as a [harness.NAME] table of config.toml does.
type Harness struct {
	// Driver may be left out if the harness has a built-in name.
	Driver string
	// Command replaces the driver's program. Args are passed on to it.
	Command, Args []string
	// Model and Effort are the defaults of its sessions.
	Model, Effort string
	Endpoint      Endpoint
	// Env is laid over the runtime's environment, once UnsetEnv is taken out.
	Env      map[string]string
	UnsetEnv []string
	// Options are the harness's own settings, passed on.
	Options map[string]any
	// Writable are absolute paths that it may still change in a read-only sandbox.
	Writable []string
	// Remote says where it runs, for a driver that reaches another Reins.
	Remote driver.Remote
}

// An Endpoint is a model service that speaks the harness's own API.
type Endpoint struct {
	URL string
	// APIKeyEnv names the variable that holds the key, if the service needs one.
	APIKeyEnv string
}

func (rt *Runtime) register(opts Options) (*launch.Registry, error) {
	registry, err := launch.NewRegistry(opts.Drivers, opts.Env, rt.dataDir)
	if err != nil {
		return nil, err
	}
	registry.Configure(rt.config)
	for _, name := range slices.Sorted(maps.Keys(opts.Harnesses)) {
		h := opts.Harnesses[name]
		if h.Endpoint.URL != "" {
			if h.Endpoint.URL, err = config.BaseURL(h.Endpoint.URL); err != nil {
				return nil, fmt.Errorf("harness %q: %w", name, err)
			}
		}
		if h.Remote.URL != "" {
			if h.Remote.URL, err = config.RemoteURL(h.Remote.URL); err != nil {
				return nil, fmt.Errorf("harness %q: %w", name, err)
			}
		}
		if err := registry.Define(name, config.Harness{
			Driver: h.Driver, Command: h.Command, Args: h.Args, Model: h.Model, Effort: h.Effort,
			Endpoint: config.Endpoint(h.Endpoint), Env: h.Env, UnsetEnv: h.UnsetEnv, Options: h.Options, Writable: h.Writable,
			Remote: h.Remote,
		}); err != nil {
			return nil, err
		}
	}
	return registry, nil
}

func (rt *Runtime) harness(name string) (*launch.Harness, error) {
	h, err := rt.harnesses.Get(name)
	if err != nil {
		return nil, invalidError{err}
	}
	return h, nil
}

// Harnesses returns the names of the harnesses, built-in ones first.
func (rt *Runtime) Harnesses() []string { return rt.harnesses.Names() }

// HarnessStatus says whether a harness could run a turn now.
type HarnessStatus struct {
	Name   string `json:"name"`
	Driver string `json:"driver,omitzero"`
	Title  string `json:"title,omitzero"`
	// Path is the program that would run.
	Path string `json:"path,omitzero"`
	driver.Status
	// Cooldown is set while the harness rests after a rate limit or an overload.
	Cooldown *Cooldown `json:"cooldown,omitzero"`
}

// Probe checks the named harnesses, or all of them, without calling a model.
func (rt *Runtime) Probe(ctx context.Context, names ...string) ([]HarnessStatus, error) {
	if len(names) == 0 {
		names = rt.Harnesses()
	}
	for _, name := range names {
		if !slices.Contains(rt.Harnesses(), name) {
			_, err := rt.harness(name)
			return nil, err
		}
	}
	statuses := make([]HarnessStatus, len(names))
	var probing sync.WaitGroup
	for i, name := range names {
		probing.Go(func() { statuses[i] = rt.probe(ctx, name) })
	}
	probing.Wait()
	return statuses, ctx.Err()
}

func (rt *Runtime) probe(ctx context.Context, name string) HarnessStatus {
	h, err := rt.harness(name)
	if err != nil {
		return HarnessStatus{Name: name, Status: driver.Status{State: driver.Broken, Problem: err.Error()}}
	}
	ctx, cancel := context.WithTimeout(ctx, h.StartLimit(rt.limits.Start))
	defer cancel()
	path, _ := h.Find() // the status says why there is none
	return HarnessStatus{
		Name: name, Driver: h.About.Name, Title: h.About.Title, Path: path, Cooldown: rt.cooldown(ctx, h), Status: h.Probe(ctx),
	}
}

// defaultHarness returns the one that config names, or else the first that is ready
// on something that the user has chosen.
func (rt *Runtime) defaultHarness(ctx context.Context) (string, error) {
	if name := rt.config.DefaultHarness; name != "" {
		if _, err := rt.harnesses.Get(name); err != nil && !slices.Contains(rt.Harnesses(), name) {
			return "", invalidError{rt.config.Errorf([]string{"default_harness"}, "%w", err)}
		}
		return name, nil
	}
	if len(rt.Harnesses()) == 0 {
		return "", invalid("there is no harness; open the runtime with drivers, such as harness.All()")
	}
	code := event.CodeNotInstalled
	var report strings.Builder
	for name := range rt.nearestFirst {
		status := rt.probe(ctx, name)
		switch {
		case status.Anonymous:
			code = event.CodeNeedsLogin
			status.Problem = fmt.Sprintf("it has no login, so your prompts and code would go to %s; to allow that, name it with --harness or as default_harness", status.Auth)
			if status.Fix != "" {
				status.Problem, status.Fix = fmt.Sprintf("%s, or else run `%s`", status.Problem, status.Fix), ""
			}
		case status.State == driver.Ready:
			return name, nil
		case status.State == driver.NotInstalled:
			status.Problem = "not installed"
		case status.State == driver.NeedsLogin:
			code = event.CodeNeedsLogin
		}
		fmt.Fprintf(&report, "\n  %s: %s", name, strings.TrimRight(status.Problem, "."))
		if status.Fix != "" {
			fmt.Fprintf(&report, "; run `%s`", status.Fix)
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", &Error{Code: code, Message: "No harness is ready." + report.String()}
}

// nearestFirst yields the harnesses in order, but those last that only the login
// shell could find: a run should not wait for it while another harness is ready.
func (rt *Runtime) nearestFirst(yield func(string) bool) {
	var far []string
	for _, name := range rt.Harnesses() {
		if h, err := rt.harness(name); err == nil && !h.AtHand() {
			far = append(far, name)
		} else if !yield(name) {
			return
		}
	}
	slices.Values(far)(yield)
}

// Models returns the models that a harness offers. It starts the harness to ask.
func (rt *Runtime) Models(ctx context.Context, harness string) ([]driver.Model, error) {
	h, err := rt.harness(harness)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, h.StartLimit(rt.limits.Start))
	defer cancel()
	models, err := h.Models(ctx)
	if err != nil {
		return nil, &Error{Code: launch.Code(err), Message: h.Explain(err)}
	}
	return models, nil
}

// Install puts the maker's npm package for a harness in the home, at the
// version that its driver is tested on. A copy on PATH still comes first.
// Progress, which may be nil, gets lines for a person.
func (rt *Runtime) Install(ctx context.Context, harness string, progress io.Writer) error {
	h, err := rt.harness(harness)
	if err != nil {
		return err
	}
	if h.About.Package.Name == "" {
		return invalid("Reins has no npm package to install for %s. %s", harness, cmp.Or(h.About.Install, "Install it as its maker says."))
	}
	return h.Install(ctx, progress)
}
