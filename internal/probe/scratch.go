package probe

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/fspath"
)

// scratch makes a folder for one probe. If it can, it avoids /tmp, which sandboxes
// leave writable, and the user's home, where a harness that looks up from its
// workspace would find their instructions and .env files.
func scratch(env []string) (string, error) {
	getenv := driver.Harness{Env: env}.Getenv
	temp, home := filepath.Clean(cmp.Or(getenv("TMPDIR"), os.TempDir())), getenv("HOME")
	parents := []string{temp}
	if fspath.Within("/tmp", temp) || home != "" && fspath.Within(home, temp) {
		parents = []string{"/var/tmp", temp}
	}
	var err error
	for _, parent := range parents {
		var dir string
		if dir, err = os.MkdirTemp(parent, "reins-"); err == nil {
			return filepath.EvalSymlinks(dir) // harnesses report paths without links
		}
	}
	return "", err
}
