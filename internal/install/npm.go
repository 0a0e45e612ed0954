package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/proc"
)

// heartbeat is how often a running npm is reported. On a pipe it says nothing of
// its own until it is done.
const heartbeat = 5 * time.Second

// A Node is a copy of Node.js.
type Node struct {
	Path, Version string
	Major         int
}

// FindNode returns the one on env's PATH.
func FindNode(ctx context.Context, env []string) (node Node, err error) {
	if node.Path, err = proc.Find("node", env); err != nil {
		return node, err
	}
	if node.Version, err = run(ctx, proc.Spec{Path: node.Path, Args: []string{"--version"}, Env: env}); err != nil {
		return node, fmt.Errorf("%s --version: %w", node.Path, err)
	}
	if _, err := fmt.Sscanf(node.Version, "v%d.", &node.Major); err != nil {
		return node, fmt.Errorf("%s gives its version as %q", node.Path, node.Version)
	}
	return node, nil
}

// CheckNode says why the Node.js on PATH cannot run pkg, if it cannot.
func CheckNode(ctx context.Context, pkg driver.Package) error {
	return checkNode(ctx, pkg, proc.Environ(os.Environ()))
}

func checkNode(ctx context.Context, pkg driver.Package, env []string) error {
	need := "Node.js"
	if pkg.Node > 0 {
		need = fmt.Sprintf("Node.js %d or newer", pkg.Node)
	}
	switch node, err := FindNode(ctx, env); {
	case err != nil:
		return fmt.Errorf("it needs %s, but %w; get it from nodejs.org", need, err)
	case node.Major < pkg.Node:
		return fmt.Errorf("it needs %s, but %s is %s; put a newer one first on PATH", need, node.Path, node.Version)
	}
	return nil
}

// npm is that program, and the environment to run it in.
type npm struct {
	path string
	env  []string
}

func findNPM(ctx context.Context, pkg driver.Package, env []string) (npm, error) {
	if err := checkNode(ctx, pkg, env); err != nil {
		return npm{}, err
	}
	path, err := proc.Find("npm", env)
	if err != nil {
		return npm{}, fmt.Errorf("%w; it comes with Node.js from nodejs.org", err)
	}
	return npm{path, env}, nil
}

func (n npm) install(ctx context.Context, dir string, pkg driver.Package, progress io.Writer) error {
	if err := os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private":true}`), 0o644); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		// The user's registry and proxy apply, but not settings that would leave
		// out the programs: makers ship their binaries as optional packages.
		_, err := run(ctx, proc.Spec{Path: n.path, Env: n.env, Dir: dir, Args: []string{
			"install", "--prefix", dir, "--global=false", "--include=optional",
			"--bin-links", "--save-exact", "--no-audit", "--no-fund", "--no-update-notifier", "--color=false",
			"--loglevel=error", "--", specifier(pkg),
		}})
		done <- err
	}()
	start, ticks := time.Now(), time.Tick(heartbeat)
	for {
		select {
		case <-ticks:
			fmt.Fprintf(progress, "  still installing after %v\n", time.Since(start).Round(time.Second))
		case err := <-done:
			if err != nil {
				return fmt.Errorf("npm: %w", err)
			}
			if _, err := os.Stat(PackageDir(dir, "", pkg)); err != nil {
				return fmt.Errorf("npm succeeded without installing it; check `npm config list`: %w", err)
			}
			return nil
		}
	}
}

// run returns a program's output. Under the guard, an npm cannot outlive Reins and
// write into the next installation.
func run(ctx context.Context, spec proc.Spec) (string, error) {
	p, err := proc.Start(spec)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Stop(ctx) })()
	_ = p.Close() // it has no input to wait for
	out, _ := io.ReadAll(p)
	if err = p.Wait(); ctx.Err() != nil {
		return "", ctx.Err()
	}
	return strings.TrimSpace(string(out)), err
}
