package store

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// limitSilence covers a connection with data on its way, which keep-alives do not.
func limitSilence(network, _ string, conn syscall.RawConn) error {
	if network == "unix" {
		return nil
	}
	return conn.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(silence.Milliseconds())) // some sandboxes lack it
	})
}
