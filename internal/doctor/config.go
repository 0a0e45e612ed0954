package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/launch"
)

const correctConfig = "correct that line"

// checkConfig reports whether there are folders and harnesses to go on with.
func (e *exam) checkConfig() bool {
	c := e.check(Config)
	var err error
	if e.dirs, err = config.Locate("", e.env); err != nil {
		c.relay(Error, err.Error(), "set REINS_HOME to a folder of your own")
		return false
	}
	if e.config, err = config.Load(e.dirs.Config); err != nil {
		fix := correctConfig
		if fault, ok := errors.AsType[*config.Error](err); ok && fault.Line == 0 {
			fix = "make it a text file that you can read, or remove it"
		}
		c.report(Error, err.Error(), fix+"; the checks below go by the defaults")
		e.config, e.unread = config.Defaults(), true
		e.config.Path = filepath.Join(e.dirs.Config, "config.toml")
	}
	e.secrets.addConfig(e.config, e.env)
	if e.harnesses, err = launch.NewRegistry(e.Drivers, e.env, e.dirs.Data); err != nil {
		c.relay(Error, err.Error(), "use another build of Reins")
		return false
	}
	e.harnesses.Configure(e.config)
	e.harnesses.KeepStateIn(e.scratch)

	faults := e.wrongNames()
	for _, err := range faults {
		c.report(Error, err.Error(), correctConfig)
	}
	switch _, err := os.Stat(e.config.Path); {
	case e.unread || len(faults) > 0:
	case errors.Is(err, fs.ErrNotExist):
		c.ok("the defaults, as there is no %s", e.config.Path)
	default:
		c.ok("%s", e.config.Path)
	}
	return true
}

// wrongNames returns the faults that loading the file leaves for a run to find.
func (e *exam) wrongNames() (faults []error) {
	names := e.harnesses.Names()
	for _, name := range names {
		if _, err := e.harnesses.Get(name); err != nil {
			faults = append(faults, err)
		}
	}
	refer := func(key, name string) {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(names, name) {
			_, err := e.harnesses.Get(name)
			faults = append(faults, e.config.Errorf([]string{key}, "%w", err))
		}
	}
	refer("default_harness", e.config.DefaultHarness)
	for _, name := range e.config.Fallback {
		refer("fallback", name)
	}
	return faults
}
