//go:build !linux && !darwin

package sandbox

import (
	"fmt"
	"runtime"
)

func active([]string) (Backstop, error) {
	return Backstop{}, fmt.Errorf("there is no sandbox for %s: use Linux or WSL 2, and install bubblewrap there", runtime.GOOS)
}
