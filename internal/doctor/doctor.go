// Package doctor explains what is wrong with a set-up.
//
// It opens no runtime, which would make and migrate the store, and would stop at
// the first fault. Each check does what it can without the ones before it.
package doctor

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
	"github.com/reins/reins/internal/workspace"
)

// A Level says how much a finding matters.
type Level string

// The levels, from the least to the most.
const (
	OK      Level = "ok"
	Note    Level = "note"    // nothing is wrong, but it may surprise
	Warning Level = "warning" // prompts run, but something is lacking or at risk
	Error   Level = "error"   // something that is set up cannot be used
)

// The checks whose errors have exit codes of their own.
const (
	Config  = "config"
	Skills  = "skills"
	Experts = "experts"
	Flows   = "flows"
	Harness = "harness"
)

// A Finding is one thing that a check saw. It holds no secret.
type Finding struct {
	Check string `json:"check"`
	// Subject names the harness or server, for a check that has several.
	Subject string `json:"subject,omitzero"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	// Fix is set for every warning and error.
	Fix string `json:"fix,omitzero"`
}

// Options say what to examine, beside this process's environment.
type Options struct {
	Drivers []driver.Driver
	// Evidence is that on the pinned harnesses.
	Evidence fs.FS
	// Dir is the workspace, as a real and absolute path.
	Dir string
	// Database comes before that of the environment and config.
	Database string
}

// An exam is what the checks have learned so far.
type exam struct {
	Options
	env     []string
	found   func(Finding)
	secrets secrets
	// scratch takes what drivers would write in the data folder.
	scratch string

	dirs   config.Dirs
	config *config.File
	// unread is set if config is the defaults, in place of a file that is wrong.
	unread    bool
	harnesses *launch.Registry
	// shared is set if the store is in PostgreSQL.
	shared  bool
	project string
	// untrusted is set only if the store has said so.
	untrusted bool
}

// Examine calls found with each finding as it is made. Its only error is that of ctx.
func Examine(ctx context.Context, opts Options, found func(Finding)) error {
	e := &exam{Options: opts, env: os.Environ(), project: workspace.Root(opts.Dir), secrets: newSecrets()}
	e.secrets.addEnv(e.env)
	e.secrets.addURL(opts.Database)
	e.found = func(f Finding) {
		if ctx.Err() == nil { // or it may come of the interruption
			f.Message, f.Fix = e.secrets.Hide(f.Message), e.secrets.Hide(f.Fix)
			found(f)
		}
	}
	defer e.makeScratch()()
	if e.checkConfig() {
		e.checkHome()
		e.checkStore(ctx)
		e.checkHarnesses(ctx)
		e.checkServers()
		e.checkProject()
	}
	e.checkNode(ctx)
	e.checkGit(ctx)
	e.checkSandbox()
	e.checkLoopback()
	return ctx.Err()
}

// A check reports findings under one name.
type check struct {
	name, subject string
	found         func(Finding)
}

func (e *exam) check(name string) check { return check{name: name, found: e.found} }

func (c check) of(subject string) check {
	c.subject = subject
	return c
}

func (c check) report(level Level, message, fix string) {
	c.found(Finding{c.name, c.subject, level, message, fix})
}

func (c check) ok(format string, args ...any) { c.report(OK, fmt.Sprintf(format, args...), "") }

// relay reports a message of the form "cause; fix", as errors here have. Fix is
// for one that names none.
func (c check) relay(level Level, message, fix string) {
	if i := strings.LastIndex(message, "; "); i >= 0 && !strings.Contains(message[i:], "\n") {
		message, fix = message[:i], message[i+len("; "):]
	}
	c.report(level, message, fix)
}
