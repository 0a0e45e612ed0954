// Package cluster keeps the registry of the servers that share a database.
package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// A Node describes a server of the cluster at one moment.
type Node struct {
	Name string
	// Home is the id of its data folder, and Process that of its lease, which
	// is new after a restart or a lapse.
	Home, Process string
	// URL is where the other nodes reach it.
	URL     string
	Version string
	// Labels are sorted words, such as gpu or region=eu.
	Labels []string
	// Capacity is how many flows and scheduled prompts it takes at once.
	Capacity int
	// Harnesses are those that are installed and logged in, sorted.
	Harnesses []string
	// Scripted is set if the scripted model is behind them.
	Scripted bool
	// Draining is set while it is to take no new work, and Drained once it has none left.
	Draining, Drained bool
	// Alive is set while its process's lease holds, and Stopped if it left of its own accord.
	Alive, Stopped bool
	// Load counts its sessions and flows that have a run, without their subagents.
	Load int
	// Seen is when it last reported, by its own clock.
	Started, Seen time.Time
}

// A State sums a node up.
type State string

// The states of a node.
const (
	Up       State = "up"
	Draining State = "draining"
	Drained  State = "drained"
	Stopped  State = "stopped"
	Down     State = "down" // it died, froze or lost the database
)

// States returns them all.
func States() []State { return []State{Up, Draining, Drained, Stopped, Down} }

// State returns the node's.
func (n Node) State() State {
	switch {
	case n.Stopped:
		return Stopped
	case !n.Alive:
		return Down
	case n.Drained:
		return Drained
	case n.Draining:
		return Draining
	}
	return Up
}

// Open reports whether the node takes new work.
func (n Node) Open() bool { return n.Alive && !n.Draining }

// Offers reports whether the node has all of these harnesses ready, and all of these labels.
func (n Node) Offers(harnesses, labels []string) bool {
	return subset(harnesses, n.Harnesses) && subset(labels, n.Labels)
}

// Wire returns the node as the API and the command line show it.
func (n Node) Wire() rest.Node {
	return rest.Node{
		Name: n.Name, State: string(n.State()), URL: n.URL, Version: n.Version, Labels: n.Labels, Harnesses: n.Harnesses,
		Scripted: n.Scripted, Capacity: n.Capacity, Load: n.Load, Started: n.Started, Seen: n.Seen,
	}
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// about is the part of a node that its record holds as JSON, so that nodes of
// several versions can share a table.
type about struct {
	URL       string   `json:"url"`
	Version   string   `json:"version"`
	Labels    []string `json:"labels,omitzero"`
	Capacity  int      `json:"capacity"`
	Harnesses []string `json:"harnesses,omitzero"`
	Scripted  bool     `json:"scripted,omitzero"`
}

func (n Node) record() store.Node {
	text, _ := wire.Marshal(about{n.URL, n.Version, n.Labels, n.Capacity, n.Harnesses, n.Scripted}) // which cannot fail
	return store.Node{
		Name: n.Name, Home: n.Home, Process: n.Process, About: string(text),
		Drain: n.Draining, Drained: n.Drained, Stopped: n.Stopped, Started: n.Started.UnixMicro(),
	}
}

func fromRecord(r store.Node) (Node, error) {
	var a about
	if err := wire.Unmarshal([]byte(r.About), &a); err != nil {
		return Node{}, fmt.Errorf("the record of node %s: %w", r.Name, err)
	}
	return Node{
		Name: r.Name, Home: r.Home, Process: r.Process,
		URL: a.URL, Version: a.Version, Labels: a.Labels, Capacity: a.Capacity, Harnesses: a.Harnesses, Scripted: a.Scripted,
		Draining: r.Drain, Drained: r.Drained, Alive: r.Expires != 0 && !r.Stopped, Stopped: r.Stopped,
		Started: time.UnixMicro(r.Started).UTC(), Seen: time.UnixMicro(r.Seen).UTC(),
	}, nil
}

const (
	maxName = 100
	marks   = "._-"
)

// CheckName keeps the name of a node to what needs no quoting in a shell, a URL or a metric.
func CheckName(name string) error {
	odd := func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(marks, c)
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, odd) || strings.IndexAny(name, marks) == 0 {
		return fmt.Errorf("%q cannot name a node; use up to %d letters, digits and . _ -, beginning with a letter or a digit", name, maxName)
	}
	return nil
}
