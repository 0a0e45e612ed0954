// Package place gives flows and scheduled work to the nodes of a cluster.
//
// Work waits in line on a board, which is a table. Any node assigns it to the
// emptiest one that fits, and puts its ticket on that one's DBOS queue. So a node
// polls one queue, however many kinds of work there are. The work of a process
// that has lost its lease is back in line by a foreign key.
package place

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/store"
)

// topic is rung when there may be new work, or new room.
const topic = "placements"

// A Board has the work of a cluster. It holds nothing of its own.
type Board struct {
	rt *reins.Runtime
	backstage.Stage
}

// Of returns the board of a runtime's database, or nil unless that is shared.
func Of(rt *reins.Runtime) *Board {
	if stage := backstage.Of(rt); stage.Process != nil {
		return &Board{rt, stage}
	}
	return nil
}

// A Job is a flow, or a firing of a schedule.
type Job struct {
	// ID is that of the flow or of the firing.
	ID string
	// Schedule is the id of a firing's.
	Schedule string
	Needs    Needs
	// Errand tells its taker what to do.
	Errand json.RawMessage
	// Assigned is set if a process had it when it was read.
	Assigned bool
}

func (j Job) record() store.Placement {
	p := store.Placement{
		ID: j.ID, Schedule: j.Schedule, Needs: j.Needs.String(), Errand: string(j.Errand), Ticket: store.NewID("ticket"), Light: j.Needs.Light,
	}
	if j.Schedule == "" {
		p.Session = j.ID
	}
	return p
}

func (n Needs) String() string {
	text, _ := json.Marshal(n) // it has only strings and flags
	return string(text)
}

func jobOf(p store.Placement) (Job, error) {
	j := Job{ID: p.ID, Schedule: p.Schedule, Errand: json.RawMessage(p.Errand), Assigned: p.Process != ""}
	err := json.Unmarshal([]byte(p.Needs), &j.Needs)
	return j, err
}

// Post puts a job last in line, in place of any with its id.
func (b *Board) Post(ctx context.Context, j Job) error {
	defer b.Process.Ring(topic)
	return b.Store.AddPlacement(ctx, j.record(), true)
}

// Offer is like [Board.Post], but leaves alone a job that has the id.
func (b *Board) Offer(ctx context.Context, j Job) error {
	defer b.Process.Ring(topic)
	return b.Store.AddPlacement(ctx, j.record(), false)
}

// Keep posts a job as this process's own. A node takes it up if the process ends first.
func (b *Board) Keep(ctx context.Context, j Job) (*Ticket, error) {
	term, err := b.Process.Term(ctx)
	if err != nil {
		return nil, err
	}
	p := j.record()
	p.Process = term.ID
	return &Ticket{Job: j, board: b, id: p.Ticket, term: term}, b.Store.AddPlacement(ctx, p, true)
}

// Find returns the job with that id, or nil.
func (b *Board) Find(ctx context.Context, id string) (*Job, error) {
	p, err := b.Store.Placement(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	j, err := jobOf(p)
	return &j, err
}

// Withdraw takes a job off the board, whoever has it.
func (b *Board) Withdraw(ctx context.Context, id string) error {
	defer b.Process.Ring(topic)
	return b.Store.RemovePlacement(ctx, id, "")
}

// Suits reports whether this process, which need not be a node, could run work with those needs.
func (b *Board) Suits(n Needs) bool {
	undefined := func(harness string) bool { return !slices.Contains(b.rt.Harnesses(), harness) }
	return len(n.Labels) == 0 && (n.Home == "" || n.Home == b.Process.Home()) &&
		!slices.ContainsFunc(n.Dirs, Absent) && !slices.ContainsFunc(n.Harnesses, undefined)
}

// A Survey is the nodes at one moment.
type Survey struct{ sites []*site }

// Survey looks at the nodes.
func (b *Board) Survey(ctx context.Context) (s Survey, _ error) {
	nodes, err := cluster.List(ctx, b.rt)
	if err != nil {
		return s, err
	}
	absences, err := b.Store.Absences(ctx)
	if err != nil {
		return s, err
	}
	occupancy, err := b.Store.Occupancy(ctx)
	for _, n := range nodes {
		s.sites = append(s.sites, &site{n, absences[n.Process], occupancy[n.Process]})
	}
	return s, err
}

// Reason says what work with those needs waits for. It is empty if a node is about to take it.
func (s Survey) Reason(n Needs) string { return n.reason(s.sites) }

// Offers reports whether a node has that harness ready, or had when it last ran.
func (s Survey) Offers(harness string) bool {
	return slices.ContainsFunc(s.sites, func(s *site) bool { return slices.Contains(s.Harnesses, harness) })
}

// Manned reports whether any node takes work, be it real or scripted.
func (s Survey) Manned(scripted bool) bool {
	return slices.ContainsFunc(s.sites, func(s *site) bool { return Needs{Scripted: scripted}.misfit(s) == "" })
}
