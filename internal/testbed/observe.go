package testbed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// patience is how long a condition may take on a loaded machine.
var patience = 30 * time.Second

// Await fails the test if the condition does not come to hold.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !eventually(holds) {
		t.Fatalf("still waiting for %s after %v", what, patience)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// A Process is one that is running in a bed.
type Process struct {
	PID int
	// Command is its arguments, joined by spaces.
	Command string
}

// Processes lists those that have the bed's environment or work in one of its
// folders, whoever their parent is by now. It sees them only on Linux.
func (b *Bed) Processes() []Process {
	var found []Process
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		// One that has ended, or is another user's, yields nothing here.
		dir := filepath.Join("/proc", entry.Name())
		cwd, _ := os.Readlink(filepath.Join(dir, "cwd"))
		if strings.HasPrefix(cwd+"/", b.root+"/") || slices.Contains(readList(dir, "environ"), bedVariable+"="+b.root) {
			found = append(found, Process{pid, strings.Join(readList(dir, "cmdline"), " ")})
		}
	}
	return found
}

func readList(dir, name string) []string {
	content, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
}

// AwaitNoProcesses fails the test if [Bed.Processes] does not become empty, and
// kills those that are left.
func (b *Bed) AwaitNoProcesses() {
	b.t.Helper()
	var left []Process
	eventually(func() bool {
		left = b.Processes()
		return len(left) == 0
	})
	for _, p := range left {
		b.t.Errorf("process %d was left running: %s", p.PID, p.Command)
		if process, err := os.FindProcess(p.PID); err == nil {
			_ = process.Kill() // it may just have ended
		}
	}
}

// Snapshot maps each file at or under the paths to its mode and content, for
// comparison with cmp.Diff. It leaves out folders as such, and what is in .git.
// A path that does not exist adds nothing.
func Snapshot(t testing.TB, paths ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	visit := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err == nil && !entry.IsDir():
			files[path], err = describe(path, entry)
		case err == nil && entry.Name() == ".git" && !slices.Contains(paths, path):
			return fs.SkipDir
		}
		if errors.Is(err, fs.ErrNotExist) {
			delete(files, path)
			return nil
		}
		return err
	}
	for _, path := range paths {
		must(t, filepath.WalkDir(path, visit))
	}
	return files
}

func describe(path string, entry fs.DirEntry) (string, error) {
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	var content string
	switch entry.Type() {
	case 0:
		var b []byte
		b, err = os.ReadFile(path)
		content = string(b)
	case fs.ModeSymlink:
		content, err = os.Readlink(path)
	}
	return info.Mode().String() + " " + content, err
}
