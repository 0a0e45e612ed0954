package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
)

// A confinement is what came of asking for the OS backstop.
type confinement struct {
	held bool
	// obstacle is why it could not be had.
	obstacle error
}

// Confine holds for the life of the link, which ends with any change of mode.
func (l *link) Confine(writable ...string) bool {
	j := l.job.Load()
	p := j.gate.policy.Load()
	if p.Permission != driver.ReadOnly {
		return false
	}
	backstop, err := l.harness.Confine(&l.instance, writable, slices.Concat([]string{p.Dir}, p.Dirs, p.Originals))

	l.mu.Lock()
	defer l.mu.Unlock()
	l.confinement = confinement{held: err == nil, obstacle: err}
	if err == nil {
		l.warn("sandbox", strings.TrimSpace(fmt.Sprintf(
			"%s runs in a read-only sandbox (%s), and can write only its own state and temporary files. "+
				"It can still read, use the network and call on other programs that are running. %s",
			l.harness.Name, backstop.Name, backstop.Caveat)))
	}
	return err == nil
}

// blameSandbox points to the likely cause when a confined harness fails to start.
func (l *link) blameSandbox(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	code := launch.Code(err)
	if !l.confinement.held || code != event.CodeCrashed && code != event.CodeError {
		return err
	}
	blamed := driver.Error{Code: code, Err: err}
	if e, ok := errors.AsType[*driver.Error](err); ok && e.Fix != "" {
		blamed.Fix = e.Fix + " "
	}
	blamed.Fix += fmt.Sprintf("It ran in a read-only sandbox: if it must write somewhere, "+
		"add that folder to `writable` under [harness.%s] in config.toml.", l.harness.Name)
	return &blamed
}
