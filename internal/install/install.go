// Package install puts a maker's npm package, at a pinned version, in a folder of
// Reins's own.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/proc"
)

const (
	// receipt names the package in a folder, and is written when it is whole.
	receipt   = "installed"
	lockRetry = 100 * time.Millisecond
)

// BinDir returns the folder that holds the programs of an installed package.
func BinDir(root, name string) string { return filepath.Join(root, name, "node_modules", ".bin") }

// PackageDir returns the folder that holds the files of an installed package.
func PackageDir(root, name string, pkg driver.Package) string {
	return filepath.Join(root, name, "node_modules", filepath.FromSlash(pkg.Name))
}

// Installed reports whether root/name holds that very version of pkg.
func Installed(root, name string, pkg driver.Package) bool {
	text, _ := os.ReadFile(filepath.Join(root, name, receipt))
	_, err := os.Stat(PackageDir(root, name, pkg))
	return err == nil && string(text) == specifier(pkg)
}

// Install puts pkg in root/name with the npm on PATH, unless it is there already.
// Several processes may do so at once. If it is interrupted, the folder holds what
// it held before, or nothing. Progress, which may be nil, gets whole lines.
// The withheld variables are kept from npm, which runs the package's scripts.
func Install(ctx context.Context, root, name string, pkg driver.Package, progress io.Writer, withheld ...string) error {
	switch {
	case pkg.Name == "" || pkg.Version == "":
		return fmt.Errorf("%s has no npm package; install it as its maker describes", name)
	case !filepath.IsLocal(name) || filepath.Base(name) != name || name[0] == '.':
		return fmt.Errorf("%q cannot name an installation; use a plain folder name", name)
	case Installed(root, name, pkg):
		return nil
	case progress == nil:
		progress = io.Discard
	}
	if err := install(ctx, root, name, pkg, progress, proc.Environ(os.Environ(), withheld)); err != nil {
		return fmt.Errorf("install %s: %w", specifier(pkg), err)
	}
	return nil
}

func install(ctx context.Context, root, name string, pkg driver.Package, progress io.Writer, env []string) error {
	npm, err := findNPM(ctx, pkg, env)
	if err != nil {
		return err
	}
	if root, err = filepath.Abs(root); err != nil {
		return err
	}
	// The lock makes the scratch folder ours, with whatever a killed install left there.
	scratch := filepath.Join(root, "."+name)
	lock, err := acquire(ctx, scratch+".lock", progress)
	if err != nil {
		return err
	}
	defer lock.Close()
	if Installed(root, name, pkg) {
		return nil
	}
	fresh := filepath.Join(scratch, "new")
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(fresh, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	fmt.Fprintf(progress, "Installing %s\n", specifier(pkg))
	if err := npm.install(ctx, fresh, pkg, progress); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(fresh, receipt), []byte(specifier(pkg)), 0o644); err != nil {
		return err
	}
	target := filepath.Join(root, name)
	if err := replace(target, fresh, filepath.Join(scratch, "old")); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Installed %s in %s\n", specifier(pkg), target)
	return nil
}

func acquire(ctx context.Context, path string, progress io.Writer) (*flock.Flock, error) {
	// Reins's data folder is private, whoever creates it.
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); locked || err != nil {
		return lock, err
	}
	fmt.Fprintln(progress, "Waiting for another installation to finish")
	_, err := lock.TryLockContext(ctx, lockRetry)
	return lock, err
}

// replace moves target aside first, as a rename cannot replace a folder.
func replace(target, fresh, aside string) error {
	if err := os.Rename(target, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, target); err != nil {
		_ = os.Rename(aside, target) // there may have been none
		return err
	}
	return nil
}

func specifier(pkg driver.Package) string { return pkg.Name + "@" + pkg.Version }
