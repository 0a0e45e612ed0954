package testbed

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/fspath"
)

const diskFolder = "disk"

// diskInUse is held by the test that has the site's one small disk.
var diskInUse sync.Mutex

// A Disk is a folder on a small file system that only the tests see.
type Disk struct {
	Dir string

	t       testing.TB
	ballast string
}

// SmallDisk returns an empty disk, once no other test has it.
func SmallDisk(t testing.TB) *Disk {
	t.Helper()
	Isolated(t)
	root := filepath.Join(current(t).Root, diskFolder)
	d := &Disk{Dir: filepath.Join(root, "files"), t: t, ballast: filepath.Join(root, "ballast")}
	diskInUse.Lock()
	t.Cleanup(func() {
		defer diskInUse.Unlock()
		_ = fspath.RemoveAll(d.Dir)
		d.Free()
	})
	must(t, os.Mkdir(d.Dir, 0o755))
	return d
}

// Fill takes all of the disk's room but so many bytes, until [Disk.Free].
func (d *Disk) Fill(spare int64) {
	d.t.Helper()
	must(d.t, os.MkdirAll(d.ballast, 0o755))
	file, err := os.Create(filepath.Join(d.ballast, "bytes"))
	must(d.t, err)
	defer file.Close()
	var size int64
	for block := make([]byte, 1<<20); err == nil; {
		var n int
		n, err = file.Write(block)
		size += int64(n)
	}
	d.mustBeFull(err)
	must(d.t, file.Truncate(max(0, size-spare)))
}

// FillEntries leaves no room for a new file or folder, until [Disk.Free].
func (d *Disk) FillEntries() {
	d.t.Helper()
	err := os.MkdirAll(d.ballast, 0o755)
	for i := 0; err == nil; i++ {
		err = os.Mkdir(filepath.Join(d.ballast, strconv.Itoa(i)), 0o755)
	}
	d.mustBeFull(err)
}

// Free gives the room back.
func (d *Disk) Free() { _ = fspath.RemoveAll(d.ballast) }

func (d *Disk) mustBeFull(err error) {
	d.t.Helper()
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("filling the disk: %v", err)
	}
}
