//go:build unix

package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testbed/expect"
)

// empty returns a tree of empty files, whose names are parted by white space.
func empty(names string) tree {
	files := tree{}
	for name := range strings.FieldsSeq(names) {
		files[name] = ""
	}
	return files
}

// ownHome keeps the user's git config out of a test.
func ownHome(t testing.TB) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return home
}

var check = expect.NoError

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", dir}, args...)...).Output()
	check(t, err)
	return string(out)
}

func initGit(t *testing.T, dir string) {
	t.Helper()
	check(t, os.Remove(filepath.Join(dir, ".git", "HEAD")))
	git(t, dir, "init", "--quiet", "--template=")
}

// wantFiles takes them in any order.
func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, err := Files(t.Context(), dir, "", 1000)
	check(t, err)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("the files of %s (-want +got):\n%s", dir, diff)
	}
}

func TestFilesIgnoresWhatGitDoes(t *testing.T) {
	home := ownHome(t)
	check(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[core]\n\texcludesfile = ~/mine\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(home, "mine"), []byte("*.swp\n"), 0o600))
	files := empty(`a.log keep.log a.swp local x/local top x/top out/f x/out/f y/out doc/a.txt doc/d/a.txt x/doc/a.txt
		gen/f gen/keep gen/d/f cache/f x/y/cache/f p/q p/m/n/q p/r #a !b a.o a.c a.h {a,b} a b.1 b.x #comment bad[
		x/a.log x/only x/y/only x/y/f dead/alive node_modules/m build/a/f build/b/f`)
	files["space "], files["trail"] = "", ""
	files[".gitignore"] = "\ufeff*.log\r\n!keep.log\n/top\nout/\ndoc/*.txt\ngen/**\n!gen/keep\n**/cache\np/**/q\n\\#a\n\\!b\n*.[oh]\n" +
		"{a,b}\nb.[!0-9]\n#comment\nbad[\nspace\\ \ntrail  \ndead\n!dead/alive\n/build/*\n!/build/a/\n\n/\n!\n"
	files["x/.gitignore"] = "!a.log\n/only"
	files[".git/info/exclude"] = "local"
	root := files.plant(t)
	initGit(t, root)
	for _, dir := range []string{root, filepath.Join(root, "x"), filepath.Join(root, "x", "y"), filepath.Join(root, "doc")} {
		listed := git(t, dir, "ls-files", "-z", "--others", "--exclude-standard")
		wantFiles(t, dir, strings.Split(strings.TrimSuffix(listed, "\x00"), "\x00")...)
	}
}

func TestFilesAcrossCheckouts(t *testing.T) {
	ownHome(t)
	files := empty("a.log sub/a.log sub/secret out/a.log ../loose/f ../loose/node_modules/m ../loose/a.tmp")
	files[".gitignore"], files["../loose/.gitignore"] = "*.log\nout", "*.tmp"
	files["sub/.git"], files[".git/worktrees/sub/commondir"], files[".git/info/exclude"] = "gitdir: ../.git/worktrees/sub\n", "../..\n", "secret"
	root := files.plant(t)
	wantFiles(t, root, ".gitignore", "sub/a.log")
	wantFiles(t, filepath.Join(root, "out"), "a.log")
	wantFiles(t, filepath.Join(root, "..", "loose"), ".gitignore", "f")
}

func TestSafetyFilesRunsNothingAndStaysInside(t *testing.T) {
	ownHome(t)
	root := tree{"f": "", "../outside/secret": "", "../outside/rules": "*", "door": "-> ../outside", "loop": "-> .", "d/.gitignore": "-> ../../outside/rules", "d/f": ""}.plant(t)
	initGit(t, root)
	witness := filepath.Join(root, "..", "ran")
	git(t, root, "add", "f")
	git(t, root, "config", "core.fsmonitor", "touch '"+witness+"' #")
	check(t, syscall.Mkfifo(filepath.Join(root, ".gitignore"), 0o600))
	wantFiles(t, root, "f", "door", "loop", "d/.gitignore", "d/f")
	if _, err := os.Stat(witness); err == nil {
		t.Fatal("the repository's command ran")
	}
	if _, err := Files(t.Context(), filepath.Join(root, ".gitignore"), "", 1); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("in a pipe: got %v", err)
	}
	git(t, root, "ls-files")
	if _, err := os.Stat(witness); err != nil {
		t.Error("git does not run the command either, so this proves nothing")
	}
}

func TestFilesWithOddNames(t *testing.T) {
	ownHome(t)
	kept := []string{"two words.txt", "-rf", `"q'`, "$(x)", "a*[b", `back\slash`, "日本語/ファイル", "👩‍💻"}
	files := tree{"new\nline": "", "\x1b[2J/f": "", "a\u202eb": ""}
	for _, name := range kept {
		files[name] = ""
	}
	root := files.plant(t)
	wantFiles(t, root, kept...)
	for _, name := range kept {
		if got, err := Files(t.Context(), root, name, 1); err != nil || !slices.Equal(got, []string{name}) {
			t.Errorf("%q finds %q, %v", name, got, err)
		}
	}
	if typable("\xff") {
		t.Error("a name that is not UTF-8 is listed")
	}
}

func TestFilesIsBounded(t *testing.T) {
	ownHome(t)
	root := empty("top a/near a/b/far").plant(t)
	if got, err := list(t.Context(), root, 5); err != nil || !slices.Equal(got, []string{"top", "a/near"}) {
		t.Errorf("got %q, %v; want the two nearest the top", got, err)
	}
	for limit, want := range map[int]int{-1: 0, 0: 0, 2: 2, 9: 3} {
		if got, _ := Files(t.Context(), root, "", limit); len(got) != want {
			t.Errorf("with the limit %d, got %q", limit, got)
		}
	}
	if _, err := Files(t.Context(), filepath.Join(root, "gone"), "", 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("in a missing folder: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Files(ctx, root, "", 1); !errors.Is(err, context.Canceled) {
		t.Errorf("after a cancel: got %v", err)
	}
}

func TestRanking(t *testing.T) {
	for query, order := range map[string]string{
		"":           "Makefile b.go a/a.go a/b/a.go .env",
		"run":        "x/y/run run.go x/run.go .x/run.go runner.go x/dryRun.go runner/job.go x/runner/job.go prune.go prune/job.go return.go r/u/n.go",
		"README":     "readme.md docs/ReadMe.md",
		"usf":        "src/UserSignupForm.tsx useful.go",
		"cli/run":    "cli/run.go internal/cli/run.go client/x/run.go",
		"./cli/":     "cli/b.go cli/x/a.go x/cli/a.go",
		"test store": "store_test.go store/a_test.go",
		"sesgo":      "x/sess.go session.go s/e/s.go",
		"CAFÉ":       "café.md x/cafe\u0301.md",
		"οδος":       "ΟΔΟΣ.md",
	} {
		want := strings.Fields(order)
		paths := slices.Clone(want)
		if slices.Reverse(paths); query != "" {
			paths = append(paths, "nur.txt")
		}
		if got := best(paths, query, 100); !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", query, got, want)
		}
	}
}

func FuzzBest(f *testing.F) {
	f.Add("é/İß.go", "\xff\u0301 ß")
	f.Add("a\ufffd", "\xff")
	f.Fuzz(func(t *testing.T, path, query string) {
		if path == "" || !typable(path) {
			return
		}
		if got := best([]string{path}, query, 2); len(got) > 1 {
			t.Errorf("one path gave %q", got)
		}
		if len(best([]string{path}, path, 1)) != 1 {
			t.Errorf("%q does not find itself", path)
		}
	})
}

// BenchmarkFiles searches 20,000 files in 1,000 folders, under 100 rules.
func BenchmarkFiles(b *testing.B) {
	ownHome(b)
	root := b.TempDir()
	var rules strings.Builder
	for i := range 25 {
		fmt.Fprintf(&rules, "*.ext%d\nname%[1]d\n/top%[1]d/\n**/deep%[1]d/*.js\n", i)
	}
	check(b, os.WriteFile(filepath.Join(root, ".gitignore"), []byte(rules.String()), 0o600))
	for i := range 20_000 {
		dir := filepath.Join(root, fmt.Sprint("package", i/1000), fmt.Sprint("module", i/20))
		check(b, os.MkdirAll(dir, 0o700))
		check(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("SessionHandler%d.go", i)), nil, 0o600))
	}
	for _, query := range []string{"", "s", "handler1999", "p3sh7"} {
		b.Run("query="+query, func(b *testing.B) {
			for b.Loop() {
				if got, err := Files(b.Context(), root, query, 20); err != nil || len(got) == 0 {
					b.Fatal(got, err)
				}
			}
		})
	}
}
