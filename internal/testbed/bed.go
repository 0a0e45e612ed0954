package testbed

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed/expect"
)

const (
	// bedVariable holds a bed's folder, and marks the processes started in it.
	bedVariable = "REINS_TEST_BED"
	// grace is how long a process has to stop when its test is over.
	grace = 3 * time.Second
)

// databaseVariable, if set, gives every bed a PostgreSQL database of its own.
const databaseVariable = "REINS_TEST_DATABASE"

// A Bed is a throw-away place to run Reins or a harness. It is removed after the
// test, which fails if it has left a process running there.
type Bed struct {
	// Home is an empty HOME.
	Home string
	// Dir is the workspace, an empty git repository.
	Dir string
	// ReinsHome is an empty REINS_HOME.
	ReinsHome string
	// Env is a whole environment, with the pinned harnesses on its PATH.
	Env []string

	t    testing.TB
	root string
}

// New returns a fresh bed.
func New(t testing.TB) *Bed {
	t.Helper()
	root, err := os.MkdirTemp(current(t).Root, "")
	must(t, err)
	b := &Bed{t: t, root: root}
	t.Cleanup(func() {
		b.AwaitNoProcesses()
		_ = fspath.RemoveAll(root)
	})
	b.Home, b.Dir, b.ReinsHome = b.Mkdir("home"), b.Mkdir("work"), b.Mkdir("reins")
	b.Env = proc.Environ(here.environ(b.Home, b.Mkdir("tmp")), []string{
		// A harness must act as it does for a person, wherever the tests run.
		"CI", siteVariable,
		bedVariable + "=" + root, "REINS_HOME=" + b.ReinsHome, "SHELL=" + shell(),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=test", "GIT_COMMITTER_NAME=test", "EMAIL=test@example.com",
	}, database(t))
	if out, err := b.Command("git", "init", "--quiet", "--template=", "--initial-branch=main").CombinedOutput(); err != nil {
		t.Fatalf("git init: %v\n%s", err, out)
	}
	return b
}

func shell() string {
	if bash, err := exec.LookPath("/bin/bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// Mkdir makes a folder that is in the bed but outside its home and workspace.
func (b *Bed) Mkdir(name string) string {
	b.t.Helper()
	dir := filepath.Join(b.root, name)
	must(b.t, os.MkdirAll(dir, 0o755))
	return dir
}

// Setenv lays entries over Env. One without "=" unsets a variable.
func (b *Bed) Setenv(entries ...string) { b.Env = proc.Environ(nil, b.Env, entries) }

// Path returns name if it is absolute, and otherwise its place in the workspace.
func (b *Bed) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Dir, name)
}

// WriteFile writes the file at [Bed.Path], with its folders, and returns its path.
func (b *Bed) WriteFile(name, content string) string {
	b.t.Helper()
	path := b.Path(name)
	must(b.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(b.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// ReadFile returns the content of the file at [Bed.Path], which must exist.
func (b *Bed) ReadFile(name string) string {
	b.t.Helper()
	content, err := os.ReadFile(b.Path(name))
	must(b.t, err)
	return string(content)
}

// Exists reports whether anything is at [Bed.Path].
func (b *Bed) Exists(name string) bool {
	_, err := os.Lstat(b.Path(name))
	return err == nil
}

// Command returns a command that runs in the workspace with Env, and is killed
// when the test ends.
func (b *Bed) Command(program string, args ...string) *exec.Cmd {
	b.t.Helper()
	path, err := proc.Find(program, b.Env)
	must(b.t, err)
	cmd := exec.CommandContext(b.t.Context(), path, args...)
	cmd.Dir, cmd.Env = b.Dir, b.Env
	return cmd
}

// Config returns what the core would give a driver to run command in the bed, but
// for the Host and the Policy. It holds Env as it is now. Its scopes are closed
// after the test.
func (b *Bed) Config(command ...string) driver.Config {
	config := driver.Config{Dir: b.Dir, Scope: new(driver.Scope), DriverScope: new(driver.Scope)}
	b.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), grace)
		defer cancel()
		for _, scope := range []*driver.Scope{config.Scope, config.DriverScope} {
			if err := scope.Close(ctx); err != nil {
				b.t.Errorf("close scope: %v", err)
			}
		}
	})
	env := b.Env
	start := func(_ context.Context, c driver.Command) (driver.Process, error) {
		argv := command
		if c.Program != "" {
			argv = []string{c.Program}
		}
		path, err := proc.Find(argv[0], env)
		if err != nil {
			return nil, err
		}
		args := slices.Concat(argv[1:], c.Args)
		p, err := proc.Start(proc.Spec{Path: path, Args: args, Env: proc.Environ(env, c.Env), Dir: c.Dir})
		if err != nil {
			return nil, err
		}
		cmp.Or(c.Scope, config.Scope).Defer(p.Stop)
		return p, nil
	}
	config.Harness = driver.Harness{
		Name:    filepath.Base(command[0]),
		Env:     env,
		DataDir: filepath.Join(b.ReinsHome, "driver"),
		Start:   start,
	}
	return config
}

// Harness returns the harness of a new [Bed.Config], for a probe.
func (b *Bed) Harness(command ...string) driver.Harness { return b.Config(command...).Harness }

var must = expect.NoError
