package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
)

// attend shows a request and gets it answered. The run's output waits in the log
// meanwhile, so nothing scrolls the question away.
func (w *watcher) attend(ctx context.Context, opened event.Event) error {
	opened, err := w.session.Expand(context.WithoutCancel(ctx), opened)
	if err != nil {
		return err
	}
	request, _ := opened.Data.(event.RequestOpened)
	if !w.waits {
		w.wanted = append(w.wanted, request.Grants...)
		return nil
	}
	if w.transcript.Request(request); w.decide == nil {
		w.transcript.Activity.Line(answerHint(w.session, request)...)
		return nil
	}

	open, withdraw := context.WithCancel(ctx)
	var looking sync.WaitGroup
	looking.Go(func() {
		defer withdraw()
		for e, err := range w.session.Follow(open, opened.Seq) {
			if resolved, _ := e.Data.(event.RequestResolved); err != nil || resolved.ID == request.ID {
				return
			}
		}
	})
	reply, err := w.decide(open, request)
	withdraw()
	looking.Wait()
	if err != nil {
		w.hint("  The question was withdrawn.")
		return nil
	}
	err = w.session.Answer(context.WithoutCancel(ctx), request.ID, reply)
	if errors.Is(err, reins.ErrAnswered) || errors.Is(err, reins.ErrNotFound) {
		w.warn("That answer came too late: the request was settled already.")
		return nil
	}
	return err
}

func answerHint(s *session, r event.RequestOpened) []console.Span {
	return []console.Span{
		console.Yellow("  Waiting: "),
		console.Plain(fmt.Sprintf("reins answer %s %s %s", s.ref(), r.ID, strings.Join(decisions, "|"))),
	}
}

// askOnTerminal has the person at the terminal decide, if there is one.
func (w *watcher) askOnTerminal() {
	if keyboard := w.Keyboard(); keyboard != nil {
		w.decide = func(ctx context.Context, r event.RequestOpened) (reins.Reply, error) {
			return w.ask(ctx, keyboard, len(r.Grants) > 0)
		}
	}
}

// ask fails only when ctx ends. It offers a lasting answer only if one would last.
func (a *app) ask(ctx context.Context, keyboard *console.Keyboard, lasting bool) (reins.Reply, error) {
	question := []console.Span{console.Yellow("  Allow? "), console.Bold("y"), console.Dim(" once · ")}
	if lasting {
		question = append(question, console.Bold("s"), console.Dim(" session · "), console.Bold("a"), console.Dim(" always · "))
	}
	question = append(question, console.Bold("n"), console.Dim(" deny · "), console.Bold("n REASON"), console.Plain(" › "))
	for {
		keyboard.Discard()
		a.Err.Print(question...)
		line, err := keyboard.ReadLine(ctx)
		if ctx.Err() != nil {
			return reins.Reply{}, ctx.Err()
		} else if err != nil { // Ctrl-D, or the terminal has gone
			return reins.Reply{Decision: event.Deny}, nil
		}
		a.Err.Echoed()
		if reply, ok := parseReply(line, lasting); ok {
			return reply, nil
		}
	}
}

// parseReply takes an approval only as a word alone: "a different file, please"
// must not allow anything.
func parseReply(line string, lasting bool) (_ reins.Reply, ok bool) {
	word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch strings.ToLower(strings.TrimRight(word, ",:")) {
	case "n", "no", "deny":
		return reins.Reply{Decision: event.Deny, Reason: strings.TrimSpace(reason)}, true
	case "y", "yes", "once":
		return reins.Reply{Decision: event.AllowOnce}, reason == ""
	case "s", "session":
		return reins.Reply{Decision: event.AllowSession}, reason == "" && lasting
	case "a", "always":
		return reins.Reply{Decision: event.AllowAlways}, reason == "" && lasting
	}
	return reins.Reply{}, false
}
