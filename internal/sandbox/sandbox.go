// Package sandbox keeps a harness from changing files, by the means that the
// operating system has. It is the backstop for a harness whose own levers cannot
// keep the readonly mode.
//
// It stops writes, and nothing else: a confined process can read all that the
// user can, use the network, and ask a process outside to act for it.
package sandbox

import "github.com/reins/reins/internal/proc"

// A Backstop is one way to confine a process.
type Backstop struct {
	// Name is "bubblewrap", "Landlock" or "sandbox-exec".
	Name string
	// Caveat is a sentence on where it falls short of the others, or empty.
	Caveat string

	// wrap returns the command to put before a program and its arguments.
	wrap  func(layout) ([]string, error)
	stays bool // see [proc.Wrapper]
}

// Active returns the best backstop that works here, looking for helper programs
// on env's PATH. If there is none, the error says what to install. The first call
// may take a few milliseconds, to try one out.
func Active(env []string) (Backstop, error) { return active(env) }

// Wrapper returns one that lets a program write only in temp and in the writable
// paths. Those that are missing are made, as folders. None of them opens up a
// protected folder: if that cannot be arranged, Wrapper fails.
func (b Backstop) Wrapper(temp string, writable, protected []string) (proc.Wrapper, error) {
	l, err := lay(temp, writable, protected)
	if err != nil {
		return proc.Wrapper{}, err
	}
	command, err := b.wrap(l)
	return proc.Wrapper{Command: command, Stays: b.stays}, err
}
