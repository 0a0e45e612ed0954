package openclaw

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/fspath"
	"github.com/reins/reins/internal/transcript"
)

// A session is the folder of a native session. Only one gateway can use a state
// folder at a time, so each session has its own.
type session string

func sessionOf(h driver.Harness, id string) session {
	return session(filepath.Join(h.DataDir, "sessions", id))
}

func (s session) id() string { return filepath.Base(string(s)) }

// state is the gateway's.
func (s session) state() string { return filepath.Join(string(s), "state") }

// launch and dotenv hold secrets, and last only as long as the gateway.
func (s session) launch() string { return filepath.Join(string(s), "launch") }
func (s session) dotenv() string { return filepath.Join(s.state(), ".env") }

// record is written by the plugin with each prompt. Without it, there is nothing to resume.
func (s session) record() string { return filepath.Join(string(s), "record.json") }

func (s session) lock() *flock.Flock { return flock.New(filepath.Join(string(s), "lock")) }

func (s session) used() bool { return fspath.Exists(s.record()) }

// lockWait lets a gateway that is stopping finish.
const lockWait = 30 * time.Second

// claim takes the session with that id, or with none a new one, for as long as cfg's Scope.
func claim(ctx context.Context, cfg driver.Config, id string) (session, error) {
	s := sessionOf(cfg.Harness, id)
	if id == "" {
		s = sessionOf(cfg.Harness, strings.ToLower(rand.Text()))
	} else if s.id() != id || !s.used() {
		return "", fmt.Errorf("%w: %s", driver.ErrSessionGone, id)
	}
	sweep(cfg.Harness, s)
	if err := os.MkdirAll(s.state(), 0o700); err != nil {
		return "", err
	}
	lock := s.lock()
	patience, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 100*time.Millisecond); err != nil {
		if ctx.Err() == nil && patience.Err() != nil {
			err = &driver.Error{Code: event.CodeError, Err: fmt.Errorf("has the session %s open elsewhere", id), Fix: "Close it there first."}
		}
		return "", err
	}
	cfg.Scope.Defer(func(context.Context) error { return s.release(lock) })
	if err := s.forgetSecrets(); err != nil {
		return "", err
	}
	return s, os.Mkdir(s.launch(), 0o700)
}

func (s session) forgetSecrets() error {
	return errors.Join(os.RemoveAll(s.dotenv()), os.RemoveAll(s.launch()))
}

func (s session) release(lock *flock.Flock) error {
	err := errors.Join(s.forgetSecrets(), lock.Unlock())
	if !s.used() {
		return errors.Join(err, os.RemoveAll(string(s)))
	}
	return err
}

// sweep tidies up after processes that were killed.
func sweep(h driver.Harness, except session) {
	for _, s := range sessionsOf(h) {
		if s == except || !fspath.Exists(s.launch()) {
			continue
		}
		lock := s.lock()
		if free, _ := lock.TryLock(); free {
			_ = s.release(lock) // the next launch tries again
		}
	}
}

func sessionsOf(h driver.Harness) (all []session) {
	entries, _ := os.ReadDir(string(sessionOf(h, ""))) // there may be none yet
	for _, entry := range entries {
		all = append(all, sessionOf(h, entry.Name()))
	}
	return all
}

// Sessions returns those that were begun in cfg's workspace.
func Sessions(cfg driver.Config) (found []driver.NativeSession) {
	for _, s := range sessionsOf(cfg.Harness) {
		var record struct {
			Dir, Prompt string
			Updated     time.Time
		}
		content, err := os.ReadFile(s.record())
		if err == nil && json.Unmarshal(content, &record) == nil && record.Dir == cfg.Dir {
			found = append(found, driver.NativeSession{ID: s.id(), Title: transcript.Title(record.Prompt), Updated: record.Updated})
		}
	}
	return found
}
