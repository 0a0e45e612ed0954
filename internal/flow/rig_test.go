//go:build unix

package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/testbed/expect"
)

// A fake is a harness in this process. It obeys the last line of a prompt, adds that
// line to the file "effects" above its home, and uses 100 tokens a turn.
//
//	say TEXT    answer TEXT
//	slow TEXT   the same, a little later
//	flaky N     fail until it has been told so N times
//	edit        ask to edit a file, and say whether it may
//	where       say its workspace
//	hang        wait to be stopped
type fake struct {
	root string

	mu            sync.Mutex
	working, most int
}

func (*fake) Describe() driver.Description {
	return driver.Description{Name: "fake", Command: []string{"sh"}}
}

func (*fake) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (f *fake) New(cfg driver.Config) driver.Conn { return fakeConn{f, cfg} }

func (f *fake) count(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.working += n
	f.most = max(f.most, f.working)
}

type fakeConn struct {
	*fake
	cfg driver.Config
}

func (c fakeConn) Open(context.Context, string) error {
	c.cfg.Host.Identify("native")
	return nil
}

func (c fakeConn) Prompt(ctx context.Context, t *driver.Turn) error {
	c.count(1)
	defer c.count(-1)
	var line, verb, text string
	for l := range strings.Lines(t.Text) {
		l = strings.TrimSpace(l)
		if v, rest, _ := strings.Cut(l, " "); slices.Contains([]string{"say", "slow", "flaky", "edit", "where", "hang"}, v) {
			line, verb, text = l, v, rest
		}
	}
	if err := appendLine(filepath.Join(c.root, "effects"), line); err != nil {
		return err
	}
	switch verb {
	case "slow":
		time.Sleep(20 * time.Millisecond)
	case "flaky":
		if fmt.Sprint(effects(c.root)[line]) != text {
			return errors.New("not yet")
		}
	case "edit":
		text = fmt.Sprint(t.Authorize(ctx, driver.Action{Tool: event.Tool{ID: "t", Kind: event.Edit, Paths: []string{"a"}}}).Allow)
	case "where":
		text = c.cfg.Dir
	case "hang":
		<-ctx.Done()
		return ctx.Err()
	}
	t.Emit(event.MessageCompleted{Text: text})
	t.Emit(event.UsageUpdated{Output: new(int64(100))})
	return nil
}

func appendLine(path, line string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}

// effects counts the lines that turns and commands have left.
func effects(root string) map[string]int {
	text, _ := os.ReadFile(filepath.Join(root, "effects"))
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		counts[strings.TrimSpace(line)]++
	}
	return counts
}

// A rig is a home, a workspace, and one process's engine on them.
type rig struct {
	*Engine
	*fake
	t   testing.TB
	dir string
}

func open(root string) (*Engine, *fake, error) {
	f := &fake{root: root}
	rt, err := reins.Open(context.Background(), reins.Options{
		Home: filepath.Join(root, "home"), Drivers: []driver.Driver{f},
		Env: []string{"PATH=" + filepath.Join(root, "bin") + ":" + os.Getenv("PATH"), "HOME=" + root, "REINS_TOKEN=secret"},
	})
	return New(rt), f, err
}

func newRig(t testing.TB) *rig {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	r := &rig{t: t, fake: &fake{root: root}, dir: filepath.Join(root, "work")}
	r.write("../home/config.toml", `default_harness = "fake"`)
	r.write("../mark.sh", `echo "$*" >> "$HOME/effects"`)
	r.write("README", "")
	r.reopen()
	return r
}

// reopen closes the runtime, as the end of its process would, and opens another.
func (r *rig) reopen() {
	if r.Engine != nil {
		must(r.t, r.rt.Close())
	}
	e, f, err := open(r.root)
	must(r.t, err)
	r.Engine, r.fake = e, f
	r.t.Cleanup(func() { must(r.t, e.rt.Close()) })
}

var (
	must     = expect.NoError
	contains = expect.Contains
)

func (r *rig) write(name, text string) {
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(text), 0o600))
}

// define writes a flow. In it, MARK is a command that leaves its arguments among the effects.
func (r *rig) define(name, text string) {
	r.write(".reins/flows/"+name+".yaml", strings.ReplaceAll(text, "MARK", "sh, "+filepath.Join(r.root, "mark.sh")))
}

func (r *rig) commit() {
	cmd := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first")
	cmd.Dir, cmd.Env = r.dir, backstage.HandsOf(r.rt).Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, out)
	}
}

func (r *rig) options() Options {
	return Options{Name: "main", Dir: r.dir, Wait: true, Settings: reins.Settings{Trust: true}}
}

func (r *rig) start(text string) Flow {
	r.t.Helper()
	r.define("main", text)
	f, err := r.Start(r.t.Context(), r.options())
	must(r.t, err)
	return f
}

func (r *rig) resume(f Flow, opts ResumeOptions) Flow {
	r.t.Helper()
	opts.Wait = true
	f, err := r.Resume(r.t.Context(), f.ID(), opts)
	must(r.t, err)
	return f
}

// await returns the state of a flow once it holds.
func (r *rig) await(id string, holds func(State) bool) State {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s, err := r.Get(r.t.Context(), id)
		must(r.t, err)
		if holds(s) {
			return s
		}
		if !s.Status.Live() || time.Now().After(deadline) {
			r.t.Fatalf("the flow is %s: %s\n%s", s.Status, s.Error, outline(s))
		}
	}
}

func (r *rig) until(f Flow, status Status) State {
	r.t.Helper()
	return r.await(f.ID(), func(s State) bool { return s.Status == status })
}

// answer waits for a request, and answers it.
func (r *rig) answer(f Flow, reply reins.Reply) {
	r.t.Helper()
	s := r.until(f, Waiting)
	i := slices.IndexFunc(s.Steps, func(s Step) bool { return s.Request != "" })
	must(r.t, f.Session.Answer(r.t.Context(), s.Steps[i].Request, reply))
	r.await(f.ID(), func(now State) bool {
		return !slices.ContainsFunc(now.Steps, func(step Step) bool { return step.Request == s.Steps[i].Request })
	})
}

// outline has the path and the status of each step.
func outline(s State) string {
	var rows []string
	for _, step := range s.Steps {
		rows = append(rows, step.Path+":"+string(step.Status))
	}
	return strings.Join(rows, " ")
}

func stepAt(s State, path string) Step {
	return s.Steps[slices.IndexFunc(s.Steps, func(s Step) bool { return s.Path == path })]
}

func equal[T cmp.Ordered](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (r *rig) wantEffects(want string) {
	r.t.Helper()
	equal(r.t, "effects", fmt.Sprint(effects(r.root)), "map["+want+"]")
}
