//go:build postgres

package pgtest

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// nobody runs the server for root, which PostgreSQL refuses.
const nobody = 65534

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

// attributes keep a Ctrl-C from the janitor.
func attributes() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		attr.AmbientCaps = []uintptr{unix.CAP_DAC_OVERRIDE} // the temporary folder may be within one of root's
	}
	return attr
}
