// Package reins puts coding-agent CLIs behind one interface.
//
// A [Runtime] holds the store and the harnesses. A [Session] is a conversation
// in a workspace; it may move between harnesses, and keeps one log and one set
// of permissions as it does. A [Run] is one prompt in it.
//
// Any number of processes may open the same home. Each can read, submit to,
// answer and cancel any session, whichever of them is running it.
package reins
