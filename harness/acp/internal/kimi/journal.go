package kimi

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/wire"
)

// SessionDir returns the folder of a session, or nothing.
func SessionDir(h driver.Harness, id string) string {
	sessions := filepath.Join(Home(h), "sessions")
	found, _ := fs.Glob(os.DirFS(sessions), "*/"+id) // an id is no pattern
	if id == "" || len(found) == 0 {
		return ""
	}
	return filepath.Join(sessions, found[0])
}

// A Journal follows the files in which a session's agents record one turn. Only
// they tell of its usage, its retries, and an error other than a lost login.
type Journal struct {
	dir     string
	offsets map[string]int64
	used    event.Usage
	begun   bool

	// Ended is set once the turn has, and Err if it failed.
	Ended bool
	Err   error
}

// Follow skips what the session in dir has recorded so far.
func Follow(dir string) *Journal {
	j := &Journal{dir: dir, offsets: map[string]int64{}}
	for _, path := range j.files() {
		if info, err := os.Stat(path); err == nil {
			j.offsets[path] = info.Size()
		}
	}
	return j
}

func (j *Journal) files() (paths []string) {
	agents, _ := os.ReadDir(filepath.Join(j.dir, "agents")) // there may be none yet
	for _, agent := range agents {
		paths = append(paths, filepath.Join(j.dir, "agents", agent.Name(), "wire.jsonl"))
	}
	return paths
}

type record struct {
	Type  string `json:"type"`
	Agent string `json:"agentId"`
	Usage struct {
		Input      int64 `json:"inputOther"`
		CacheRead  int64 `json:"inputCacheRead"`
		CacheWrite int64 `json:"inputCacheCreation"`
		Output     int64 `json:"output"`
	} `json:"usage"`

	// Of a retry.
	Attempt int     `json:"failedAttempt"`
	Delay   float64 `json:"delayMs"`
	Message string  `json:"errorMessage"`
	Status  int     `json:"statusCode"`

	// Of a turn's end.
	Reason string `json:"reason"`
	Error  struct {
		Code    string `json:"code"`
		Message string `json:"message"`
		Details struct {
			Status int `json:"statusCode"`
		} `json:"details"`
	} `json:"error"`
}

// Read reports what has been recorded since the last time.
func (j *Journal) Read(sink driver.Sink) {
	for _, path := range j.files() {
		f, err := os.Open(path)
		if err != nil {
			continue // it is yet to be written
		}
		lines := bufio.NewReader(io.NewSectionReader(f, j.offsets[path], math.MaxInt64))
		for line, err := lines.ReadBytes('\n'); err == nil; line, err = lines.ReadBytes('\n') {
			j.offsets[path] += int64(len(line))
			var r record
			if wire.Unmarshal(line, &r) == nil {
				j.take(r, sink)
			}
		}
		_ = f.Close() // it was only read
	}
}

func (j *Journal) take(r record, sink driver.Sink) {
	switch u := r.Usage; {
	case r.Type == "usage.record":
		j.used = j.used.Add(event.Usage{Input: &u.Input, CacheRead: &u.CacheRead, CacheWrite: &u.CacheWrite, Output: &u.Output})
		sink.Emit(event.UsageUpdated(j.used))
	case r.Agent != "main":
	case r.Type == "turn.prompt":
		j.begun, j.Ended, j.Err = true, false, nil
	case !j.begun: // the end of an interrupted turn may be written late
	case r.Type == "turn.step.retrying":
		const firstBackOff = time.Second / 2
		cause, pause := failure("", r.Status, r.Message), time.Duration(r.Delay*float64(time.Millisecond))
		cause.Resets = resets.AfterPause(pause, firstBackOff, r.Attempt, time.Now())
		sink.Retrying(cause, pause)
	case r.Type == "turn.ended":
		if j.Ended = true; r.Reason == "failed" {
			j.Err = failure(r.Error.Code, r.Error.Details.Status, r.Error.Message)
		}
	}
}

func failure(code string, status int, message string) *driver.Error {
	if status == 0 {
		_, _ = fmt.Sscanf(message, "%3d ", &status) // as in "500 Internal Server Error"
	}
	err := driver.Errorf(driver.CodeForStatus(status), "got no answer from the model: %s", cmp.Or(message, code))
	switch {
	case code == "context.overflow":
		err.Code = event.CodeContextFull
	case strings.Contains(message, "Connection error"):
		err.Fix = "Check the network, and the endpoint if there is one."
	case code != "" && !strings.HasPrefix(code, "provider."):
		err.Err = fmt.Errorf("failed: %s", cmp.Or(message, code))
	}
	return err
}
