//go:build unix

package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// A desk is a repository under test.
type desk struct {
	*testbed.Bed
	*Repo
	t testing.TB
}

// newDesk runs a script in an empty repository.
func newDesk(t testing.TB, script string) *desk {
	t.Helper()
	d := &desk{Bed: testbed.New(t), t: t}
	d.sh(script)
	return d.in(d.Dir)
}

// in returns the desk as opened by another folder.
func (d *desk) in(dir string) *desk {
	d.t.Helper()
	other := *d
	other.Repo = must(Store{Data: d.ReinsHome, Env: d.Env}.Open(d.Path(dir)))(d.t)
	return &other
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// sh runs a script, in which commit commits everything.
func (d *desk) sh(script string) string {
	d.t.Helper()
	out, err := d.Command("sh", "-ec", "commit() { git add -A; git commit -qm m; }\n"+script).CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (d *desk) snap() State {
	d.t.Helper()
	return must(d.Snapshot(d.t.Context()))(d.t)
}

// around returns what work changes, as a run's checkpoint keeps it.
func (d *desk) around(work func()) Changes {
	d.t.Helper()
	before := d.snap()
	work()
	changes := must(d.Changes(d.t.Context(), before, d.snap()))(d.t)
	from, to, err := d.Keep(d.t.Context(), changes)
	if err != nil {
		d.t.Fatal(err)
	}
	return must(d.Changes(d.t.Context(), from, to))(d.t)
}

func (d *desk) run(script string) Changes {
	d.t.Helper()
	return d.around(func() { d.sh(script) })
}

func (d *desk) undo(changes Changes) Changes {
	d.t.Helper()
	return must(d.Apply(d.t.Context(), changes.Reverse(), false))(d.t)
}

// list returns the changes as "status path", joined by commas.
func (d *desk) list(changes Changes) string {
	d.t.Helper()
	var lines []string
	for _, f := range must(d.Files(d.t.Context(), changes))(d.t) {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(f.Status, " ", f.From, " ", f.Path)), " "))
	}
	return strings.Join(lines, ", ")
}

// files describes all that is in a folder, but for folders and its own .git.
func files(t testing.TB, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == filepath.Join(dir, ".git") && entry.IsDir():
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			all[name[len(dir):]] = "-> " + must(os.Readlink(name))(t)
		case entry.Type().IsRegular() && name != filepath.Join(dir, ".git"):
			all[name[len(dir):]] = fmt.Sprint(must(entry.Info())(t).Mode()&0o100 != 0, " ", string(must(os.ReadFile(name))(t)))
		}
		return nil
	})
	return must(all, err)(t)
}

func (d *desk) files() map[string]string { return files(d.t, d.Top) }

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
