//go:build postgres && !linux

package pgtest

import "syscall"

func handOver(string) error { return nil }

func attributes() *syscall.SysProcAttr { return nil }
