//go:build unix

package remote_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m, claude.New()) }

const (
	token         = "the-far-sides-token"
	tokenVariable = "BOX_TOKEN"
)

// A farSide is a "reins serve" in a bed of its own.
type farSide struct {
	*testbed.Bed
	t   testing.TB
	cmd *exec.Cmd
	// addr is where it listens.
	addr string
}

func newFarSide(t testing.TB, config string) *farSide {
	f := &farSide{Bed: testbed.New(t), t: t}
	f.WriteFile(filepath.Join(f.ReinsHome, "config.toml"), config)
	return f
}

func (f *farSide) start(args ...string) {
	f.t.Helper()
	f.cmd = exec.Command(testbed.Binary(f.t), append([]string{"serve", "--listen", "127.0.0.1:0", "--log-level", "error"}, args...)...)
	f.cmd.Dir, f.cmd.Env, f.cmd.Stderr = f.Home, append(slices.Clip(f.Env), "REINS_TOKEN="+token), f.t.Output()
	stdout, err := f.cmd.StdoutPipe()
	must(f.t, err)
	must(f.t, f.cmd.Start())
	f.t.Cleanup(func() { f.stop(syscall.SIGTERM) })
	line, err := bufio.NewReader(stdout).ReadBytes('\n')
	must(f.t, err)
	var ready rest.Ready
	must(f.t, json.Unmarshal(line, &ready))
	_, f.addr, _ = strings.Cut(ready.URL, "://")
}

func (f *farSide) stop(signal syscall.Signal) {
	if f.cmd.ProcessState == nil {
		_ = f.cmd.Process.Signal(signal)
		_ = f.cmd.Wait()
	}
}

// A pair is a runtime whose harness "box" is the far side's "agent", over a link that can be cut.
type pair struct {
	*rig.Rig
	t    testing.TB
	far  *farSide
	link *testbed.Link
	// there is on the far side's store, as a person at that machine would be.
	there *rig.Rig
}

// loadConfig has the far side run loadagent.
func loadConfig(t testing.TB) string {
	return fmt.Sprintf("harness.agent = { driver = 'acp', command = [%q] }\n", testbed.Loadagent(t)[0])
}

// newPair also gives this side the harness "local", which is loadagent.
func newPair(t testing.TB, farConfig string, adjust ...func(*reins.Options, *driver.Remote)) *pair {
	far := newFarSide(t, farConfig)
	far.start()
	p := &pair{t: t, far: far, link: testbed.NewLink(t, far.addr), there: rig.Open(t, far.Bed, reins.Options{Drivers: harness.All()})}
	box := driver.Remote{URL: "http://" + p.link.Addr, TokenEnv: tokenVariable, Harness: "agent", Dir: far.Dir}
	opts := reins.Options{Drivers: harness.All(), Harnesses: map[string]reins.Harness{"local": {Driver: "acp", Command: testbed.Loadagent(t)}}}
	for _, f := range adjust {
		f(&opts, &box)
	}
	opts.Harnesses["box"] = reins.Harness{Driver: "remote", Remote: box}
	bed := testbed.New(t)
	bed.Setenv(tokenVariable + "=" + token)
	p.Rig = rig.Open(t, bed, opts)
	return p
}

func patience(d time.Duration) func(*reins.Options, *driver.Remote) {
	return func(_ *reins.Options, box *driver.Remote) { box.Patience = d }
}

func (p *pair) begin() *reins.Session { return p.Begin(reins.Settings{Harness: "box"}) }

// farSession returns the only one that the far side has.
func (p *pair) farSession() *reins.Session {
	p.t.Helper()
	infos, err := p.there.Sessions(p.Ctx, reins.SessionQuery{})
	must(p.t, err)
	if len(infos) != 1 {
		p.t.Fatalf("the far side has %d sessions, want one", len(infos))
	}
	return p.there.Find(infos[0].ID)
}

// farLog returns the events of that session so far.
func (p *pair) farLog() (o rig.Outcome) {
	p.t.Helper()
	for e, err := range p.farSession().Events(p.Ctx, 0) {
		must(p.t, err)
		o.Events = append(o.Events, e)
	}
	return o
}

func (p *pair) awaitFarCancel() {
	p.t.Helper()
	testbed.Await(p.t, "the far run to be cancelled", func() bool { return len(rig.All[event.RunCancelled](p.farLog())) > 0 })
}

func failedWith(t testing.TB, o rig.Outcome, code event.Code, texts ...string) {
	t.Helper()
	if o.Code() != code {
		t.Fatalf("got the code %q, want %q\n%s", o.Code(), code, o)
	}
	mentions(t, o.Err.Error(), texts...)
}

func mentions(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("got %q, want it to hold %q", got, text)
		}
	}
	if strings.Contains(got, token) {
		t.Errorf("%q holds the token", got)
	}
}

var must = expect.NoError
