//go:build unix

package skill

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

// The testbed lets the safety tests run as an ordinary user.
func TestMain(m *testing.M) { testbed.Main(m) }

func TestSafetyPipes(t *testing.T) {
	dir := tree(t, map[string]string{"a/SKILL.md": md("a", "d"), "b/notes": ""})
	for _, name := range []string{"a/pipe", "b/SKILL.md", "c"} {
		must(t, syscall.Mkfifo(filepath.Join(dir, name), 0o644))
	}
	roots := []Root{{Dir: dir}, {Dir: filepath.Join(dir, "c")}}
	skills := check(t, new(Library), roots, "a: d", "skip regular file", "skip not a folder")
	if _, err := skills[0].ReadFile("pipe"); !errors.Is(err, errIrregular) {
		t.Errorf("ReadFile: %v, want %v", err, errIrregular)
	}
}

func TestSafetyUnreadable(t *testing.T) {
	dir := tree(t, map[string]string{"a/SKILL.md": md("a", "d"), "b/SKILL.md": md("b", "d")})
	path := filepath.Join(dir, "a", fileName)
	var l Library
	must(t, os.Chmod(path, 0))
	if os.Getuid() == 0 { // who reads everything
		check(t, &l, []Root{{Dir: dir}}, "a: d; b: d")
	} else {
		check(t, &l, []Root{{Dir: dir}}, "b: d", "skip make it readable")
	}
	must(t, os.Chmod(path, 0o644))
	check(t, &l, []Root{{Dir: dir}}, "a: d; b: d")
}
