package launch

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/sandbox"
)

// A cell is how an instance's processes are confined. The zero value does not confine.
type cell struct {
	temp     string
	writable []string
	wrapper  proc.Wrapper
}

// Confine lets what the instance starts from now on write only in a temporary
// folder, in writable and where the harness's definition says. Each call adds to
// the earlier ones. The protected folders never become writable.
func (h *Harness) Confine(i *Instance, writable, protected []string) (sandbox.Backstop, error) {
	backstop, err := sandbox.Active(h.registry.env)
	if err != nil {
		return backstop, err
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cell.temp == "" {
		temp, err := os.MkdirTemp(proc.Getenv(h.environ(), "TMPDIR"), "reins-")
		if err != nil {
			return backstop, fmt.Errorf("its temporary folder cannot be made: %w", err)
		}
		i.cell.temp = temp
		i.Defer(func(context.Context) error { return os.RemoveAll(temp) })
	}
	writable = slices.Concat(i.cell.writable, writable)
	wrapper, err := backstop.Wrapper(i.cell.temp, slices.Concat(writable, h.Definition.Writable), protected)
	if err == nil {
		i.cell.writable, i.cell.wrapper = writable, wrapper
	}
	return backstop, err
}

// confinement returns the wrapper and the variables of the instance's next process.
func (i *Instance) confinement() (_ proc.Wrapper, env []string) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cell.wrapper.Command == nil {
		return proc.Wrapper{}, nil
	}
	temp := i.cell.temp
	// zsh puts here-documents under TMPPREFIX.
	return i.cell.wrapper, []string{"TMPDIR=" + temp, "TMP=" + temp, "TEMP=" + temp, "TMPPREFIX=" + temp + "/zsh"}
}
