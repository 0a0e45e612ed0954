//go:build linux

package endurance

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reins/reins/internal/cli"
)

// A reading is what a server holds.
type reading struct {
	Goroutines int
	Stacks     string
	// Descriptors has what each leads to. Those of Databases are apart, as pools open them on demand.
	Descriptors, Databases []string
	// Heap is what is live after a collection. Resident includes SQLite's memory.
	Heap, Resident int

	// The rest is seen from outside.
	Processes, Files []string
}

// serveGauged makes this process `reins serve` if it was started so. It then prints
// a reading for each line on stdin, which the real command has no means to do.
func serveGauged() {
	if !slices.Equal(os.Args[1:], serveArgs) {
		return
	}
	go func() {
		for asked := bufio.NewScanner(os.Stdin); asked.Scan(); {
			_ = json.NewEncoder(os.Stdout).Encode(readSelf()) // the test may have ended
		}
	}()
	syscall.Exit(cli.Main(serveArgs))
}

func readSelf() (r reading) {
	// This comes first, as a collection would close the files that were forgotten.
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if target, err := os.Readlink(link); strings.Contains(target, ".db") {
			r.Databases = append(r.Databases, filepath.Base(target))
		} else if err == nil {
			r.Descriptors = append(r.Descriptors, target)
		}
	}
	runtime.GC() // the second empties the pools
	debug.FreeOSMemory()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	var size, resident, shared int
	pages, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	r.Heap, r.Resident = int(memory.HeapAlloc), (resident-shared)*os.Getpagesize()

	if folder := os.Getenv("REINS_TEST_PROFILES"); folder != "" {
		if file, err := os.Create(filepath.Join(folder, time.Now().Format("heap-150405.pprof"))); err == nil {
			_ = errors.Join(pprof.WriteHeapProfile(file), file.Close()) // it is only an aid
		}
	}

	var stacks strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
	r.Goroutines, r.Stacks = runtime.NumGoroutine(), stacks.String()
	return r
}

func (r reading) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors and %d of databases, %d processes, %d files, heap %d KiB, resident %d KiB",
		r.Goroutines, len(r.Descriptors), len(r.Databases), len(r.Processes), len(r.Files), r.Heap>>10, r.Resident>>10)
}

// raceDetector reports whether it is on. It keeps memory of its own for all that was ever used.
func raceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
