// Package probe puts the harnesses that a user has to the test, and answers what
// each of them can do.
package probe

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/launch"
)

// A Bench has the user's harnesses, and the evidence on them.
type Bench struct {
	// Limits that are not zero replace those of a probe's runs.
	Limits reins.Limits

	env        []string
	drivers    map[string]driver.Driver
	harnesses  *launch.Registry
	library    evidence.Library
	startLimit time.Duration
}

// Open reads the config that env leads to, and starts nothing. A nil env is this
// process's. Shipped is the evidence on the pinned harnesses.
func Open(drivers []driver.Driver, shipped fs.FS, env []string) (*Bench, error) {
	if env == nil {
		env = os.Environ()
	}
	dirs, err := config.Locate("", env)
	if err != nil {
		return nil, err
	}
	file, err := config.Load(dirs.Config)
	if err != nil {
		return nil, err
	}
	registry, err := launch.NewRegistry(drivers, env, dirs.Data)
	if err != nil {
		return nil, err
	}
	registry.Configure(file)
	b := &Bench{
		env: registry.Environ(), drivers: map[string]driver.Driver{}, harnesses: registry, startLimit: file.Limits.Start,
		library: evidence.Library{Shipped: shipped, Own: evidence.Folder(filepath.Join(dirs.Data, "evidence"))},
	}
	for _, d := range drivers {
		b.drivers[d.Describe().Name] = d
	}
	return b, nil
}

// Names lists the harnesses, built-in ones first.
func (b *Bench) Names() []string { return b.harnesses.Names() }

// A Subject is one harness on the bench.
type Subject struct {
	Name  string
	About driver.Description

	bench   *Bench
	harness *launch.Harness
}

// Subject returns the harness of that name.
func (b *Bench) Subject(name string) (*Subject, error) {
	h, err := b.harnesses.Get(name)
	if err != nil {
		return nil, err
	}
	return &Subject{name, h.About, b, h}, nil
}

// Find returns a [*reins.Error] unless the harness is installed.
func (s *Subject) Find(ctx context.Context) error {
	if s.About.Service { // which has no program to look for
		if status := s.status(ctx); status.State == driver.NotInstalled {
			return s.unready(status)
		}
	}
	if _, err := s.harness.Find(); err != nil {
		return &reins.Error{Code: event.CodeNotInstalled, Message: s.harness.Explain(err)}
	}
	return nil
}

// unready returns the [*reins.Error] for a status that is not ready.
func (s *Subject) unready(status driver.Status) error {
	code := event.CodeError
	switch status.State {
	case driver.NotInstalled:
		code = event.CodeNotInstalled
	case driver.NeedsLogin:
		code = event.CodeNeedsLogin
	}
	cause := strings.TrimSuffix(status.Problem, s.About.Install) // Explain adds it
	return &reins.Error{Code: code, Message: s.harness.Explain(driver.Errorf(code, "%s", cause))}
}

// program returns the command as found, and the PATH that it needs. A service has neither.
func (s *Subject) program() (command, path []string, err error) {
	if s.About.Service {
		return nil, nil, nil
	}
	command, searchPath, err := s.harness.Program()
	return command, []string{"PATH=" + searchPath}, err
}

// Scriptable reports whether the harness can be put on the scripted model.
func (s *Subject) Scriptable() bool {
	return s.About.Remote || s.About.Claims[driver.OwnEndpoint].Reach != ""
}

// Checks returns a [reins.ErrInvalid] if only names features, and the harness claims none of them.
func (s *Subject) Checks(only []driver.Feature) error {
	if len(only) == 0 || slices.ContainsFunc(only, func(f driver.Feature) bool { return s.About.Claims[f].Reach != "" }) {
		return nil
	}
	return invalidError(fmt.Sprintf("%s does not claim %s, so there is nothing to probe: %s", s.Name, only[0], s.About.Claims[only[0]].Answer("").Reason))
}

// An invalidError is a request that makes no sense.
type invalidError string

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return reins.ErrInvalid }

// status is that of the harness as the user has it. It calls no model.
func (s *Subject) status(ctx context.Context) driver.Status {
	ctx, cancel := context.WithTimeout(ctx, s.bench.startLimit)
	defer cancel()
	return s.harness.Probe(ctx)
}

// Options narrow a probe, and follow it. The zero value checks everything.
type Options struct {
	// Only, if set, names the features to check.
	Only []driver.Feature
	// Found, if set, is called with each finding as it is made.
	Found func(evidence.Finding)
}

// A Result is what one probe found, and where that is kept.
type Result struct {
	*evidence.Record
	File string `json:"file"`
}

// A notebook gathers one probe's findings, redacted.
type notebook struct {
	*evidence.Record
	opts     Options
	redactor *evidence.Redactor
}

func (n *notebook) add(f evidence.Finding) {
	f = n.redactor.Finding(f)
	if n.Findings = append(n.Findings, f); n.opts.Found != nil {
		n.opts.Found(f)
	}
}

// conduct runs a probe in a folder that it then removes. Unless it is cancelled, it
// keeps what was found before an error too, which may have been paid for.
func (s *Subject) conduct(ctx context.Context, opts Options, check func(dir string, n *notebook) error) (Result, error) {
	dir, err := scratch(s.bench.env)
	if err != nil {
		return Result{}, fmt.Errorf("making a folder for the probe: %w; set TMPDIR to one that you can write", err)
	}
	defer func() { _ = fspath.RemoveAll(dir) }()
	n := &notebook{evidence.NewRecord(s.Name, s.About.Name, ""), opts, evidence.NewRedactor(s.secrets(), dir)}
	stopped := check(dir, n)
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	if stopped != nil && len(n.Findings) == 0 {
		return Result{}, stopped
	}
	path, err := s.bench.library.Own.Save(n.Record)
	if err != nil {
		return Result{}, fmt.Errorf("keeping the evidence: %w; set REINS_HOME to a folder that you can write", err)
	}
	return Result{n.Record, path}, stopped
}

// secrets returns all the variables that the user's own harness would get.
func (s *Subject) secrets() []string {
	env, def := slices.Clone(s.bench.env), s.harness.Definition
	for name, value := range def.Env {
		env = append(env, name+"="+value)
	}
	return append(env, "KEY="+driver.Harness{Env: env}.Getenv(def.Endpoint.APIKeyEnv))
}
