//go:build unix

package compare

import (
	"slices"
	"testing"

	"github.com/reins/reins/event"
)

const unpriced = -1

func tried(entrant string, state State, files int, cost, seconds float64) Attempt {
	a := Attempt{Entrant: entrant, State: state, Changes: &DiffSize{Files: files}, Seconds: seconds}
	if cost != unpriced {
		a.Usage.CostUSD = &cost
	}
	return a
}

func TestRanking(t *testing.T) {
	for name, test := range map[string]struct {
		attempts []Attempt
		want     []string
		winner   int
	}{
		"passes come first": {
			[]Attempt{tried("a", Passed, 1, 1, 1), tried("b", Passed, 1, 9, 9), tried("a", Failed, 1, 1, 1), tried("b", Passed, 1, 8, 9)},
			[]string{"b", "a"}, 4,
		},
		"breaking at once is no merit": {
			[]Attempt{tried("a", Broken, 0, 0, 0), tried("b", Failed, 1, 9, 9)}, []string{"b", "a"}, 0,
		},
		"nor is doing nothing": {
			[]Attempt{tried("a", Passed, 0, 1, 1), tried("b", Passed, 1, 9, 9)}, []string{"b", "a"}, 2,
		},
		"cost decides, whoever else is unpriced": {
			[]Attempt{tried("a", Passed, 1, 2, 1), tried("b", Passed, 1, 1, 9), tried("c", Failed, 1, unpriced, 1)}, []string{"b", "a", "c"}, 2,
		},
		"an unknown cost is not zero": {
			[]Attempt{tried("a", Passed, 1, unpriced, 3), tried("b", Passed, 1, 1, 2), tried("c", Passed, 1, 2, 1)}, []string{"c", "b", "a"}, 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := Comparison{Tasks: []Task{{}}, Attempts: test.attempts}
			for i, a := range c.Attempts {
				if c.Attempts[i].Number = i + 1; !slices.Contains(c.Entrants, a.Entrant) {
					c.Entrants = append(c.Entrants, a.Entrant)
				}
			}
			c.end(Finished)
			same(t, ranked(c), test.want)
			for _, a := range c.Attempts {
				same(t, a.Winner, a.Number == test.winner)
			}
		})
	}
}

func TestAMeanIsKnownOnlyIfEveryPartIs(t *testing.T) {
	a, b := tried("a", Passed, 1, 1, 1), tried("a", Passed, 0, unpriced, 2)
	a.Usage.Input, b.Usage = new(int64(10)), event.Usage{CacheRead: new(int64(15)), Output: new(int64(5))}
	same(t, Mean(a, b), Figures{Seconds: 1.5, Tokens: new(int64(15)), Changes: DiffSize{Files: 1}})
}
