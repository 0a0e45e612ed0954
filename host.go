package reins

import (
	"path/filepath"
	"slices"
)

// ConfigDir returns the folder that holds config.toml, and the user's own experts and flows.
func (rt *Runtime) ConfigDir() string { return filepath.Dir(rt.config.Path) }

// Environ returns [Options.Env], or what stood in for it.
func (rt *Runtime) Environ() []string { return slices.Clone(rt.commons.Env) }

// DataDir returns the session's private folder, which is deleted with it. It
// exists during a run.
func (s *Session) DataDir() string { return s.home() }
