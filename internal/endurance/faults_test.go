//go:build linux

package endurance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

func killReins(tr *trial) {
	tr.endings = []string{unstarted, "cancelled", "interrupted", "completed"}
	t := tr.arrange()
	tr.approach()
	t.kill()
	tr.await(t, over)
	// What the dead leave in this folder is removed only once it is old.
	for _, name := range entriesUnder(tr.runDir()) {
		must(tr.t, os.Chtimes(filepath.Join(tr.runDir(), name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	if tr.rng.IntN(2) == 0 { // or else the next process races the guards
		tr.AwaitNoProcesses()
	}
}

// signalHarness returns the id of the one that got the signal, or zero if the turn was over first.
func (tr *trial) signalHarness(signal syscall.Signal) (pid int) {
	choice := tr.rng.IntN(2)
	for ; ; time.Sleep(time.Millisecond) {
		if pids := tr.running(tr.agent); len(pids) > 0 {
			pid = pids[choice%len(pids)]
			_ = syscall.Kill(pid, signal) // it may just have ended
			return pid
		} else if tr.struck.past(over) {
			return 0
		}
	}
}

func (tr *trial) awaitGone(pid int) {
	testbed.Await(tr.t, "the harness to be gone", func() bool { return !slices.Contains(tr.running(tr.agent), pid) })
}

func killHarness(tr *trial) {
	// A parent whose subagent has crashed fails with an error.
	tr.endings = []string{"crashed", "error", "completed"}
	tr.arrange()
	tr.approach()
	pid := tr.signalHarness(syscall.SIGKILL)
	tr.finish()
	tr.awaitGone(pid)
}

func freezeHarness(tr *trial) {
	t, relief := tr.arrange(), pick(tr.rng, "thaw", "cancel", "limit")
	if relief == "limit" {
		tr.configure("limits.start = '300ms'\nlimits.silence = '150ms'")
		t.timeout = 0.5 // a server has read its config already
	}
	tr.approach()
	pid := tr.signalHarness(syscall.SIGSTOP)
	switch relief {
	case "thaw":
		tr.endings = []string{"completed"}
		if time.Sleep(tr.upTo(50 * time.Millisecond)); pid != 0 {
			_ = syscall.Kill(pid, syscall.SIGCONT) // Reins may have been stopping it
		}
		tr.finish()
		return
	case "cancel":
		tr.endings = []string{"cancelled", "completed"}
		tr.await(t, "run.started")
		must(tr.t, tr.host.cancel())
		tr.await(t, over)
	case "limit":
		tr.endings = []string{"timeout", "error", "completed"}
		tr.finish()
		tr.configure("")
	}
	// A server learns that a warm harness is frozen only from a turn that times out.
	for tries := 0; tr.served && tries < 20 && slices.Contains(tr.running(tr.agent), pid); tries++ {
		probe := newTurn("echo anyone")
		probe.timeout = 0.2 * float64(tries+1)
		tr.begin(probe)
		tr.await(probe, over)
	}
	tr.awaitGone(pid)
}

// cutPipe has the harness stop in the middle of a line: by its exit, or by closing its end and staying.
func cutPipe(tr *trial) {
	tr.endings = []string{"crashed"}
	verb := pick(tr.rng, "crash", "cut")
	tr.childless = verb == "cut"
	t := tr.arrange()
	t.prompt = fmt.Sprint(verb, " ", pick(tr.rng, 0, 1, tr.rng.IntN(5000)))
	tr.begin(t)
	tr.finish()
}

func cutReader(tr *trial) {
	t := tr.arrange()
	if !tr.served {
		tr.endings = []string{"cancelled", "completed"}
		tr.approach()
		t.hangUp()
		if tr.point.mark == approval.mark { // it writes nothing while it waits
			tr.finish()
		}
		tr.await(t, over)
		return
	}
	tr.endings = []string{"completed"}
	rng := rand.New(rand.NewPCG(tr.rng.Uint64(), 0))
	t.allowance = func() int64 { return 1 + rng.Int64N(1<<pick(rng, 8, 10, 10, 12, 18)) }
	tr.approach()
	tr.finish()
	if must(tr.t, t.complaint); !t.past(ended) {
		tr.t.Error("the reader never got to the end of the run")
	}
}

// race has several processes answer and cancel at once.
func race(tr *trial) {
	tr.endings = []string{"cancelled", "completed"}
	t := tr.arrange()
	tr.approach()
	tr.await(t, "run.started")
	_, request, _ := t.seen()
	cancels := request == "" || tr.rng.IntN(2) == 0

	var racers sync.WaitGroup
	won := make(chan event.Decision, 8)
	for i := range 3 + tr.rng.IntN(3) {
		by, delay := pick[host](tr.rng, tr.terminal, tr.host), tr.upTo(10*time.Millisecond)
		decision := pick(tr.rng, event.AllowOnce, event.AllowSession, event.Deny)
		racers.Go(func() {
			time.Sleep(delay)
			if request == "" || cancels && i%2 == 1 {
				if err := by.cancel(); err != nil {
					tr.t.Error(err)
				}
			} else if err := by.answer(request, decision); err == nil {
				won <- decision
			} else if !tooLate(err) {
				tr.t.Error(err)
			}
		})
	}
	racers.Wait()
	tr.await(t, over)
	if len(won) > 1 || len(won) == 0 && !cancels {
		tr.t.Fatalf("%d answers were taken, want one", len(won))
	}
	close(won)
	winner := <-won
	for _, e := range tr.audit().runOf(t.prompt) {
		if d, ok := e.Data.(event.RequestResolved); ok && d.Decision != winner && (!cancels || d.Decision != event.Expired) {
			tr.t.Errorf("the request ended as %s, but the answer that was taken is %q", d.Decision, winner)
		}
	}
}

// outlast keeps an obstacle in place until the turn is over or an answer is refused.
// All that Reins says of it must hold those words.
func (tr *trial) outlast(remove func(), words ...string) {
	tr.endings = []string{unstarted, "cancelled", "interrupted", "error", "completed"}
	refusal := tr.allow()
	if refusal == nil {
		tr.await(tr.struck, over)
	}
	remove()
	tr.finish()
	complaints := []error{refusal, tr.struck.complaint}
	if _, _, ending := tr.struck.seen(); ending == nil && tr.struck.complaint == nil {
		tr.t.Error("the reader got neither an ending nor an error")
	} else if failure, ok := ending.(event.RunFailed); ok {
		complaints = append(complaints, errors.New(failure.Message))
	}
	for _, err := range complaints {
		if err != nil && slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
			tr.t.Errorf("got %q, want it to hold %q", err, words)
		}
	}
}

func fillDisk(tr *trial) {
	tr.disk = testbed.SmallDisk(tr.t)
	tr.arrange()
	spare, entries := pick(tr.rng, 0, 0, tr.rng.Int64N(64<<10), tr.rng.Int64N(512<<10)), tr.rng.IntN(2) == 0
	early := tr.point.mark == submitted && tr.rng.IntN(2) == 0
	// Filling takes long enough to miss the point, so most of it comes first.
	fill := func() {
		if tr.disk.Fill(spare); entries {
			tr.disk.FillEntries()
		}
	}
	if tr.disk.Fill(6 << 20); early {
		fill()
	}
	if tr.approach(); !early {
		fill()
	}
	tr.outlast(tr.disk.Free, "disk", "is full", "free some space")
}

func lockDatabase(tr *trial) {
	tr.arrange()
	db := tr.database()
	defer db.Close()
	tr.approach()
	tx, err := db.Begin()
	must(tr.t, err)
	unlock := func() { _ = tx.Rollback() }
	defer unlock()
	if tr.round%20 == 19 { // seldom, as Reins waits for half a minute
		tr.outlast(unlock, "locked by another program", "close that")
		return
	}
	tr.endings = []string{"completed"}
	defer time.AfterFunc(tr.upTo(time.Second), unlock).Stop()
	tr.finish()
	must(tr.t, tr.struck.complaint)
}
