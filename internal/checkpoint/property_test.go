//go:build unix

package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func oddNames() []string {
	names := []string{"a", "b", "with space", " lead", "-rf", "new\nline", "tab\t", `"quoted"`, `back\slash`, "*", ":(top)x", "日本語", "\x1b[2J", "$(x)"}
	if runtime.GOOS == "linux" {
		names = append(names, "latin\xe9", "A")
	}
	return names
}

// stir makes a few random changes. Those that the files do not allow fail, and are none.
func stir(random *rand.Rand, top string) {
	names := oddNames()
	contents := []string{"", "one\n", "two\n", "no newline", "cr\r\nlf\n", "\x00\xff", "caf\xe9\n", strings.Repeat("line\n", 40)}
	var existing []string
	_ = filepath.WalkDir(top, func(name string, entry os.DirEntry, _ error) error {
		if entry.Name() == ".git" {
			return filepath.SkipDir
		}
		existing = append(existing, name)
		return nil
	})
	pick := func() string {
		name := existing[random.IntN(len(existing))]
		if name == top || random.IntN(3) == 0 {
			name = filepath.Join(name, names[random.IntN(len(names))])
		}
		return name
	}
	for range 12 {
		switch name := pick(); random.IntN(9) {
		case 0:
			_ = os.RemoveAll(name)
		case 1:
			_ = os.Rename(name, pick())
		case 2:
			if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
				_ = os.Chmod(name, info.Mode()^0o111)
			}
		case 3:
			_ = os.RemoveAll(name)
			_ = os.Symlink(names[random.IntN(len(names))], name)
		case 4:
			_ = os.Remove(name)
			name = filepath.Join(name, names[random.IntN(len(names))])
			_ = os.MkdirAll(filepath.Dir(name), 0o755)
			fallthrough
		default:
			_ = os.WriteFile(name, []byte(contents[random.IntN(len(contents))]), 0o644)
		}
	}
}

func TestAnyChangesCanBeUndone(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, d := rand.New(rand.NewPCG(seed, 0)), newDesk(t, "")
			for _, script := range []string{"", "commit || true", "git add -A", ""} {
				stir(random, d.Top)
				d.sh(script)
			}
			var series []Changes
			var history []map[string]string
			for range 4 {
				history = append(history, d.files())
				series = append(series, d.around(func() { stir(random, d.Top) }))
			}
			last := d.files()

			done := d.undo(Sum(series...))
			same(t, "the files after undoing all", d.files(), history[0])
			d.undo(done)
			same(t, "the files after undoing that", d.files(), last)
			for i, changes := range slices.Backward(series) {
				d.undo(changes)
				same(t, fmt.Sprint("the files before run ", i), d.files(), history[i])
			}
		})
	}
}

func TestGitAppliesThePatch(t *testing.T) {
	d := newDesk(t, `git config --global diff.noprefix true; git config --global color.ui always; seq 30 >old; echo 1 >tool`)
	for _, name := range oddNames() {
		d.WriteFile(name, "caf\xe9\r\n"+name)
	}
	changes := d.around(func() {
		d.sh(`mv old new; chmod +x tool; printf '\0\1' >binary; ln -s new link; : >empty`)
		for _, name := range oddNames() {
			d.WriteFile(name, "caf\xe9\r\nchanged")
		}
	})
	after := d.files()
	d.undo(changes)
	d.WriteFile(filepath.Join(d.Home, "patch"), must(d.Patch(t.Context(), changes))(t))
	d.sh(`git apply "$HOME/patch"`)
	same(t, "the files", d.files(), after)
}
