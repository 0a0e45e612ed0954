package doctor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// With less room than these, in bytes, a run fails and an install does.
const (
	roomToRun     = 4 << 20
	roomToInstall = 1 << 30
)

const elsewhere = "set REINS_HOME to a folder that you can write"

// makeScratch returns what removes the folder again.
func (e *exam) makeScratch() (remove func()) {
	var err error
	if e.scratch, err = os.MkdirTemp("", "reins-doctor-"); err != nil {
		e.check("temp").report(Error, fmt.Sprintf("no folder can be made in %s: %v", os.TempDir(), errors.Unwrap(err)),
			"set TMPDIR to a folder that you can write")
		e.scratch = os.DevNull // in which a driver can make nothing either
		return func() {}
	}
	return func() { _ = os.RemoveAll(e.scratch) }
}

func (e *exam) checkHome() {
	c, data := e.check("home"), e.dirs.Data
	dir, info := nearest(data)
	if info == nil || !info.IsDir() {
		c.report(Error, dir+" is not a folder", "move it away, or "+elsewhere)
		return
	}
	if err := writable(dir); err != nil {
		fix := elsewhere
		if dir == data && errors.Is(err, fs.ErrPermission) {
			fix = reclaim(dir, info) + ", or " + fix
		}
		c.report(Error, fmt.Sprintf("%s cannot be written: %v", dir, err), fix)
		return
	}
	sound := true
	// One run under sudo leaves such files behind.
	for _, name := range []string{"reins.db", "reins.db-wal", "reins.db-shm", "run", "sessions", "checkpoints", "drivers", "harnesses"} {
		path := filepath.Join(data, name)
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink == 0 {
			if err := writable(path); err != nil {
				c.report(Error, fmt.Sprintf("%s cannot be written: %v", path, err), reclaim(path, info))
				sound = false
			}
		}
	}
	switch free, err := room(dir); {
	case err == nil && free < roomToRun:
		c.report(Error, "the disk that holds "+data+" is full", "free some space, or set REINS_HOME to a folder on another disk")
	case err == nil && free < roomToInstall:
		c.report(Warning, fmt.Sprintf("the disk that holds %s has %d MiB left", data, free>>20),
			"free some space; `reins store prune` deletes old sessions")
	case dir != data:
		c.ok("%s will be made at first use", data)
	case sound:
		c.ok("%s", data)
	}
	e.checkModes(c)
}

// nearest returns path if it is there, and otherwise the closest thing above it that is.
// The info is nil for a link that leads nowhere.
func nearest(path string) (string, fs.FileInfo) {
	for {
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			info, _ := os.Stat(path)
			return path, info
		}
		path = filepath.Dir(path)
	}
}

// missing reports whether err says that there is no such file.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func reclaim(path string, info fs.FileInfo) string {
	if owned(info) {
		return "run `chmod -R u+rwX " + quote(path) + "`"
	}
	return "run `sudo chown -R \"$(id -un)\" " + quote(path) + "`"
}

// checkModes finds what other users of the machine could read or change.
func (e *exam) checkModes(c check) {
	if runtime.GOOS == "windows" { // whose modes say nothing of them
		return
	}
	loose := func(path string, bits fs.FileMode, risk, chmod string) bool {
		info, err := os.Stat(path)
		if err != nil || info.Mode()&bits == 0 {
			return false
		}
		c.report(Warning, fmt.Sprintf("%s has mode %o, so other users can %s", path, info.Mode().Perm(), risk), "run `chmod "+chmod+" "+quote(path)+"`")
		return true
	}
	// A group that may write is left alone: where each user has their own, the umask allows it.
	const anyoneWrites, othersRead, othersUse = 0o002, 0o044, 0o077
	held := newSecrets()
	held.addConfig(e.config, nil)
	if !loose(e.config.Path, anyoneWrites, "choose what Reins runs as you", "600") && len(held.Mask) > 0 {
		loose(e.config.Path, othersRead, "read the secrets in it", "600")
	}
	if loose(e.dirs.Data, anyoneWrites, "replace what is in it", "700"); e.dirs.Config != e.dirs.Data {
		loose(e.dirs.Config, anyoneWrites, "replace what is in it", "700")
	}
	loose(filepath.Join(e.dirs.Data, "run"), othersUse, "reach the sockets and locks of your sessions", "700")
	for _, name := range []string{"reins.db", "reins.db-wal"} {
		loose(filepath.Join(e.dirs.Data, name), othersUse, "read your conversations", "600")
	}
}

// quote returns a word for a shell.
func quote(word string) string {
	if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
		return quoted
	}
	return word
}
