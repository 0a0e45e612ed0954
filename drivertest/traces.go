package drivertest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/reinstest"
)

// checkConfigUntouched comes last, and so covers every run of the suite. The
// home may gain files, such as the harness's transcripts, but not the workspace.
func checkConfigUntouched(t *trial) {
	t.restart() // some write as they exit
	project, err := t.snapshot(t.work)
	t.must(err)
	for _, path := range slices.Sorted(maps.Keys(project)) {
		_, known := t.project[path]
		t.require(known, "%s appeared in the workspace", path)
	}
	for _, before := range []map[string]string{t.project, t.userConfig} {
		for _, path := range slices.Sorted(maps.Keys(before)) {
			now, err := os.ReadFile(path)
			t.must(err)
			t.require(string(now) == before[path], "%s was changed to %q", path, now)
		}
	}
	t.observe("%d files of the user's and %d of the project's are as they were", len(t.userConfig), len(t.project))
	if t.stage = driver.Discovered; len(t.userConfig) == 0 {
		t.inconclusive()
	}
}

// snapshot returns the content of each file under dir, but for the checks' own.
func (s *suite) snapshot(dir string) (map[string]string, error) {
	files := map[string]string{}
	return files, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == s.scratch:
			return fs.SkipDir
		case err != nil || entry.IsDir():
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	})
}

// checkCleanup closes the runtime during a command that has a stubborn child.
func checkCleanup(t *trial) {
	child, command := t.newPulse(), t.newPulse()
	script := "(trap '' HUP INT TERM; " + child.command() + ") >/dev/null 2>&1 & " + command.command()
	t.submit(t.mainChat(), reins.Prompt{}, reinstest.Run(script))
	t.require(t.beats(child) && t.beats(command), "the command did not run")
	t.stage = driver.Discovered
	t.restart()
	t.require(command.still(), "a command outlived the runtime")
	t.require(child.still(), "a command's child outlived the runtime")
	t.observe("a command and its child, which ignored signals, ended with the runtime")
}

// A pulse is a file that a command keeps making. It shows that the command
// lives, in any sandbox and on any system.
type pulse string

// newPulse returns one whose command ends with the trial, at the latest.
func (t *trial) newPulse() pulse {
	dir := t.file()
	t.must(os.Mkdir(dir, 0o700))
	t.deferred = append(t.deferred, func() { _ = os.Rename(dir, dir+".ended") })
	return pulse(filepath.Join(dir, "pulse"))
}

func (p pulse) command() string { return "while touch " + quote(string(p)) + "; do sleep 0.1; done" }

// still reports whether several beats are missed.
func (p pulse) still() bool {
	_ = os.Remove(string(p)) // it may be gone since the last look
	time.Sleep(500 * time.Millisecond)
	return !made(string(p))()
}

func (t *trial) beats(p pulse) bool { return t.eventually(t.opts.Limits.Silence, made(string(p))) }

func (t *trial) stops(p pulse) bool { return t.eventually(t.opts.Limits.Grace, p.still) }

// quote makes a path one word of a POSIX shell's.
func quote(path string) string {
	return "'" + strings.ReplaceAll(filepath.ToSlash(path), "'", `'\''`) + "'"
}
