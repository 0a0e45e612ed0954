package place

import (
	"fmt"
	"testing"

	"github.com/reins/reins/internal/cluster"
)

func up(name string, capacity int) *site {
	return &site{Node: cluster.Node{Name: name, Home: "home " + name, Capacity: capacity, Alive: true, Harnesses: []string{"codex"}}}
}

func TestTheReasonNamesWhatEachNodeLacks(t *testing.T) {
	full, bare, down, scripted := up("full", 1), up("bare", 1), up("down", 1), up("scripted", 1)
	full.occupied, full.absent, bare.Harnesses, down.Alive, scripted.Scripted = 1, []string{"/w"}, nil, false, true
	for _, c := range []struct {
		needs Needs
		sites []*site
		want  string
	}{
		{Needs{}, nil, "no node is running; start `reins serve` on this database"},
		{Needs{}, []*site{full, bare}, ""},
		{Needs{Light: true}, []*site{full}, ""},
		{Needs{AnyHarness: true}, []*site{full, bare}, "waiting for room on full"},
		{Needs{}, []*site{down, scripted}, "no node fits: down is down; scripted is on the scripted model"},
		{Needs{Scripted: true}, []*site{bare}, "no node fits: bare is not on the scripted model"},
		{Needs{Harnesses: []string{"codex"}, Dirs: []string{"/w"}}, []*site{full, bare}, "no node fits: full has no folder /w; bare does not have codex ready"},
		{Needs{Labels: []string{"a", "b"}}, []*site{bare, down}, "no node fits: bare lacks the label a and b"},
		{Needs{Home: "home down"}, []*site{bare, down}, "no node fits: its worktree is on down, which is down"},
		{Needs{Home: "h"}, []*site{bare}, "no node fits: its worktree is in the home h, where no server is running; start `reins serve` there"},
		{Needs{}, []*site{full, full, full, full, full, full, full}, "waiting for room on full or full or full or full or full or 2 more"},
	} {
		if got := c.needs.reason(c.sites); got != c.want {
			t.Errorf("%v: got %q, want %q", c.needs, got, c.want)
		}
	}
}

func TestWorkSpreadsInProportionToCapacity(t *testing.T) {
	survey := Survey{[]*site{up("a", 2), up("b", 4), up("c", 8), up("none", 0)}}
	occupied := func() (counts []int) {
		for _, s := range survey.sites {
			counts = append(counts, s.occupied)
		}
		return counts
	}
	for _, want := range []string{"[1 2 4 0]", "[2 4 8 0]"} {
		for range 7 {
			survey.choose(Job{}).occupied++
		}
		if got := fmt.Sprint(occupied()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if s := survey.choose(Job{}); s != nil {
		t.Errorf("%s was chosen with no room", s.Name)
	}
}
