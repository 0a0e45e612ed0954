package cli

import (
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/proc"
)

// configured returns the user's config, and leaves any error for the runtime to report.
func configured() *config.File {
	if dirs, err := config.Locate("", nil); err == nil {
		if file, err := config.Load(dirs.Config); err == nil {
			return file
		}
	}
	return new(config.File)
}

// withheld names the variables that npm and a browser must not inherit.
func withheld() []string { return append(configured().TokenVariables(), proc.DatabasePasswords()...) }
