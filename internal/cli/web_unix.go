//go:build unix

package cli

import (
	"os/signal"
	"syscall"
)

// readInBackground makes a background job's read of the terminal fail, where it
// would otherwise stop the whole server.
func readInBackground() { signal.Ignore(syscall.SIGTTIN) }
