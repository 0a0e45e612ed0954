package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	// bystander is set if the run is another process's, and goes on when this one stops.
	bystander bool
	// decide, unless it is nil, gets the answer to a request that has been shown.
	decide func(context.Context, event.RequestOpened) (reins.Reply, error)

	// wanted are the rules that would have spared the run its requests.
	wanted []string
	// unheard counts the requests that had nobody to ask, by kind.
	unheard map[event.RequestKind]int
	// mode is the one that the run leaves its session in.
	mode reins.Mode
	// stepping has the paths of a flow's steps that are no agent's turn. Their requests always wait.
	stepping map[string]bool
	// planning is the id of the run's own latest plan.
	planning string
}

func (a *app) newWatcher(s *session, format string, structured bool) *watcher {
	w := &watcher{app: a, session: s, format: format, structured: structured, unheard: map[event.RequestKind]int{}, stepping: map[string]bool{}}
	w.transcript = &render.Transcript{Answers: a.Out, Activity: a.Err, Dir: s.info.Dir, Scripted: a.scripted, Session: s.ref(), Flow: s.isFlow()}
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
		if w.mode == reins.ModePlan || w.mode == reins.ModeAnswer {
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
	reading := ctx
	var last event.Event
	if !w.bystander {
		reading = context.WithoutCancel(ctx)
		release := w.stopOnEnd(ctx, run)
		defer func() {
			if release() != nil && !last.Ends() {
				w.warnUncancelled()
			}
		}()
	}

	var unwritten error
	for e, err := range run.Tree(reading) {
		if err != nil {
			return err
		}
		if err := w.show(context.WithoutCancel(ctx), e); err != nil {
			return err
		}
		if unwritten = w.Flush(); unwritten != nil {
			cancel()
		}
		if e.Run != run.ID() { // a subagent's, whose end is not this one's
			continue
		}
		attend := w.attend
		if w.bystander {
			attend = w.attendIfOpen
		}
		if _, asks := e.Data.(event.RequestOpened); asks {
			if err := attend(ctx, e); err != nil {
				return err
			}
		}
		w.note(e)
		last = e
	}
	if unwritten != nil && !readerGone(unwritten) {
		return unwritten
	}
	return w.outcome(last)
}

// note keeps what the closing words need of one of the run's own events.
func (w *watcher) note(e event.Event) {
	switch d := e.Data.(type) {
	case event.RunStarted:
		w.mode = reins.Mode(d.Mode)
	case event.StepStarted:
		w.stepping[d.Path] = d.Agent == ""
	case event.RequestOpened:
		if d.Kind == event.Plan && d.Agent == "" {
			w.planning = d.ID
		}
	case event.RequestResolved:
		if d.Unattended {
			w.unheard[d.Kind]++
		}
		if d.ID == w.planning && d.Decision == event.Accept && w.mode == reins.ModePlan {
			w.mode = reins.ModeAgent
		}
	}
}

func (w *watcher) show(ctx context.Context, e event.Event) (err error) {
	if w.format == formatJSON {
		return w.printEvent(e)
	}
	if _, done := e.Data.(event.RunCompleted); done && e.Session == w.session.ID() && (w.structured || w.format == formatQuiet) {
		if e, err = w.session.Expand(ctx, e); err != nil {
			return err
		}
		result, _ := e.Data.(event.RunCompleted)
		if w.session.isFlow() { // whose text is its output, with a string unquoted
			result.Output = nil
		}
		w.Err.EndLine()
		_ = w.Out.Data(cmp.Or(string(result.Output), result.Text)) // Flush has the error
		w.Out.EndLine()
	}
	if w.format == formatText {
		if e, err = render.Whole(ctx, w.session.Session, e); err != nil {
			return err
		}
		w.transcript.Show(e)
	}
	return nil
}

func (w *watcher) outcome(last event.Event) error {
	switch d := last.Data.(type) {
	case event.RunFailed:
		return &reins.Error{Code: d.Code, Message: d.Message, Final: d.Final}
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
			return &exitError{exitDenied, w.denials()}
		}
	}
	return nil
}

// denials says what had nobody to ask, and how to have it settled next time.
func (w *watcher) denials() string {
	var lost []string
	if n := w.unheard[event.Approval]; n > 0 {
		lost = append(lost, "denied "+console.Count(n, "request"))
	}
	if n := w.unheard[event.Question]; n > 0 {
		lost = append(lost, "left "+console.Count(n, "question")+" unanswered")
	}
	if n := w.unheard[event.Plan]; n > 0 {
		lost = append(lost, "left "+console.Count(n, "plan")+" unaccepted")
	}
	fix := "run on a terminal, or pass --on-request wait and use `reins answer`"
	if w.unheard[event.Approval] > 0 {
		slices.Sort(w.wanted)
		var allow []string
		for _, rule := range slices.Compact(w.wanted) {
			allow = append(allow, "--allow "+console.Quote(w.transcript.Relative(rule)))
		}
		fix = fmt.Sprintf("pass %s, or --on-request wait", cmp.Or(strings.Join(allow, " "), "--allow with a rule"))
		if len(lost) > 1 {
			fix += ", which questions and plans need"
		}
	}
	return strings.Join(lost, " and ") + ", as there was nobody to ask; " + fix
}
