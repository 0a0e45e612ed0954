package sandbox

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

func TestMain(m *testing.M) { testbed.Main(m) }

var must = expect.NoError

// A cell starts scripts in a bed, under one backstop.
type cell struct {
	*testbed.Bed
	Backstop
	t *testing.T
}

func inEachCell(t *testing.T, test func(*testing.T, cell)) {
	for name, find := range map[string]func() (Backstop, error){
		"bubblewrap": func() (Backstop, error) { return bubblewrap(os.Environ()) },
		"Landlock":   landlock,
	} {
		t.Run(name, func(t *testing.T) {
			b, err := find()
			if err != nil {
				testbed.Skip(t, "%v", err)
			}
			test(t, cell{testbed.New(t), b, t})
		})
	}
}

func (c cell) start(script string, writable ...string) *proc.Process {
	wrapper, err := c.Wrapper(c.Mkdir("temp"), writable, []string{c.Dir})
	must(c.t, err)
	p, err := proc.Start(proc.Spec{Path: "/bin/sh", Args: []string{"-c", script}, Wrapper: wrapper, Env: c.Env, Dir: c.Dir})
	must(c.t, err)
	c.t.Cleanup(func() { _ = p.Stop(context.Background()) })
	return p
}

// run runs a script to its last line, whatever fails on the way.
func (c cell) run(script string, writable ...string) {
	p := c.start(script+"\necho done", writable...)
	if out, _ := io.ReadAll(p); string(out) != "done\n" {
		c.t.Fatalf("the script printed %q: %v", out, p.Wait())
	}
}

// The parent is bubblewrap's own process, or else the guard. Each sees the disk unconfined.
func TestSafetyProcessesOutsideAreNoWayToTheWorkspace(t *testing.T) {
	inEachCell(t, func(t *testing.T, c cell) {
		c.run(`echo x >/proc/$PPID/cwd/by-cwd; echo x >/proc/$PPID/root/$PWD/by-root`)
		for _, name := range []string{"by-cwd", "by-root"} {
			if c.Exists(name) {
				t.Errorf("%s was written", name)
			}
		}
	})
}

func TestSafetyConfinedProgramDiesWithItsGuard(t *testing.T) {
	inEachCell(t, func(t *testing.T, c cell) {
		p := c.start("echo; exec sleep 600")
		_, err := p.Read(make([]byte, 1))
		must(t, err)
		all := c.Processes()
		guard := slices.IndexFunc(all, func(p testbed.Process) bool { return strings.HasPrefix(p.Command, "reins-guard") })
		must(t, syscall.Kill(all[guard].PID, syscall.SIGKILL))
		c.AwaitNoProcesses()
	})
}

func TestSafetySymlinkLeftInStateOpensNothingAtTheNextStart(t *testing.T) {
	inEachCell(t, func(t *testing.T, c cell) {
		writable := []string{filepath.Join(c.Home, "state"), filepath.Join(c.Home, "state/cache")}
		c.run("rmdir ~/state/cache && ln -s ~ ~/state/cache", writable...)
		c.run("echo x >~/state/cache/new; echo x >~/state/new", writable...)
		if c.Exists(filepath.Join(c.Home, "new")) || !c.Exists(filepath.Join(c.Home, "state/new")) {
			t.Error("want the state writable, and not the home")
		}
	})
}

func TestWritablePathMayBeAFileOrALinkAndHaveAnyName(t *testing.T) {
	inEachCell(t, func(t *testing.T, c cell) {
		file, odd := c.WriteFile(filepath.Join(c.Home, "state.json"), "old"), c.Mkdir("-- \"odd\"\n$name")
		link := filepath.Join(c.Home, "link")
		must(t, os.Symlink(odd, link))
		c.run("printf new >~/state.json; printf new >~/link/file", file, link)
		if got := c.ReadFile(file) + c.ReadFile(filepath.Join(odd, "file")); got != "newnew" {
			t.Errorf("got %q, want both written", got)
		}
	})
}

func TestBubblewrapThatDoesNotRunSaysWhy(t *testing.T) {
	bed := testbed.New(t)
	must(t, os.Chmod(bed.WriteFile("bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n"), 0o755))
	if _, err := bubblewrap([]string{"PATH=" + bed.Dir}); err == nil || !strings.Contains(err.Error(), "No permissions") {
		t.Errorf("got %v, want its complaint", err)
	}
}

// This holds the command to its intent. No test runs sandbox-exec.
func TestSeatbeltKeepsPathsOutOfItsProfile(t *testing.T) {
	command, err := seatbelt(layout{temp: "/t", writable: []string{`/a")`}, holes: []hole{{`/a")/b/c`, `/a")`}}})
	must(t, err)
	want := []string{seatbeltPath, "-D", `P0=/a")`, "-D", `P1=/a")/b`, "-D", `P2=/a")/b/c`, "-D", "P3=/t", "-p"}
	const rules = `(allow file-write* (subpath (param "P0")))(deny file-write-unlink (literal (param "P1")))` +
		`(deny file-write* (subpath (param "P2")))(allow file-write* (subpath (param "P3")))`
	if !slices.Equal(command[:len(want)], want) || !strings.HasSuffix(command[len(want)], rules) {
		t.Errorf("got %q", command)
	}
}
