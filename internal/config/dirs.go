package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Dirs are Reins's folders, as absolute paths. They may not exist yet.
type Dirs struct{ Config, Data string }

// Locate puts both folders in home, else in REINS_HOME, else where the platform
// keeps such things. A nil env is this process's.
func Locate(home string, env []string) (Dirs, error) {
	if env == nil {
		env = os.Environ()
	}
	return locate(runtime.GOOS, home, env)
}

func locate(goos, home string, env []string) (Dirs, error) {
	getenv := func(key string) string {
		for _, entry := range slices.Backward(env) {
			if name, value, _ := strings.Cut(entry, "="); name == key || goos == "windows" && strings.EqualFold(name, key) {
				return value
			}
		}
		return ""
	}
	if home = cmp.Or(home, getenv("REINS_HOME")); home != "" {
		home, err := expandHome(home)
		if err == nil {
			home, err = filepath.Abs(home)
		}
		return Dirs{home, home}, err
	}

	under := func(variable string, names ...string) string {
		if dir := getenv(variable); filepath.IsAbs(dir) {
			return filepath.Join(dir, filepath.Join(names...), "reins")
		}
		return ""
	}
	var dirs Dirs
	switch goos {
	case "windows":
		dirs = Dirs{under("APPDATA"), under("LOCALAPPDATA")}
	case "darwin":
		dir := under("HOME", "Library", "Application Support")
		dirs = Dirs{dir, dir}
	default:
		dirs.Config = cmp.Or(under("XDG_CONFIG_HOME"), under("HOME", ".config"))
		dirs.Data = cmp.Or(under("XDG_DATA_HOME"), under("HOME", ".local", "share"))
	}
	if dirs.Config == "" || dirs.Data == "" {
		return Dirs{}, errors.New("the environment names no home folder: set REINS_HOME to a folder for config and sessions")
	}
	return dirs, nil
}
