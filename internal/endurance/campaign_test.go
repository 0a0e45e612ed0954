//go:build linux

package endurance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// A kind of fault arranges a trial, and strikes in it.
type kind struct {
	name  string
	play  func(*trial)
	where []point
}

var kinds = []kind{
	{"kill Reins", killReins, anywhere},
	{"kill the harness", killHarness, anywhere},
	{"freeze the harness", freezeHarness, anywhere},
	{"cut the pipe", cutPipe, []point{streaming}},
	{"cut the reader", cutReader, anywhere},
	{"race", race, append([]point{approval, approval, subagentApproval}, anywhere...)},
	{"fill the disk", fillDisk, anywhere},
	{"lock the database", lockDatabase, anywhere},
}

// round is how many faults it takes to try every kind on both hosts.
var round = 2 * len(kinds)

// A fault's number gives its kind and its host. With the seed it gives all else but
// the machine's timing, whichever other faults are played.
func TestSafetyFaults(t *testing.T) {
	seed, count := setting(t, "SEED", 1, strconv.Atoi), setting(t, "FAULTS", 3*round, strconv.Atoi)
	var mu sync.Mutex
	tally := map[string]int{}
	t.Cleanup(func() {
		var lines strings.Builder
		for _, key := range slices.Sorted(maps.Keys(tally)) {
			fmt.Fprintf(&lines, "\n%5d  %s", tally[key], key)
		}
		t.Logf("with the seed %d, the runs that were struck ended so:%s", seed, &lines)
	})
	for n := range count {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			t.Parallel()
			k := kinds[n/2%len(kinds)]
			tr := &trial{t: t, rng: rand.New(rand.NewPCG(uint64(seed), uint64(n))), round: n / round, served: n%2 == 1}
			tr.point = pick(tr.rng, k.where...)
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%s: %s\nTo play it alone: make faults SEED=%d FAULT=%d", k.name, tr, seed, n)
				}
			})
			k.play(tr)
			ending := tr.check()
			mu.Lock()
			defer mu.Unlock()
			tally[k.name+": "+ending]++
		})
	}
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }
