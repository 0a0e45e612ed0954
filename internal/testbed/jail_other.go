//go:build !linux

package testbed

import (
	"os/exec"
)

func (jail) run(string, *exec.Cmd) error {
	return refusal("that takes the namespaces of Linux")
}

func serveInit() {}
