package place

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/store"
)

// page is how many waiting jobs are read at once.
const page = 32

func queueOf(n cluster.Node) string { return "node " + n.Name }

// dispatch assigns, in order, the waiting jobs that a node fits and has room for.
// Any number of nodes may do so at once.
func (w *Worker) dispatch(ctx context.Context) error {
	for {
		if err := w.round(ctx); !errors.Is(err, store.ErrOvertaken) {
			return err
		}
	}
}

func (w *Worker) round(ctx context.Context) error {
	waiting, err := w.Store.WaitingPlacements(ctx, nil, false, page)
	if err != nil || len(waiting) == 0 {
		return err
	}
	survey, err := w.Survey(ctx)
	if err != nil {
		return err
	}
	// stuck are the needs that no node can meet now. Work behind them goes ahead.
	for stuck := []string{}; err == nil; {
		for _, p := range waiting {
			j, unreadable := jobOf(p)
			if s := survey.choose(j); s == nil || unreadable != nil {
				stuck = append(stuck, p.Needs)
			} else if err := w.assign(ctx, p, s); err != nil {
				return err
			}
		}
		if len(waiting) < page {
			return nil
		}
		slices.Sort(stuck)
		stuck = slices.Compact(stuck)
		full := !slices.ContainsFunc(survey.sites, func(s *site) bool { return s.Open() && s.hasRoom() })
		waiting, err = w.Store.WaitingPlacements(ctx, stuck, full, page)
	}
	return err
}

// choose returns the emptiest node that can take a job now, or nil.
func (s Survey) choose(j Job) *site {
	able := slices.DeleteFunc(slices.Clone(s.sites), func(s *site) bool { return j.Needs.misfit(s) != "" || !j.Needs.Light && !s.hasRoom() })
	if len(able) == 0 {
		return nil
	}
	rand.Shuffle(len(able), func(a, b int) { able[a], able[b] = able[b], able[a] }) // or the first would get all of a trickle
	return slices.MinFunc(able, emptier)
}

func (w *Worker) assign(ctx context.Context, p store.Placement, s *site) error {
	if err := w.Store.Assign(ctx, p, s.Process, store.NewID("ticket"), s.Capacity); err != nil {
		return err
	}
	if !p.Light {
		s.occupied++
	}
	return w.dbos.Enqueue(ctx, queueOf(s.Node), p.ID)
}
