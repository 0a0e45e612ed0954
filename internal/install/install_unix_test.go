//go:build unix

package install_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/install"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

// Every test of a real harness runs Install on the real npm. Here the test binary
// plays node and npm, under those names, to produce their faults.
func TestMain(m *testing.M) {
	switch filepath.Base(os.Args[0]) {
	case "node":
		os.Args = nodeCommand
	case "npm":
		os.Args = slices.Concat(npmCommand, os.Args[1:])
	}
	testbed.Main(m)
}

var nodeCommand = testbed.Fake("node", func(p *testbed.Peer) { p.Send("v22.1.0") })

var npmCommand = testbed.Fake("npm", func(p *testbed.Peer) {
	name, version, _ := strings.Cut(p.Args[len(p.Args)-1], "@")
	if version == "silent" {
		return
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join("node_modules", name), 0o755),
		os.MkdirAll(filepath.Join("node_modules", ".bin"), 0o755),
		os.WriteFile(filepath.Join("node_modules", ".bin", name), []byte(version), 0o755))
	switch {
	case err != nil || version == "absent":
		fmt.Fprintln(os.Stderr, "no matching version")
		p.Exit(1)
	case version == "slow":
		p.Hang()
	}
})

// setUp gives this process the bed's environment, with only those programs.
func setUp(t *testing.T, programs ...string) (bed *testbed.Bed, root string) {
	t.Helper()
	bed = testbed.New(t)
	bin := bed.Mkdir("bin")
	for _, name := range programs {
		must(t, os.Symlink(npmCommand[0], filepath.Join(bin, name)))
	}
	bed.Setenv("PATH=" + bin)
	for _, entry := range bed.Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return bed, filepath.Join(bed.ReinsHome, "harnesses")
}

var must = expect.NoError

func tool(version string) driver.Package {
	return driver.Package{Name: "tool", Version: version, Node: 22}
}

func npmRuns(bed *testbed.Bed) int {
	return len(slices.DeleteFunc(bed.Transcripts(), func(t testbed.Transcript) bool { return len(t.Args) == 0 }))
}

func TestInstallsEachVersionOnce(t *testing.T) {
	bed, root := setUp(t, "node", "npm")
	for i, version := range []string{"1", "2"} {
		if install.Installed(root, "x", tool(version)) {
			t.Errorf("version %s is installed already", version)
		}
		var installs sync.WaitGroup
		for range 3 {
			installs.Go(func() {
				if err := install.Install(t.Context(), root, "x", tool(version), nil); err != nil {
					t.Error(err)
				}
			})
		}
		installs.Wait()
		if got := bed.ReadFile(filepath.Join(install.BinDir(root, "x"), "tool")); got != version || npmRuns(bed) != i+1 {
			t.Errorf("version = %s after %d runs of npm, want %s after %d", got, npmRuns(bed), version, i+1)
		}
	}

	t.Setenv("PATH", "")
	var progress strings.Builder
	if err := install.Install(t.Context(), root, "x", tool("2"), &progress); err != nil || progress.Len() > 0 {
		t.Errorf("installing again = %v and says %q, want neither", err, &progress)
	}
}

func TestFailedInstallKeepsTheOldOne(t *testing.T) {
	bed, root := setUp(t, "node", "npm")
	bed.WriteFile(filepath.Join(root, ".x", "new", "left-by-a-kill"), "")
	var progress strings.Builder
	must(t, install.Install(t.Context(), root, "x", tool("1"), &progress))
	if want := "Installing tool@1\n"; !strings.HasPrefix(progress.String(), want) {
		t.Errorf("progress = %q, want %q first", &progress, want)
	}
	if bed.Exists(filepath.Join(root, "x", "left-by-a-kill")) {
		t.Error("an earlier attempt's file was installed")
	}
	before := testbed.Snapshot(t, root)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := make(chan error)
	go func() { interrupted <- install.Install(ctx, root, "x", tool("slow"), nil) }()
	testbed.Await(t, "npm to start", func() bool { return npmRuns(bed) == 2 })
	cancel()
	if err := <-interrupted; !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted install = %v, want context.Canceled", err)
	}
	for version, want := range map[string]string{"absent": "no matching version", "silent": "npm config list"} {
		if err := install.Install(t.Context(), root, "x", tool(version), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("version %s: error = %v, want %q", version, err, want)
		}
	}
	if diff := cmp.Diff(before, testbed.Snapshot(t, root)); diff != "" {
		t.Errorf("the folder changed (-before +after):\n%s", diff)
	}
}

func TestErrorsNameTheFix(t *testing.T) {
	for _, c := range []struct {
		programs   []string
		name, want string
		pkg        driver.Package
	}{
		{nil, "x", "it needs Node.js 22 or newer, but node was not found in", tool("1")},
		{[]string{"node"}, "x", "it comes with Node.js", tool("1")},
		{[]string{"node"}, "x", "is v22.1.0; put a newer one first on PATH", driver.Package{Name: "tool", Version: "1", Node: 24}},
		{nil, "x", "x has no npm package", driver.Package{}},
		{nil, "../x", "use a plain folder name", tool("1")},
	} {
		t.Run(c.want, func(t *testing.T) {
			bed, root := setUp(t, c.programs...)
			if err := install.Install(t.Context(), root, c.name, c.pkg, nil); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("error = %v, want %q", err, c.want)
			}
			if bed.Exists(root) {
				t.Errorf("%s was created", root)
			}
		})
	}
}
