package doctor

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// writable knows of no fault, as only a write would show one.
func writable(string) error { return nil }

func owned(fs.FileInfo) bool { return true }

// room returns how many bytes can still be written in dir.
func room(dir string) (free uint64, err error) {
	name, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(name, &free, nil, nil)
	}
	return free, err
}
