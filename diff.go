package reins

import "github.com/reins/reins/event"

// A Diff is what differs between two states of a repository.
type Diff struct {
	Files []event.FileChange `json:"files"`
	// Patch is the change in git's unified form.
	Patch string `json:"patch"`
}
