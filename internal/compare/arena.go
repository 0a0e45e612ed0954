package compare

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

const (
	idPrefix = "cmp"
	// group keeps a comparison's sessions out of the person's lists.
	group = "compare"
)

// The files in a comparison's folder, beside the diff of each attempt.
const (
	recordFile = "comparison.json"
	// runLock is held by the process that runs the comparison, and dies with it.
	runLock = "run.lock"
	// editLock is held while it is applied or discarded.
	editLock = "edit.lock"
	// cancelFile asks that process to stop.
	cancelFile = "cancel"
)

// An Arena holds a user's comparisons. It is safe for concurrent use.
type Arena struct {
	rt   *reins.Runtime
	root string
	env  []string

	running sync.WaitGroup
}

// NewArena returns the arena in the runtime's data folder. Env is what git and checks inherit.
func NewArena(rt *reins.Runtime, data string, env []string) *Arena {
	return &Arena{rt: rt, root: filepath.Join(data, "comparisons"), env: env}
}

// Wait returns once the comparisons that this arena began have ended. Call it before closing the runtime.
func (a *Arena) Wait() { a.running.Wait() }

func (a *Arena) path(id, name string) string { return filepath.Join(a.root, id, name) }

func diffFile(attempt int) string { return "diff-" + strconv.Itoa(attempt) + ".json" }

// A keptDiff has its patch in bytes, as JSON would spoil text that is not UTF-8.
type keptDiff struct {
	Files []event.FileChange `json:"files"`
	Patch []byte             `json:"patch"`
}

func (a *Arena) write(id, name string, v any) error {
	text, err := wire.Marshal(v)
	if err != nil {
		return err
	}
	return atomic.WriteFile(a.path(id, name), bytes.NewReader(text))
}

func (a *Arena) read(id, name string, v any) error {
	text, err := os.ReadFile(a.path(id, name))
	if err == nil {
		if err = wire.Unmarshal(text, v); err != nil {
			return fmt.Errorf("%s is damaged: %w", a.path(id, name), err)
		}
	}
	return err
}

// isID reports whether text has the form of an id, and so is safe in a path.
func isID(text string) bool {
	rest, ok := strings.CutPrefix(text, idPrefix+"_")
	return ok && len(rest) < 100 && strings.Trim(rest, "abcdefghijklmnopqrstuvwxyz0123456789") == ""
}

// Get returns a comparison as it is now.
func (a *Arena) Get(id string) (c Comparison, err error) {
	missing := refuse(reins.ErrNotFound, "there is no comparison %q", id)
	if !isID(id) {
		return c, missing
	}
	// The record is complete before the lock is let go, so look in the other order.
	lock := flock.New(a.path(id, runLock), flock.SetFlag(os.O_RDONLY))
	abandoned, _ := lock.TryRLock() // if the folder cannot be read, the record says so
	defer lock.Close()
	if err := a.read(id, recordFile, &c); errors.Is(err, fs.ErrNotExist) {
		return c, missing
	} else if err != nil {
		return c, err
	}
	if abandoned && !c.State.Ended() {
		c.end(Interrupted)
	}
	return c, nil
}

// end gives its state to the comparison, and to the attempts that have no result.
func (c *Comparison) end(state State) {
	c.State = state
	for i := range c.Attempts {
		if !c.Attempts[i].State.Ended() {
			c.Attempts[i].State = state
		}
	}
	c.rank()
}

// List returns the comparisons without their attempts, the latest first. It passes
// over any that cannot be read, of which [Arena.Get] says why.
func (a *Arena) List() ([]Comparison, error) {
	entries, err := os.ReadDir(a.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []Comparison
	for _, entry := range entries {
		if c, err := a.Get(entry.Name()); err == nil {
			c.Attempts = nil
			all = append(all, c)
		}
	}
	slices.SortFunc(all, LatestFirst)
	return all, nil
}

// LatestFirst is the order of [Arena.List].
func LatestFirst(a, b Comparison) int {
	return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.ID, b.ID))
}

// Diff returns what an attempt's run changed. It is kept apart from the worktree, which may change or go.
func (a *Arena) Diff(id string, number int) (diff reins.Diff, _ error) {
	c, err := a.Get(id)
	if err != nil {
		return diff, err
	}
	attempt, err := c.attempt(number)
	if err != nil {
		return diff, err
	}
	if attempt.Changes == nil {
		return diff, invalid("%v has no diff, as its state is %s", attempt, attempt.State)
	}
	var kept keptDiff
	err = a.read(id, diffFile(number), &kept)
	return reins.Diff{Files: kept.Files, Patch: string(kept.Patch)}, err
}

// Cancel asks a comparison to stop, whichever process runs it, and returns. It does
// nothing to one that has ended.
func (a *Arena) Cancel(id string) error {
	c, err := a.Get(id)
	if err != nil || c.State.Ended() {
		return err
	}
	return os.WriteFile(a.path(id, cancelFile), nil, 0o600)
}

// edit calls change with a comparison that has ended, while nobody else can.
func (a *Arena) edit(ctx context.Context, id string, change func(*Comparison) error) error {
	if c, err := a.Get(id); err != nil {
		return err
	} else if !c.State.Ended() {
		return refuse(reins.ErrBusy, "%s is still running; wait for it, or cancel it", id)
	}
	lock := flock.New(a.path(id, editLock))
	if _, err := lock.TryLockContext(ctx, lookAgain); err != nil {
		return err
	}
	defer lock.Close()
	c, err := a.Get(id)
	if err != nil {
		return err
	}
	return change(&c)
}
