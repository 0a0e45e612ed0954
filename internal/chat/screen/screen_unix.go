//go:build unix

package screen

import (
	"os"
	"os/signal"
	"syscall"
)

// CanSuspend is set where a shell has job control.
const CanSuspend = true

// NotifyResize has resized told of each change of the terminal's size, until [signal.Stop].
func NotifyResize(resized chan<- os.Signal) { signal.Notify(resized, syscall.SIGWINCH) }

func enableSequences(*os.File) {}
