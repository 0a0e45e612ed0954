package testbed

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/install"
)

const (
	module = "github.com/reins/reins"
	// supplySocket is where tests ask the outer process for what takes a network
	// or the Go toolchain, so that only those who need a thing wait for it.
	supplySocket = "supply"
)

// An order is for one of the module's programs, or else for an npm package.
type order struct {
	Program string
	Package driver.Package
}

type delivery struct{ Path, Error string }

// Binary returns the path of the reins command, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	return program(t, "cmd/reins")
}

// Loadagent returns the command of a scripted ACP agent. Its verbs are described
// in internal/loadagent.
func Loadagent(t testing.TB) []string {
	t.Helper()
	if runtime.GOOS == "windows" {
		Skip(t, "loadagent runs only on Unix")
	}
	return []string{program(t, "internal/loadagent")}
}

// Package returns the folder of an npm package, such as one that holds a schema.
// It is not put on the PATH.
func Package(t testing.TB, pkg driver.Package) string {
	t.Helper()
	skipIfShort(t)
	dir, err := current(t).ask(order{Package: pkg})
	if err != nil {
		Skip(t, "%v", err)
	}
	return dir
}

func program(t testing.TB, dir string) string {
	t.Helper()
	path, err := current(t).ask(order{Program: dir})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (s *site) ask(o order) (string, error) {
	conn, err := net.Dial("unix", filepath.Join(s.Root, supplySocket))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(o); err != nil {
		return "", err
	}
	var d delivery
	if err := json.NewDecoder(conn).Decode(&d); err != nil {
		return "", err
	}
	if d.Error != "" {
		return "", errors.New(d.Error)
	}
	return d.Path, nil
}

// serve fills orders one at a time, and each only once.
func (l *launcher) serve(ctx context.Context) (stop func(), err error) {
	listener, err := net.Listen("unix", l.in(supplySocket))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		filled := map[order]delivery{}
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			var o order
			if json.NewDecoder(conn).Decode(&o) == nil {
				if _, ok := filled[o]; !ok {
					filled[o] = l.fill(ctx, o)
				}
				_ = json.NewEncoder(conn).Encode(filled[o]) // the test may have timed out
			}
			_ = conn.Close()
		}
	})
	return func() {
		cancel()
		_ = listener.Close()
		serving.Wait()
	}, nil
}

func (l *launcher) fill(ctx context.Context, o order) delivery {
	var d delivery
	var err error
	if o.Program != "" {
		d.Path, err = l.build(ctx, o.Program)
	} else {
		d.Path, err = install.PackageDir(l.packages, folder(o.Package), o.Package), l.install(ctx, o.Package)
	}
	if err != nil {
		d.Error = err.Error()
	}
	return d
}

// build keeps its output in the cache, where the go command finds it up to date
// and does not link it again.
func (l *launcher) build(ctx context.Context, dir string) (string, error) {
	checkout, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("go env: %w", err)
	}
	out := filepath.Join(l.cache, "go", fmt.Sprintf("%.6x", sha256.Sum256(checkout)), path.Base(dir))
	if runtime.GOOS == "windows" {
		out += ".exe"
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(out + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", out, path.Join(module, dir))
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0") // as make build does
	if log, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build ./%s: %w\n%s", dir, err, log)
	}
	return l.copyIn(out)
}

// copyIn gives the tests a copy of a program, which no later build replaces.
func (l *launcher) copyIn(program string) (string, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return "", err
	}
	copied := l.in("built", filepath.Base(program))
	return copied, os.WriteFile(copied, content, 0o755)
}
