//go:build linux

package endurance

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/internal/testbed"
)

// What may be added to the first reading without being a leak. Counts get no such room.
const (
	// databaseRoom is for the connections that two pools have yet to open.
	databaseRoom = 16
	heapRoom     = 512 << 10
	// residentRoom is mostly for SQLite's caches, of 2 MiB for each connection.
	residentRoom = 32 << 20
)

// growth says in what a reading is over the first, if in anything.
func (r reading) growth(first reading) string {
	switch {
	case len(r.Processes) > 0:
		return fmt.Sprintf("processes: %q", r.Processes)
	case r.Goroutines > first.Goroutines:
		return fmt.Sprintf("goroutines, from\n%s\nto\n%s", first.Stacks, r.Stacks)
	case len(r.Descriptors) > len(first.Descriptors):
		return fmt.Sprintf("descriptors, from %q to %q", first.Descriptors, r.Descriptors)
	case len(r.Databases) > len(first.Databases)+databaseRoom:
		return fmt.Sprintf("descriptors, from %q to %q", first.Databases, r.Databases)
	case len(r.Files) > len(first.Files):
		return fmt.Sprintf("files, from %q to %q", first.Files, r.Files)
	case r.Heap > first.Heap+heapRoom:
		return "the heap"
	case r.Resident > first.Resident+residentRoom && !raceDetector():
		return "resident memory"
	}
	return ""
}

// A soak is one server, and the means to read it.
type soak struct {
	*testbed.Bed
	*server
	t     *testing.T
	gauge io.Writer
}

func TestSoak(t *testing.T) {
	length, seed := setting(t, "SOAK", 0, time.ParseDuration), setting(t, "SEED", 1, strconv.Atoi)
	s, began := newSoak(t), time.Now()
	rng := rand.New(rand.NewPCG(uint64(seed), 0))

	s.work(rng) // which starts all that starts on demand
	first := s.rest()
	t.Logf("with the seed %d, at first: %v", seed, first)
	last, rounds := first, 1
	for report := time.Minute; rounds < 3 || time.Since(began) < length; rounds++ {
		s.work(rng)
		if last = s.settle(first); time.Since(began) > report {
			t.Logf("after %v and %d rounds: %v", report, rounds+1, last)
			report += time.Minute
		}
	}
	t.Logf("after %d rounds of %d chores: %v", rounds, len(chores), last)
	must(t, s.stop())
	for line := range strings.Lines(s.stderr.String()) {
		if strings.Contains(line, `"level":"ERROR"`) || strings.Contains(line, "DATA RACE") {
			t.Errorf("the server has logged %s", line)
		}
	}
}

func newSoak(t *testing.T) *soak {
	s := &soak{Bed: testbed.New(t), t: t}
	// The grace lets a subagent stop in time on a loaded machine, so that any which does not is a fault.
	configure(t, s.Bed, "limits = { idle = '200ms', grace = '2s' }", "-daemon")
	s.WriteFile(filepath.Join(s.ReinsHome, "flows", "mixed.yaml"), mixedFlow)
	self, err := os.Executable()
	must(t, err)
	cmd := s.Command(self, serveArgs...)
	s.gauge, err = cmd.StdinPipe()
	must(t, err)
	s.server = startServer(t, cmd)
	return s
}

// work does every chore once, a few at a time.
func (s *soak) work(rng *rand.Rand) {
	var workers sync.WaitGroup
	seats := make(chan struct{}, 3)
	for _, i := range rng.Perm(len(chores)) {
		v := &visit{soak: s, rng: rand.New(rand.NewPCG(rng.Uint64(), 0))}
		seats <- struct{}{}
		workers.Go(func() {
			defer func() { <-seats }()
			if v.do(chores[i].do); v.err != nil {
				s.t.Errorf("%s: %v", chores[i].name, v.err)
			}
		})
	}
	if workers.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
}

func (s *soak) read() (r reading) {
	_, err := fmt.Fprintln(s.gauge)
	must(s.t, err)
	must(s.t, s.stdout.Decode(&r))
	for _, p := range s.Processes() {
		if p.PID != s.PID {
			r.Processes = append(r.Processes, p.Command)
		}
	}
	r.Files = append(entriesUnder(s.Mkdir("tmp")), entriesUnder(filepath.Join(s.ReinsHome, "run"))...)
	for _, dir := range []string{"sessions", "worktrees"} {
		r.Files = append(r.Files, s.strays(dir)...)
	}
	return r
}

// strays returns what a folder of the home has of deleted sessions.
func (s *soak) strays(dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(s.ReinsHome, dir))
	for _, entry := range entries {
		if _, gone := deleted.Load(entry.Name()); gone {
			names = append(names, filepath.Join(dir, entry.Name()))
		}
	}
	return names
}

// between is the pause between two readings.
const between = 250 * time.Millisecond

// rest returns a reading from when the server has let go of all that it will.
func (s *soak) rest() reading {
	last, calm := s.read(), 0
	for deadline := time.Now().Add(patience); calm < 4; time.Sleep(between) {
		r := s.read()
		if calm++; len(r.Processes) > 0 || r.Goroutines != last.Goroutines || len(r.Descriptors) != len(last.Descriptors) {
			calm = 0
		}
		if last = r; time.Now().After(deadline) {
			s.t.Fatalf("the server does not come to rest: %v\n%q\n%s", r, r.Processes, r.Stacks)
		}
	}
	return last
}

// settle waits for the server to hold no more than it did at first.
func (s *soak) settle(first reading) reading {
	for deadline := time.Now().Add(time.Minute); ; {
		time.Sleep(between)
		r := s.read()
		if grown := r.growth(first); grown == "" {
			return r
		} else if time.Now().After(deadline) {
			s.t.Fatalf("at first: %v\nnow: %v\nThere is growth in %s", first, r, grown)
		}
	}
}

func TestTheSoakSeesEachKindOfGrowth(t *testing.T) {
	one := []string{"one"}
	for want, r := range map[string]reading{
		"": {}, "processes": {Processes: one}, "goroutines": {Goroutines: 1}, "descriptors": {Descriptors: one},
		"files": {Files: one}, "the heap": {Heap: 2 * heapRoom},
	} {
		if got := r.growth(reading{}); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
