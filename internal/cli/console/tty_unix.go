//go:build unix

package console

import "os"

const keyboardPath = "/dev/tty"

func enableColor(*os.File) bool { return true }
