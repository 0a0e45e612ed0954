package testbed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/install"
)

// inherited are the prefixes of the only variables that reach the tests.
var inherited = []string{
	"CI=", "GOCOVERDIR=", "GODEBUG=", "GOMAXPROCS=", "GORACE=", "GOTRACEBACK=", "RAPID_", "REINS_TEST_",
	"SystemRoot=", "SYSTEMROOT=", "ComSpec=", "PATHEXT=",
}

// A launcher is the outer process, which keeps the network and the user's
// environment, and runs no test.
type launcher struct {
	site
	cache string
	jail  jail
	// packages is the cache of npm packages, as the tests see it.
	packages string
}

// A jail is what isolation arranges besides the namespaces.
type jail struct {
	// User, if set, is who runs the tests.
	User string
	// Mounts maps a path to what is mounted there.
	Mounts map[string]string
	// Disk is the folder on which to mount a small tmpfs.
	Disk string
}

// A refusal says why this machine does not isolate.
type refusal string

func (r refusal) Error() string { return string(r) }

// launch runs the tests in a second process and returns its exit status.
func launch(drivers []driver.Driver) (status int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	l, err := newLauncher()
	if err != nil {
		return 0, err
	}
	defer func() { _ = fspath.RemoveAll(l.Root) }()

	self, err := l.prepare(ctx)
	if err != nil {
		return 0, err
	}
	stopServing, err := l.serve(ctx)
	if err != nil {
		return 0, err
	}
	defer stopServing()

	tools := l.Path
	for _, d := range drivers {
		l.provide(ctx, d.Describe())
	}
	err = l.jail.run(l.Root, l.command(ctx, self))
	if reason, ok := errors.AsType[refusal](err); ok && l.jail.User == "" {
		l.Exposed, l.Path = string(reason), tools
		err = l.command(ctx, self).Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	return 0, err
}

func newLauncher() (*launcher, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	// Codex refuses a home in the system's temporary folder.
	root, err := os.MkdirTemp("/var/tmp", "reins-")
	if err != nil {
		root, err = os.MkdirTemp("", "reins-")
	}
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	return &launcher{
		site:  site{Root: root, Unavailable: map[string]string{}},
		cache: filepath.Join(cache, "reins-test"),
		jail:  jail{User: os.Getenv("REINS_TEST_USER"), Mounts: map[string]string{}, Disk: filepath.Join(root, diskFolder)},
	}, err
}

// prepare fills the site's folder, and returns the test binary to run.
func (l *launcher) prepare(ctx context.Context) (self string, err error) {
	packages := filepath.Join(l.cache, "npm")
	for _, dir := range []string{packages, l.in("home"), l.in("tmp"), l.in("bin"), l.in("built"), l.jail.Disk} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return "", err
		}
	}
	if l.packages, err = l.reach(packages, "npm"); err != nil {
		return "", err
	}
	if err := l.linkTools(ctx); err != nil {
		return "", err
	}
	if self, err = os.Executable(); err != nil || l.jail.User == "" {
		return self, err
	}
	return l.copyIn(self)
}

func (l *launcher) in(names ...string) string {
	return filepath.Join(l.Root, filepath.Join(names...))
}

// reach returns a path to dir that is open to whoever runs the tests.
func (l *launcher) reach(dir, name string) (string, error) {
	if l.jail.User == "" {
		return dir, nil
	}
	l.jail.Mounts[l.in(name)] = dir
	return l.in(name), os.Mkdir(l.in(name), 0o755)
}

// provide puts a pinned harness on the PATH, or notes why it cannot.
func (l *launcher) provide(ctx context.Context, d driver.Description) {
	l.Unavailable[d.Name] = ""
	if len(d.Command) == 0 || d.Package.Name == "" {
		l.Unavailable[d.Name] = "it has no pinned package"
		return
	}
	// Reins also looks for a harness in the usual folders, off the PATH.
	for _, dir := range []string{"/usr/local/bin", "/usr/bin"} {
		if program, err := exec.LookPath(filepath.Join(dir, d.Command[0])); err == nil {
			l.jail.Mounts[program] = os.DevNull
		}
	}
	if testing.Short() || runtime.GOOS != "linux" {
		return
	}
	if err := cmp.Or(l.install(ctx, d.Package), install.CheckNode(ctx, d.Package)); err != nil {
		l.Unavailable[d.Name] = err.Error()
		return
	}
	l.Path = install.BinDir(l.packages, folder(d.Package)) + string(filepath.ListSeparator) + l.Path
}

func (l *launcher) install(ctx context.Context, pkg driver.Package) error {
	return install.Install(ctx, filepath.Join(l.cache, "npm"), folder(pkg), pkg, os.Stderr)
}

// folder keeps versions apart, since checkouts share the cache.
func folder(pkg driver.Package) string {
	return fmt.Sprintf("%s-%s", strings.NewReplacer("@", "", "/", "-").Replace(pkg.Name), pkg.Version)
}

// command returns the process that runs the tests.
func (l *launcher) command(ctx context.Context, self string) *exec.Cmd {
	// Without this log, go test does not cache a result that rests on more than it can see.
	args := slices.DeleteFunc(slices.Clone(os.Args[1:]), func(arg string) bool {
		return strings.HasPrefix(arg, "-test.testlogfile=")
	})
	encoded, _ := json.Marshal(l.site) // it holds only strings
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = append(l.environ(l.in("home"), l.in("tmp")), siteVariable+"="+string(encoded))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

// environ returns a scrubbed environment.
func (s *site) environ(home, tmp string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc(inherited, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	env = append(env, "PATH="+s.Path, "HOME="+home, "TMPDIR="+tmp, "LANG=C.UTF-8", "TERM=dumb", "REINS_HERMETIC=1")
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+home, "APPDATA="+home, "LOCALAPPDATA="+home, "TMP="+tmp, "TEMP="+tmp)
	}
	return env
}
