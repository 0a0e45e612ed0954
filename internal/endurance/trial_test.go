//go:build linux

package endurance

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	_ "modernc.org/sqlite" // the database/sql driver

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

// A point is where in a run a fault strikes: up to some time after a mark.
type point struct {
	name    string
	prompts []string
	mark    string
	spread  time.Duration
}

var (
	streams = []string{"pace 60 2", "flood 30000"}
	edits   = []string{"write file text"}

	start            = point{"the start", edits, submitted, 0}
	handshake        = point{"the handshake", edits, "initialize", 8 * time.Millisecond}
	streaming        = point{"streaming", streams, "message.delta", 10 * time.Millisecond}
	approval         = point{"an approval", []string{"permit edit"}, "request.opened", 2 * time.Millisecond}
	subagent         = point{"a subagent", []string{delegation(streams[0])}, "agent.started", 40 * time.Millisecond}
	subagentApproval = point{"a subagent's approval", []string{delegation("permit edit")}, "request.opened", 2 * time.Millisecond}
	ending           = point{"the end", edits, "end", 12 * time.Millisecond}
	leaving          = point{"after the end", edits, ended, 2 * time.Millisecond}

	anywhere = []point{start, start, handshake, streaming, streaming, approval, subagent, subagentApproval, ending, ending, leaving}
)

// startTakes is how long the last trial took to get to the harness. It spreads
// the faults over the start, however loaded the machine is.
var startTakes atomic.Int64

// A trial is one fault, in a home of its own.
type trial struct {
	t      *testing.T
	rng    *rand.Rand
	round  int
	served bool
	point  point
	// disk, if a kind sets it, holds the home.
	disk *testbed.Disk
	// childless, if a kind sets it, leaves the harness alone on its pipes.
	childless bool
	// endings are those that the struck run may have.
	endings []string

	*testbed.Bed
	terminal terminal
	host     host
	agent    string
	tmp      string
	// struck is the turn of the fault, and turns has it among the others.
	struck  *turn
	turns   []*turn
	current atomic.Pointer[turn]
}

func (tr *trial) String() string {
	var about strings.Builder
	fmt.Fprintf(&about, "at %s, with a server: %v", tr.point.name, tr.served)
	for _, t := range tr.turns {
		if fmt.Fprintf(&about, "\n%q", t.prompt); t.past(over) {
			fmt.Fprint(&about, ": ", t.complaint)
		}
		if shown, _, _ := t.seen(); len(shown) > 0 {
			fmt.Fprintf(&about, "\n\tlast shown: %.600s", shown[len(shown)-1])
		}
	}
	return about.String()
}

// arrange makes the home and the host, and often a first turn. It returns the turn to strike.
func (tr *trial) arrange() *turn {
	t := tr.t
	tr.Bed, tr.agent = testbed.New(t), testbed.Loadagent(t)[0]
	if tr.tmp = tr.Mkdir("tmp"); tr.disk != nil {
		tr.ReinsHome = tr.disk.Dir
		tr.Setenv("REINS_HOME=" + tr.ReinsHome)
	}
	tr.WriteFile("README", "for the checkpoints\n")
	tr.followTrace()
	tr.configure("")

	tr.terminal = terminal{tr.Bed, t, testbed.Binary(t)}
	tr.host = tr.terminal
	history := pick(tr.rng, "none", "none", "cold", "warm")
	if history == "cold" || history == "warm" && tr.point.mark == handshake.mark {
		tr.complete()
	}
	if tr.served {
		tr.host = newService(tr.terminal)
	}
	if history == "warm" && len(tr.turns) == 0 {
		tr.complete()
	}
	tr.struck = newTurn(pick(tr.rng, tr.point.prompts...))
	return tr.struck
}

func (tr *trial) runDir() string { return filepath.Join(tr.ReinsHome, "run") }

func (tr *trial) traceFile() string { return filepath.Join(tr.Home, "trace") }

func (tr *trial) configure(more string) {
	configure(tr.t, tr.Bed, "limits.grace = '100ms'\n"+more, fmt.Sprint("-daemon=", !tr.childless), "-trace", tr.traceFile())
}

// followTrace makes loadagent's steps marks of the current turn.
func (tr *trial) followTrace() {
	must(tr.t, syscall.Mkfifo(tr.traceFile(), 0o600))
	steps, err := os.OpenFile(tr.traceFile(), os.O_RDWR, 0)
	must(tr.t, err)
	tr.t.Cleanup(func() { _ = steps.Close() })
	go func() {
		_ = readLines(steps, func(line string) error { // until it is closed
			_, step, _ := strings.Cut(line, " ")
			tr.current.Load().reach(step)
			return nil
		})
	}()
}

func (tr *trial) begin(t *turn) {
	tr.turns = append(tr.turns, t)
	tr.current.Store(t)
	tr.host.begin(t)
	t.reach(submitted)
	tr.t.Cleanup(func() { <-t.at(over) })
}

// await returns once the turn has come to a mark, or is over.
func (tr *trial) await(t *turn, mark string) {
	tr.t.Helper()
	select {
	case <-t.at(mark):
	case <-t.at(over):
	case <-time.After(patience):
		tr.t.Fatalf("%q did not come to %q in %v", t.prompt, mark, patience)
	}
}

// approach begins the turn, and returns at the moment to strike.
func (tr *trial) approach() {
	began, share, spread := time.Now(), tr.rng.Float64(), tr.point.spread
	tr.begin(tr.struck)
	tr.await(tr.struck, tr.point.mark)
	switch tr.point.mark {
	case submitted:
		spread = cmp.Or(time.Duration(startTakes.Load()), 30*time.Millisecond)
	case handshake.mark:
		startTakes.Store(int64(time.Since(began)))
	}
	time.Sleep(time.Duration(share * float64(spread)))
}

func (tr *trial) upTo(limit time.Duration) time.Duration {
	return time.Duration(tr.rng.Int64N(int64(limit)))
}

// allow answers the struck turn's request, if it comes to one, and returns what Reins says to that.
func (tr *trial) allow() error {
	tr.t.Helper()
	if tr.await(tr.struck, "request.opened"); tr.struck.past(over) {
		return nil
	}
	_, request, _ := tr.struck.seen()
	if err := tr.host.answer(request, event.AllowOnce); !tooLate(err) {
		return err
	}
	return nil
}

func tooLate(err error) bool { return err != nil && strings.Contains(err.Error(), "answered") }

// finish sees the struck turn to its end.
func (tr *trial) finish() {
	tr.t.Helper()
	must(tr.t, tr.allow())
	tr.await(tr.struck, over)
}

// complete requires that the session takes a turn.
func (tr *trial) complete() {
	tr.t.Helper()
	t := newTurn("echo well")
	tr.begin(t)
	tr.await(t, over)
	if _, _, ending := t.seen(); t.complaint != nil || describe(ending) != "completed" || ending.(event.RunCompleted).Text != "well" {
		tr.t.Fatalf("a plain turn ended with %+v: %v", ending, t.complaint)
	}
}

// describe returns the state or the failure code of a run that ended so.
func describe(ending event.Data) string {
	switch d := ending.(type) {
	case event.RunCompleted:
		return "completed"
	case event.RunCancelled:
		return "cancelled"
	case event.RunFailed:
		return string(d.Code)
	}
	return unstarted
}

// unstarted describes a run that never got into the log.
const unstarted = "unstarted"

// check holds the trial against all that must be true after any fault, and
// returns how the struck run ended.
func (tr *trial) check() string {
	t := tr.t
	if tr.rng.IntN(2) == 0 && tr.struck.past("run.started") && !tr.struck.past(ended) {
		testbed.Await(t, "reading alone to close the run", func() bool {
			_, err := audit(tr.host.log, session, nil)
			return err == nil
		})
	}
	tr.complete()
	l := tr.audit()
	tr.awaitOneHarnessAtMost()
	must(t, tr.host.stop())
	tr.AwaitNoProcesses()
	tr.checkFiles()

	outcome := unstarted
	if run := l.runOf(tr.struck.prompt); run != nil {
		outcome = describe(run[len(run)-1].Data)
		if !slices.Contains(tr.endings, outcome) {
			t.Errorf("the run ended with %+v, want one of %v", run[len(run)-1].Data, tr.endings)
		}
	} else if tr.struck.accepted != "" || !slices.Contains(tr.endings, unstarted) {
		t.Errorf("the run %s is not in the log", tr.struck.accepted)
	}
	return outcome
}

func (tr *trial) audit() *ledger {
	tr.t.Helper()
	var all []string
	for _, t := range tr.turns {
		shown, _, _ := t.seen()
		must(tr.t, once(shown))
		all = append(all, shown...)
	}
	l, err := audit(tr.host.log, session, all)
	must(tr.t, err)
	return l
}

// runOf returns the events of the session's first run with that prompt.
func (l *ledger) runOf(prompt string) []event.Event {
	for _, id := range l.order {
		if slices.ContainsFunc(l.runs[id], func(e event.Event) bool {
			said, _ := e.Data.(event.MessageUser)
			return said.Text == prompt
		}) {
			return l.runs[id]
		}
	}
	return nil
}

// running returns the ids of the processes whose command begins so.
func (tr *trial) running(command string) (pids []int) {
	for _, p := range tr.Processes() {
		if strings.HasPrefix(p.Command, command) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// awaitOneHarnessAtMost allows for the one that a server keeps warm.
func (tr *trial) awaitOneHarnessAtMost() {
	testbed.Await(tr.t, "the harnesses of earlier turns to go, with their children", func() bool {
		return len(tr.running(tr.agent)) <= 1 && len(tr.running("sleep")) <= 1
	})
}

func (tr *trial) database() *sql.DB {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(tr.ReinsHome, "reins.db")+"?_txlock=immediate&_pragma=busy_timeout(60000)")
	must(tr.t, err)
	return db
}

func (tr *trial) checkFiles() {
	t := tr.t
	for _, dir := range []string{tr.tmp, tr.runDir()} {
		// The lock of the schedules' clock is one file for good.
		if left := slices.DeleteFunc(entriesUnder(dir), func(name string) bool { return name == "clock.lock" }); len(left) > 0 {
			t.Errorf("left in %s: %v", dir, left)
		}
	}
	db := tr.database()
	defer db.Close()
	var verdict string
	var queued int
	must(t, db.QueryRow("PRAGMA quick_check").Scan(&verdict))
	must(t, db.QueryRow("SELECT count(*) FROM queue").Scan(&queued))
	if verdict != "ok" || queued > 0 {
		t.Errorf("the database has %d runs queued, and its check says: %s", queued, verdict)
	}
}

// entriesUnder returns the files and folders at any depth.
func entriesUnder(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error { // entries may go meanwhile
		if err == nil && path != dir {
			names = append(names, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return names
}
