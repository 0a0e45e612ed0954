package place

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/cluster"
)

// Needs are what work asks of its node.
type Needs struct {
	// Harnesses must all be ready. AnyHarness asks for one at least.
	Harnesses  []string `json:"harnesses,omitempty"`
	AnyHarness bool     `json:"any_harness,omitzero"`
	Labels     []string `json:"labels,omitempty"`
	// Dirs are its workspace and any other folders, at the same paths on every node.
	Dirs []string `json:"dirs,omitempty"`
	// Home, if set, is the one that has its worktree.
	Home string `json:"home,omitzero"`
	// Light work is brief, and needs no room.
	Light bool `json:"light,omitzero"`
	// Scripted work and real work never share a node.
	Scripted bool `json:"scripted,omitzero"`
}

// A site is a node, with what is known of it for placing work.
type site struct {
	cluster.Node
	// absent are the folders that it has said it lacks.
	absent []string
	// occupied counts the work that takes room there.
	occupied int
}

func (s *site) hasRoom() bool { return s.occupied < s.Capacity }

// emptier compares sites by how full more work would leave them.
func emptier(a, b *site) int { return (a.occupied+1)*b.Capacity - (b.occupied+1)*a.Capacity }

// misfit says why a node cannot take the work, whatever its room. It is empty if it can.
func (n Needs) misfit(s *site) string {
	unready, unlabelled := without(n.Harnesses, s.Harnesses), without(n.Labels, s.Labels)
	absent := slices.IndexFunc(n.Dirs, func(dir string) bool { return slices.Contains(s.absent, dir) })
	switch {
	case n.Home != "" && n.Home != s.Home:
		return "does not have its worktree"
	case n.Scripted && !s.Scripted:
		return "is not on the scripted model"
	case s.Scripted && !n.Scripted:
		return "is on the scripted model"
	case len(unlabelled) > 0:
		return "lacks the label " + strings.Join(unlabelled, " and ")
	case len(unready) > 0:
		return fmt.Sprintf("does not have %s ready", strings.Join(unready, " and "))
	case n.AnyHarness && len(s.Harnesses) == 0:
		return "has no harness ready"
	case absent >= 0:
		return "has no folder " + n.Dirs[absent]
	case !s.Open():
		return "is " + string(s.State())
	}
	return ""
}

func without(wanted, had []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(s string) bool { return slices.Contains(had, s) })
}

// mostNamed bounds the nodes in a reason.
const mostNamed = 5

// reason says what the work waits for. It is empty if a node is about to take it.
func (n Needs) reason(sites []*site) string {
	var full, misfits []string
	for _, s := range sites {
		switch why := n.misfit(s); {
		case why == "" && (n.Light || s.hasRoom()):
			return ""
		case why == "":
			full = append(full, s.Name)
		case n.Home != "" && n.Home == s.Home:
			misfits = append(misfits, fmt.Sprintf("its worktree is on %s, which %s", s.Name, why))
		case n.Home == "" && (s.Alive || strings.HasPrefix(why, "is "+string(s.State()))):
			misfits = append(misfits, s.Name+" "+why)
		}
	}
	switch {
	case len(full) > 0:
		return "waiting for room on " + some(full, " or ")
	case len(misfits) > 0:
		return "no node fits: " + some(misfits, "; ")
	case n.Home != "":
		return "no node fits: its worktree is in the home " + n.Home + ", where no server is running; start `reins serve` there"
	}
	return "no node is running; start `reins serve` on this database"
}

func some(items []string, between string) string {
	if len(items) > mostNamed {
		items = append(items[:mostNamed:mostNamed], fmt.Sprint(len(items)-mostNamed, " more"))
	}
	return strings.Join(items, between)
}
