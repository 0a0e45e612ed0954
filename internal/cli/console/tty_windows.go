package console

import (
	"os"

	"golang.org/x/sys/windows"
)

const keyboardPath = "CONIN$"

func enableColor(screen *os.File) bool {
	var mode uint32
	handle := windows.Handle(screen.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func discardInput(tty *os.File) { _ = windows.FlushConsoleInputBuffer(windows.Handle(tty.Fd())) }
