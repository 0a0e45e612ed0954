//go:build unix && !linux

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardInput(tty *os.File) {
	_ = unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
