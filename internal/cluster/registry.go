package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/lease"
)

// Topic is rung when a node joins, leaves or changes, but not when it dies; for
// that there is [lease.Departures].
const Topic = "nodes"

// ErrNoCluster means that the runtime has no shared database.
var ErrNoCluster = errors.New("there is no cluster")

// A refusal is an error of one of package reins's kinds, in words of its own.
type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

// Roster returns the nodes by name, those that are no longer alive among them, without
// their loads. Without a shared database there are none.
func Roster(ctx context.Context, rt *reins.Runtime) ([]Node, error) {
	stage := backstage.Of(rt)
	if stage.Process == nil {
		return nil, nil
	}
	records, err := stage.Store.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	nodes := make([]Node, len(records))
	for i, r := range records {
		if nodes[i], err = fromRecord(r); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, nil
}

// List is [Roster] with the loads, which take a look at every run that has not ended.
func List(ctx context.Context, rt *reins.Runtime) ([]Node, error) {
	nodes, err := Roster(ctx, rt)
	if len(nodes) == 0 {
		return nil, err
	}
	loads, err := backstage.Of(rt).Store.Loads(ctx)
	for i, n := range nodes {
		nodes[i].Load = loads[n.Process]
	}
	return nodes, err
}

// Find returns the node of that name, with its load.
func Find(ctx context.Context, rt *reins.Runtime, name string) (Node, error) {
	if backstage.Of(rt).Process == nil {
		return Node{}, ErrNoCluster
	}
	nodes, err := List(ctx, rt)
	if err != nil {
		return Node{}, err
	}
	return Pick(nodes, name)
}

// Pick returns the one of some nodes that has the name.
func Pick(nodes []Node, name string) (Node, error) {
	var names []string
	for _, n := range nodes {
		if n.Name == name {
			return n, nil
		}
		names = append(names, n.Name)
	}
	return Node{}, refuse(reins.ErrNotFound, "there is no node %.100q; the cluster has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Drain asks a node to take no new work, or to take it again. That holds until it is restarted.
func Drain(ctx context.Context, rt *reins.Runtime, name string, drain bool) (Node, error) {
	n, err := Find(ctx, rt, name)
	if err != nil {
		return n, err
	}
	stage := backstage.Of(rt)
	if err := stage.Store.DrainNode(ctx, name, drain); err != nil {
		return n, err
	}
	stage.Process.Ring(Topic)
	return Find(ctx, rt, name)
}

// AwaitDrained returns a node once it is no longer draining: it has no work left, has
// been undrained, or is not alive. With the error of ctx, it returns what it saw last.
func AwaitDrained(ctx context.Context, rt *reins.Runtime, n Node) (Node, error) {
	process := backstage.Of(rt).Process
	for {
		changed, departed := process.Heard(Topic), process.Heard(lease.Departures)
		switch now, err := Find(ctx, rt, n.Name); {
		case err != nil:
			return n, err
		case now.State() != Draining:
			return now, nil
		default:
			n = now
		}
		select {
		case <-changed:
		case <-departed:
		case <-time.After(reportEvery):
		case <-ctx.Done():
			return n, ctx.Err()
		}
	}
}

// Forget takes a node that is not alive off the list.
func Forget(ctx context.Context, rt *reins.Runtime, name string) error {
	n, err := Find(ctx, rt, name)
	if err != nil {
		return err
	}
	if n.Alive {
		return refuse(reins.ErrBusy, "node %s is %s; stop its server first", name, n.State())
	}
	return backstage.Of(rt).Store.ForgetNode(ctx, n.Name, n.Process)
}
