package screen

import (
	"os"

	"golang.org/x/sys/windows"
)

// CanSuspend is set where a shell has job control.
const CanSuspend = false

// NotifyResize does nothing, as a console reports its size among the keys.
func NotifyResize(chan<- os.Signal) {}

func enableSequences(out *os.File) {
	var mode uint32
	if handle := windows.Handle(out.Fd()); windows.GetConsoleMode(handle, &mode) == nil {
		_ = windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}
