// Package testbed runs tests where a real harness can reach no account and no host.
//
// A package's TestMain calls [Main], which installs the pinned harnesses and then
// runs the tests again in a second process, with a scrubbed environment and, on
// Linux, with loopback as the only network. A test takes a throw-away home and
// workspace from [New], and asks for a real harness with [Real] or for a scripted
// one with [Fake].
//
// With -short, nothing is installed and tests of real harnesses are skipped, and
// with REINS_TEST_ALL set, the slow ones are added. With CI set, a test that cannot run fails. Root can set REINS_TEST_USER to run the
// tests as that user.
package testbed

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/reins/reins/driver"
)

// siteVariable carries the site from the outer process to the tests.
const siteVariable = "REINS_TEST_SITE"

// A site is what the outer process has prepared for one run of a package's tests.
type site struct {
	// Root is a scratch folder that holds every bed.
	Root string
	Path string
	// Unavailable has an entry for each driver given to Main: why its harness
	// cannot run here, or nothing.
	Unavailable map[string]string
	// Exposed is why the tests are not isolated, if they are not.
	Exposed string
}

// here is set in the process that runs the tests.
var here *site

// Main is the body of a TestMain. It makes the harnesses of those drivers
// available to [Real], and fails the package if a goroutine outlives its tests.
func Main(m interface{ Run() int }, drivers ...driver.Driver) {
	serveFake()
	serveInit()
	encoded, inside := os.LookupEnv(siteVariable)
	if !inside {
		flag.Parse()
		exit(launch(drivers))
	}
	if err := json.Unmarshal([]byte(encoded), &here); err != nil {
		exit(0, fmt.Errorf("%s: %w", siteVariable, err))
	}
	goleak.VerifyTestMain(m)
}

// exit ends a process that ran no tests. Unlike os.Exit, it skips the race
// detector's pause of a second.
func exit(status int, err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "testbed:", err)
		status = 1
	}
	syscall.Exit(status)
}

// Exhaustive reports whether REINS_TEST_ALL asks for the tests that take too long
// for every change.
func Exhaustive() bool { return os.Getenv("REINS_TEST_ALL") != "" }

// Scriptable returns the drivers whose pinned harness can run on a scripted model.
// The slow ones are among them only in an [Exhaustive] run.
func Scriptable(drivers []driver.Driver) []driver.Driver {
	return slices.DeleteFunc(drivers, func(d driver.Driver) bool {
		about := d.Describe()
		return about.Package.Name == "" || about.Claims[driver.OwnEndpoint].Reach == "" || about.SlowStart && !Exhaustive()
	})
}

// Real skips the test unless d's pinned harness is on the PATH of every [Bed] and
// the tests are isolated.
func Real(t testing.TB, d driver.Driver) {
	t.Helper()
	name := d.Describe().Name
	reason, given := current(t).Unavailable[name]
	if !given {
		t.Fatalf("testbed: pass the %s driver to testbed.Main", name)
	}
	skipIfShort(t)
	Isolated(t)
	if reason != "" {
		Skip(t, "the real %s cannot run here: %s", name, reason)
	}
}

// Isolated skips the test unless loopback is its only network.
func Isolated(t testing.TB) {
	t.Helper()
	if reason := current(t).Exposed; reason != "" {
		Skip(t, "tests cannot be isolated here: %s", reason)
	}
}

// Skip skips a test for want of something on this machine. In CI it fails.
func Skip(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out what needs npm")
	}
}

func current(t testing.TB) *site {
	t.Helper()
	if here == nil {
		t.Fatal("testbed: the package's TestMain must call testbed.Main")
	}
	return here
}
