package console

import (
	"os"

	"golang.org/x/sys/unix"
)

func discardInput(tty *os.File) { _ = unix.IoctlSetInt(int(tty.Fd()), unix.TCFLSH, unix.TCIFLUSH) }
