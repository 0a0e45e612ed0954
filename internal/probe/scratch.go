package probe

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
)

// scratch makes a folder for one probe. If it can, it avoids /tmp, which sandboxes
// leave writable, and the user's home, where a harness that looks up from its
// workspace would find their instructions and .env files.
func scratch(env []string) (string, error) {
	getenv := driver.Harness{Env: env}.Getenv
	temp, home := filepath.Clean(cmp.Or(getenv("TMPDIR"), os.TempDir())), getenv("HOME")
	parents := []string{temp}
	if within(temp, "/tmp") || home != "" && within(temp, home) {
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

func within(path, dir string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path+separator, filepath.Clean(dir)+separator)
}

// remove also removes the folders that a harness has made read-only.
func remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in a temporary folder
}
