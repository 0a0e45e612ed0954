// Package cluster keeps the registry of the servers that share a database.
package cluster

import (
	"slices"
	"time"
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
	// Draining is set while it is to take no new work.
	Draining bool
	// Alive is set while its process's lease holds.
	Alive bool
	// Load counts its sessions and flows that have a run, without their subagents.
	Load int
	// Seen is when it last renewed its lease.
	Started, Seen time.Time
}

// Open reports whether the node takes new work.
func (n Node) Open() bool { return n.Alive && !n.Draining }

// Offers reports whether the node has all of these harnesses ready, and all of these labels.
func (n Node) Offers(harnesses, labels []string) bool {
	return subset(harnesses, n.Harnesses) && subset(labels, n.Labels)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}
