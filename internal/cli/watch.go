package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/render"
)

// A watcher sees a run through: it prints it, settles its requests, and stops it
// on a signal.
type watcher struct {
	*app
	session    *session
	format     string
	transcript *render.Transcript
	// structured keeps stdout for the JSON that a schema asks for.
	structured bool
	// waits is set if requests stay open until they are answered.
	waits bool
	// decide, unless it is nil, gets the answer to a request that has been shown.
	decide func(context.Context, event.RequestOpened) (reins.Reply, error)

	// wanted are the rules that would have spared the run its requests.
	wanted []string
	// readsOnly is set if the run is in a mode that changes nothing, which its session keeps.
	readsOnly bool
}

func (a *app) newWatcher(s *session, format string, structured bool) *watcher {
	w := &watcher{app: a, session: s, format: format, structured: structured}
	w.transcript = &render.Transcript{Answers: a.Out, Activity: a.Err, Dir: s.info.Dir, Scripted: a.scripted}
	if structured {
		w.transcript.Answers = a.Err
	}
	return w
}

// watchToEnd is [watcher.watch] for a run that the person can follow up.
func (w *watcher) watchToEnd(ctx context.Context, run *reins.Run) error {
	if w.format != formatText {
		return w.watch(ctx, run)
	}
	if !sameFolder(".", w.session.info.Dir) {
		w.hint("Working in " + w.session.info.Dir)
	}
	if w.session.busy() {
		w.hint("Queued behind the session's current run.")
	}
	err := w.watch(ctx, run)
	if exitCode(err) != exitNoHarness {
		w.parting = "  " + w.continueHint(w.session)
		if w.readsOnly {
			w.parting += "; add --mode agent to let it act"
		}
	}
	return err
}

func (a *app) continueHint(s *session) string {
	return fmt.Sprintf(`Continue: reins run%s -s %s "…"`, a.scriptedArg(), s.ref())
}

// watch returns the run's outcome once it has ended. If ctx ends first, or stdout
// cannot be written, it cancels the run and goes on to the last event.
func (w *watcher) watch(ctx context.Context, run *reins.Run) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer w.stopOnEnd(ctx, run)()

	var last event.Event
	var unwritten error
	for e, err := range run.Events(context.WithoutCancel(ctx)) {
		if err != nil {
			return err
		}
		if err := w.show(context.WithoutCancel(ctx), e); err != nil {
			return err
		}
		if unwritten = w.Flush(); unwritten != nil {
			cancel()
		}
		switch d := e.Data.(type) {
		case event.RunStarted:
			w.readsOnly = d.Mode == string(reins.Plan) || d.Mode == string(reins.Answer)
		case event.RequestOpened:
			if err := w.attend(ctx, e); err != nil {
				return err
			}
		}
		last = e
	}
	if unwritten != nil && !readerGone(unwritten) {
		return unwritten
	}
	return w.outcome(last)
}

// stopOnEnd cancels the run when ctx ends, and kills it at the second signal,
// until the returned function is called.
func (w *watcher) stopOnEnd(ctx context.Context, run *reins.Run) func() {
	lasting, release := context.WithCancel(context.WithoutCancel(ctx))
	var stopping sync.WaitGroup
	stopping.Go(func() {
		select {
		case <-ctx.Done():
		case <-lasting.Done():
			return
		}
		_ = run.Cancel(lasting) // if the store fails, so does the reading of events
		select {
		case <-time.After(slowStop):
			w.hint("Stopping. Press Ctrl-C again to kill it.")
		case <-w.insisted:
		case <-lasting.Done():
		}
		select {
		case <-w.insisted:
			_ = run.Kill(lasting)
		case <-lasting.Done():
		}
	})
	return func() {
		release()
		stopping.Wait()
	}
}

// slowStop is how long a cancelled run may go on before the person is told how to kill it.
const slowStop = 500 * time.Millisecond

func (w *watcher) show(ctx context.Context, e event.Event) (err error) {
	if w.format == formatJSON {
		return w.printEvent(e)
	}
	if _, done := e.Data.(event.RunCompleted); done && (w.structured || w.format == formatQuiet) {
		if e, err = w.session.Expand(ctx, e); err != nil {
			return err
		}
		result, _ := e.Data.(event.RunCompleted)
		w.Err.EndLine()
		_ = w.Out.Data(cmp.Or(string(result.Output), result.Text)) // Flush has the error
		w.Out.EndLine()
	}
	if w.format == formatText {
		return showWhole(ctx, w.session, w.transcript, e)
	}
	return nil
}

// showWhole renders an event, with its whole payload where a preview would mislead.
func showWhole(ctx context.Context, s *session, t *render.Transcript, e event.Event) (err error) {
	switch e.Data.(type) {
	case event.MessageDelta, event.ThoughtDelta, event.MessageUser, event.ToolCompleted, event.ToolFailed:
		if e, err = s.Expand(ctx, e); err != nil {
			return err
		}
	}
	t.Show(e)
	return nil
}

func (w *watcher) outcome(last event.Event) error {
	switch d := last.Data.(type) {
	case event.RunFailed:
		return &reins.Error{Code: d.Code, Message: d.Message}
	case event.RunCancelled:
		switch {
		case w.Flush() != nil:
			return &exitError{exitCancelled, "the run was cancelled, because stdout was closed"}
		case w.format == formatText: // which has said so
			return &exitError{code: exitCancelled}
		}
		return reins.ErrCancelled
	case event.RunCompleted:
		if d.Denied > 0 {
			return &exitError{exitDenied, w.denials(d.Denied)}
		}
	}
	return nil
}

func (w *watcher) denials(n int) string {
	slices.Sort(w.wanted)
	var allow []string
	for _, rule := range slices.Compact(w.wanted) {
		allow = append(allow, "--allow "+console.Quote(rule))
	}
	return fmt.Sprintf("denied %s, as there was nobody to ask; pass %s, or --on-request wait",
		console.Count(n, "request"), cmp.Or(strings.Join(allow, " "), "--allow with a rule"))
}
