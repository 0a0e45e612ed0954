package proc_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
)

// strays starts a background, a setsid and a double-forked child.
const strays = `sleep 301 & setsid sleep 302 & (setsid sleep 303 &); `

// wrapped runs its arguments under two shells that stay, after a prelude.
func wrapped(prelude string, command []string) []string {
	return append([]string{"/bin/sh", "-c", prelude + `sh -c '"$@"; exit' inner "$@"; exit`, "outer"}, command...)
}

func awaitStrays(t *testing.T, bed *testbed.Bed) {
	t.Helper()
	testbed.Await(t, "three strays", func() bool { return len(running(bed, "sleep 30")) == 3 })
}

func running(bed *testbed.Bed, prefix string) []testbed.Process {
	return slices.DeleteFunc(bed.Processes(), func(p testbed.Process) bool { return !strings.HasPrefix(p.Command, prefix) })
}

func wantNoProcesses(t *testing.T, bed *testbed.Bed) {
	t.Helper()
	if left := bed.Processes(); len(left) > 0 {
		t.Errorf("still running: %v", left)
	}
}

// deaf ignores the end of stdin, and goes on after TERM until a file named "go" exists.
var deaf = testbed.Fake("deaf", func(p *testbed.Peer) {
	term := make(chan os.Signal, 1)
	signal.Notify(term, syscall.SIGTERM)
	p.Send("ready")
	<-term
	p.Send("got TERM")
	for ; ; time.Sleep(time.Millisecond) {
		if _, err := os.Stat("go"); err == nil {
			p.Send("saved")
			p.Exit(0)
		}
	}
})

func TestSafetyStopKillsWhatIgnoresTERM(t *testing.T) {
	bed := testbed.New(t)
	p := start(t, spec(bed, wrapped(strays, deaf)))
	expect(t, p, "ready")
	awaitStrays(t, bed)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := make(chan error)
	go func() { stopped <- p.Stop(ctx) }()
	expect(t, p, "got TERM")
	cancel()
	must(t, <-stopped)
	wantNoProcesses(t, bed)
}

func TestWrappedProgramKeepsItsGrace(t *testing.T) {
	bed := testbed.New(t)
	p := start(t, spec(bed, wrapped("", deaf)))
	expect(t, p, "ready")

	stopped := make(chan error)
	go func() { stopped <- p.Stop(t.Context()) }()
	expect(t, p, "got TERM")
	testbed.Await(t, "the shells to die", func() bool { return len(running(bed, "/bin/sh "))+len(running(bed, "sh ")) == 0 })
	bed.WriteFile("go", "")
	expect(t, p, "saved")
	must(t, <-stopped)
}

func TestSafetyExitKillsDescendants(t *testing.T) {
	bed := testbed.New(t)
	p := start(t, spec(bed, wrapped(strays, parrot)))
	awaitStrays(t, bed)
	must(t, p.Close())
	must(t, p.Wait())
	wantNoProcesses(t, bed)
}

// host starts its arguments under a guard, with the lock file "lock".
var host = testbed.Fake("host", func(p *testbed.Peer) {
	child, err := proc.Start(proc.Spec{Path: p.Args[0], Args: p.Args[1:], Env: os.Environ(), Lock: "lock"})
	if err == nil {
		_, err = io.Copy(p, child)
	}
	fmt.Fprintln(os.Stderr, err)
	p.Exit(1)
})

func TestSafetyKilledHostLeavesNothing(t *testing.T) {
	bed := testbed.New(t)
	cmd := bed.Command(host[0], slices.Concat(host[1:], wrapped(strays, deaf))...)
	proc.Detach(cmd)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	expect(t, out, "ready")
	awaitStrays(t, bed)

	must(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	_ = cmd.Wait()
	must(t, proc.AwaitGuards(t.Context(), bed.Path("lock")))
	wantNoProcesses(t, bed)
}

func TestSafetyTerminatedGuardTakesItsTree(t *testing.T) {
	bed := testbed.New(t)
	p := start(t, spec(bed, wrapped(strays, stubborn)))
	awaitStrays(t, bed)
	must(t, syscall.Kill(running(bed, "reins-guard")[0].PID, syscall.SIGTERM))
	wantStatus(t, p, 137)
	wantNoProcesses(t, bed)
}

func TestKilledGuardHangsNoReader(t *testing.T) {
	bed := testbed.New(t)
	p := start(t, spec(bed, []string{"/bin/sh", "-c", "echo said; " + strays + "wait"}))
	awaitStrays(t, bed)
	must(t, syscall.Kill(running(bed, "reins-guard")[0].PID, syscall.SIGKILL))
	wantStatus(t, p, 137)
	// The strays hold stdout open, and waiting for stderr has let its deadline pass.
	if got, err := io.ReadAll(p); string(got) != "said\n" || err != nil {
		t.Errorf("read %q, %v; want what was said", got, err)
	}
	for _, stray := range running(bed, "sleep 30") {
		must(t, syscall.Kill(stray.PID, syscall.SIGKILL))
	}
}

func TestProgramInheritsOnlyStdio(t *testing.T) {
	testbed.Isolated(t) // or the caller's open files would show too
	bed := testbed.New(t)
	s := spec(bed, []string{"/bin/sh", "-c", "ls /proc/$$/fd; exit"})
	s.Lock = bed.Path("lock")
	if got, _ := io.ReadAll(start(t, s)); string(got) != "0\n1\n2\n" {
		t.Errorf("open files = %q, want 0, 1 and 2", got)
	}
}

func TestClosedStdoutIsSeenBeforeTheExit(t *testing.T) {
	p := start(t, spec(testbed.New(t), []string{"/bin/sh", "-c", "exec >&-; read line; exit 4"}))
	_, err := io.ReadAll(p)
	must(t, err)
	fmt.Fprintln(p)
	wantStatus(t, p, 4)
}
