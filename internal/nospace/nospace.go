// Package nospace tells a person that a disk is full, and what to do about it.
package nospace

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// An Error is a failure that came of a full disk.
type Error struct {
	// Dir is a folder on that disk, unless Err names one.
	Dir string
	Err error
}

func (e *Error) Error() string {
	if e.Dir == "" {
		return fmt.Sprintf("the disk is full (%v); free some space on it, and try again", e.Err)
	}
	return fmt.Sprintf("the disk that holds %s is full; free some space on it, and try again", e.Dir)
}

func (e *Error) Unwrap() error { return e.Err }

// Explain returns err as an [*Error] if the system says in it that a disk is full, and otherwise as it is.
func Explain(err error) error {
	if _, explained := errors.AsType[*Error](err); explained || !says(err) {
		return err
	}
	return &Error{Err: err}
}

// In reports whether the disk that holds dir has no room for a small file. It is
// for the errors of libraries that do not pass on the system's.
func In(dir string) bool {
	file, err := os.CreateTemp(dir, ".room")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = file.Write(make([]byte, 64<<10))
		err = errors.Join(err, file.Close())
	}
	return says(err)
}

func says(err error) bool {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = syscall.Errno(39), syscall.Errno(112)
		return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
