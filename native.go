package reins

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/launch"
)

// NativeSessions returns the sessions that a harness itself keeps for the
// workspace dir, the latest first. Those begun in its own CLI are among them.
//
// With no harness named, it asks all whose sessions it could also read. It then
// returns what they listed together with the errors of those that failed.
func (rt *Runtime) NativeSessions(ctx context.Context, harness, dir string) ([]driver.NativeSession, error) {
	dir, err := asRecorded(dir)
	if err != nil {
		return nil, err
	}
	harnesses, err := rt.archives(harness)
	if err != nil {
		return nil, err
	}
	lists, errs := make([][]driver.NativeSession, len(harnesses)), make([]error, len(harnesses))
	var wg sync.WaitGroup
	for i, h := range harnesses {
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, h.StartLimit(rt.limits.Start))
			defer cancel()
			list, err := h.Sessions(ctx, dir)
			// One that was not asked for by name may well be out of use.
			if lists[i] = list; err != nil && (harness != "" || launch.Code(err) != event.CodeNeedsLogin) {
				errs[i] = &Error{Code: launch.Code(err), Message: h.Explain(err)}
			}
		})
	}
	wg.Wait()

	var sessions []driver.NativeSession
	listed := map[[2]string]bool{} // two harnesses of one driver may share their files
	for i, h := range harnesses {
		for _, s := range lists[i] {
			if key := [2]string{h.About.Name, s.ID}; !listed[key] {
				listed[key], s.Harness = true, h.Name
				sessions = append(sessions, s)
			}
		}
	}
	slices.SortStableFunc(sessions, func(a, b driver.NativeSession) int { return b.Updated.Compare(a.Updated) })
	return sessions, errors.Join(errs...)
}

// archives returns the named harness, or else all that can be browsed.
func (rt *Runtime) archives(name string) (all []*launch.Harness, _ error) {
	if name != "" {
		h, err := rt.harness(name)
		return []*launch.Harness{h}, err
	}
	for _, name := range rt.harnesses.Names() {
		if h, err := rt.harness(name); err == nil && h.Browsable() {
			all = append(all, h)
		}
	}
	return all, nil
}

// NativeHistory yields the prompts, messages, finished tool calls and compactions
// of one of the [Runtime.NativeSessions], and last a notice for what it could not
// read. Each event has only its data, its source and, where known, its time.
//
// A session that has grown begins as it did before, unless it was rewound.
func (rt *Runtime) NativeHistory(ctx context.Context, harness, dir, id string) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		h, dir, err := rt.archive(harness, dir)
		if err != nil {
			yield(event.Event{}, err)
			return
		}
		// A driver may emit from any goroutine, and yield must stay on this one.
		ctx, cancel := context.WithCancel(ctx)
		said := make(chan event.Event, 8)
		defer func() {
			cancel()
			for range said { // until the driver has returned
			}
		}()
		go func() {
			defer close(said)
			err = h.History(ctx, dir, id, func(e event.Event) { said <- e })
		}()
		for e := range said {
			if e.Source.Harness = h.Name; !yield(e, nil) {
				return
			}
		}
		if err != nil {
			yield(event.Event{}, archiveError(h, dir, id, err))
		}
	}
}

// A NativeCommand opens a session in its harness's own CLI.
type NativeCommand struct {
	// Args begin with the program.
	Args []string `json:"args"`
	Dir  string   `json:"dir"`
	// Env has the variables that say where the harness keeps its files, as
	// KEY=VALUE. Others that its config sets may be secret, and are left out.
	Env []string `json:"env,omitzero"`
}

// String returns the command as a line for a shell.
func (c NativeCommand) String() string {
	quote := func(word string) string {
		quoted, _ := syntax.Quote(word, syntax.LangBash) // only NUL fails, which no command can hold
		return quoted
	}
	words := []string{"cd", quote(c.Dir), "&&"}
	for _, variable := range c.Env {
		key, value, _ := strings.Cut(variable, "=")
		words = append(words, quote(key)+"="+quote(value))
	}
	for _, arg := range c.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ")
}

// NativeCommand returns the command that reopens one of the
// [Runtime.NativeSessions]. A harness that has none fails with
// [event.CodeUnsupported].
func (rt *Runtime) NativeCommand(ctx context.Context, harness, dir, id string) (NativeCommand, error) {
	h, dir, err := rt.archive(harness, dir)
	if err != nil {
		return NativeCommand{}, err
	}
	if id == "" || id[0] == '-' {
		return NativeCommand{}, invalid("%q is not the id of a session", id)
	}
	args, env, err := h.Reopen(ctx, dir, id)
	if err != nil {
		return NativeCommand{}, archiveError(h, dir, id, err)
	}
	return NativeCommand{Args: args, Dir: dir, Env: env}, nil
}

func archiveError(h *launch.Harness, dir, id string, err error) error {
	if errors.Is(err, driver.ErrSessionGone) {
		return invalid("%s has no session %q in %s", h.Name, id, dir)
	}
	return &Error{Code: launch.Code(err), Message: h.Explain(err)}
}

func (rt *Runtime) archive(harness, dir string) (*launch.Harness, string, error) {
	h, err := rt.harness(harness)
	if err == nil {
		dir, err = asRecorded(dir)
	}
	return h, dir, err
}

// asRecorded returns a workspace as harnesses record it.
func asRecorded(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", invalidError{err}
	}
	return dir, nil
}
