// Package bell wakes the processes that share a session.
//
// A ring carries no data: whoever hears it looks in the store. So a lost ring
// costs only time.
package bell

// A Bell is one process's end of a session. Its owner announces that the log has
// grown; everyone else calls on the owner to look at the commands.
type Bell interface {
	// Changed returns a channel that is closed when the log or the owner may have
	// changed. Take it before looking in the store, and wait on it after.
	Changed() <-chan struct{}
	// Called is Changed for the owner: there may be a new command, or one client fewer.
	Called() <-chan struct{}
	// Announce wakes the session's readers, here and in other processes.
	Announce()
	// Call wakes the session's owner, if it has one.
	Call()
	// Hosting reports whether this process is the owner.
	Hosting() bool
	// Attended reports whether there is known to be an owner, here or elsewhere.
	Attended() bool
	// Host takes the owner's end. The caller owns the session until it has called Leave.
	Host()
	// Leave gives up the owner's end.
	Leave()
	// Close ends the bell's goroutines.
	Close()
}
