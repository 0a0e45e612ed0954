package backstage

import "context"

// UpkeepOf returns the upkeep of a *reins.Runtime. Package reins sets it.
var UpkeepOf func(runtime any) Upkeep

// Upkeep is what it takes to copy and to prune a runtime's store.
type Upkeep struct {
	// DataDir is the home's folder. The others are in it: the file of its own store,
	// the locks and sockets of processes, and a folder for each session.
	DataDir, OwnStore, RunDir, SessionsDir string
	// CheckUnused fails if a process holds the session or one of its subagents, or
	// if deleting it would fail. It only closes the runs of dead processes.
	CheckUnused func(ctx context.Context, session string) error
	// PruneCheckpoints removes those of a repository that no session holds.
	PruneCheckpoints func(ctx context.Context, repo string) error
	// PinCheckpoints keeps those that a shared store holds now from a prune on the home's own.
	PinCheckpoints func(context.Context) error
}
