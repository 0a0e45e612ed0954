package proc_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func spec(bed *testbed.Bed, command []string, args ...string) proc.Spec {
	return proc.Spec{Path: command[0], Args: slices.Concat(command[1:], args), Env: bed.Env, Dir: bed.Dir}
}

func start(t testing.TB, s proc.Spec) *proc.Process {
	t.Helper()
	p, err := proc.Start(s)
	must(t, err)
	t.Cleanup(func() { must(t, p.Stop(t.Context())) })
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expect reads a line that nothing follows for now.
func expect(t *testing.T, r io.Reader, want string) {
	t.Helper()
	if got, err := bufio.NewReader(r).ReadString('\n'); got != want+"\n" {
		t.Fatalf("read %.100q, %v; want %.100q", got, err, want)
	}
}

func wantStatus(t *testing.T, p *proc.Process, want int) {
	t.Helper()
	if exit, ok := errors.AsType[*driver.ExitError](p.Wait()); !ok || exit.Status != want {
		t.Errorf("Wait() = %v, want status %d", p.Wait(), want)
	}
}

func ended() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

var parrot = testbed.Fake("parrot", func(p *testbed.Peer) {
	for {
		p.Send(p.Read())
	}
})

var reporter = testbed.Fake("reporter", func(p *testbed.Peer) {
	dir, _ := os.Getwd()
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "REINS_TREE_") })
	p.Send(proc.Spec{Args: p.Args, Env: env, Dir: dir})
	p.Exit(0)
})

func TestProgramGetsExactlyItsSpec(t *testing.T) {
	bed := testbed.New(t)
	want := proc.Spec{Args: []string{"", "two words", "a\nb", `"$HOME" %PATH%`}, Env: bed.Env, Dir: bed.Dir}
	out, err := io.ReadAll(start(t, spec(bed, reporter, want.Args...)))
	must(t, err)
	var got proc.Spec
	must(t, testbed.Message(out).Decode(&got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the program saw (-want +got):\n%s", diff)
	}
}

func TestLongPromptPassesThroughStdin(t *testing.T) {
	p := start(t, spec(testbed.New(t), parrot))
	prompt := strings.Repeat(`a "quoted" word `, 20_000)
	fmt.Fprintln(p, prompt)
	expect(t, p, prompt)
}

func TestStdoutOutlivesTheProcess(t *testing.T) {
	p := start(t, spec(testbed.New(t), parrot))
	fmt.Fprintln(p, "last words")
	must(t, p.Close())
	must(t, p.Wait())
	must(t, p.Stop(ended()))
	if got, err := io.ReadAll(p); string(got) != "last words\n" || err != nil {
		t.Errorf("read %q, %v; want the last words", got, err)
	}
}

var noisy = testbed.Fake("noisy", func(p *testbed.Peer) {
	fmt.Fprint(os.Stderr, strings.Repeat("€", 400_000), "the end")
	p.Send("reply")
	p.Exit(3)
})

func TestStderrIsDrainedIntoABoundedTail(t *testing.T) {
	p := start(t, spec(testbed.New(t), noisy))
	expect(t, p, "reply")
	wantStatus(t, p, 3)
	if got := p.Stderr(); len(got) > 8<<10 || !utf8.ValidString(got) || !strings.HasSuffix(got, "€the end") {
		t.Errorf("the tail has %d bytes and begins %.10q, want the last 8 KiB in whole characters", len(got), got)
	}
}

var picky = testbed.Fake("picky", func(p *testbed.Peer) {
	if os.Getenv("CLAUDECODE") != "" {
		fmt.Fprintln(os.Stderr, "cannot be nested")
		p.Exit(1)
	}
	p.Exit(0)
})

func TestNestingMarkerIsStrippedAndEarlyExitExplained(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("CLAUDECODE=1")
	s := spec(bed, picky)
	if got, want := fmt.Sprint(start(t, s).Wait()), "exit status 1: cannot be nested"; got != want {
		t.Errorf("with the marker, Wait() = %s, want %s", got, want)
	}
	s.Env = proc.Environ(s.Env)
	must(t, start(t, s).Wait())
}

func TestCollectorLeavesTheProcessRunning(t *testing.T) {
	p := start(t, spec(testbed.New(t), parrot))
	for range 5 {
		runtime.GC()
		fmt.Fprintln(p, "alive")
		expect(t, p, "alive")
	}
	must(t, p.Close())
	must(t, p.Wait())
}

var stubborn = testbed.Fake("stubborn", func(p *testbed.Peer) { p.Hang() })

func TestStopEndsABlockedWrite(t *testing.T) {
	p := start(t, spec(testbed.New(t), stubborn))
	written := make(chan error)
	go func() {
		_, err := p.Write(make([]byte, 1<<20))
		written <- err
	}()
	must(t, p.Stop(ended()))
	if err := <-written; err == nil {
		t.Error("a write that nobody read succeeded")
	}
	wantStatus(t, p, 137)
}

func TestAwaitGuardsWaitsForEveryTree(t *testing.T) {
	bed := testbed.New(t)
	s := spec(bed, parrot)
	s.Lock = filepath.Join(bed.ReinsHome, "locks", "guards")
	must(t, proc.AwaitGuards(t.Context(), s.Lock))
	for _, p := range []*proc.Process{start(t, s), start(t, s)} {
		if err := proc.AwaitGuards(ended(), s.Lock); !errors.Is(err, context.Canceled) {
			t.Errorf("AwaitGuards() = %v while a tree runs, want it to wait", err)
		}
		must(t, p.Stop(t.Context()))
	}
	must(t, proc.AwaitGuards(ended(), s.Lock))
}

func BenchmarkStartAndStop(b *testing.B) {
	bed := testbed.New(b)
	cat, err := proc.Find("cat", bed.Env)
	must(b, err)
	for b.Loop() {
		p, err := proc.Start(spec(bed, []string{cat}))
		must(b, err)
		must(b, p.Stop(b.Context()))
		_, _ = io.Copy(io.Discard, p)
	}
}
