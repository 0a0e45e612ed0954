package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/cli/console"
	"github.com/reins/reins/internal/cli/parse"
)

// attend shows a request and gets it answered. The run's output waits in the log
// meanwhile, so nothing scrolls the question away.
func (w *watcher) attend(ctx context.Context, opened event.Event) error {
	opened, err := w.session.Expand(context.WithoutCancel(ctx), opened)
	if err != nil {
		return err
	}
	request, _ := opened.Data.(event.RequestOpened)
	if !w.waits && !w.stepping[request.Agent] {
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
	choices := "once|session|always|deny"
	if r.Kind != event.Approval {
		choices = "accept" + strings.Repeat(" ANSWER", len(r.Fields)) + ", or deny"
	}
	return []console.Span{console.Yellow("  Waiting: "), console.Plain(fmt.Sprintf("reins answer %s %s %s", s.ref(), r.ID, choices))}
}

// askOnTerminal has the person at the terminal decide, if there is one.
func (w *watcher) askOnTerminal() {
	keyboard := w.Keyboard()
	if keyboard == nil {
		return
	}
	p := person{keyboard, w.Err}
	w.decide = func(ctx context.Context, r event.RequestOpened) (reply reins.Reply, err error) {
		switch r.Kind {
		case event.Question:
			reply, err = p.fillIn(ctx, r.Fields)
		case event.Plan:
			reply, err = p.judge(ctx)
		default:
			reply, err = p.approve(ctx, len(r.Grants) > 0)
		}
		if err != nil { // Ctrl-D, unless ctx has ended
			return reins.Reply{Decision: event.Deny}, ctx.Err()
		}
		return reply, nil
	}
}

// A person is at a terminal.
type person struct {
	keyboard *console.Keyboard
	screen   *console.Stream
}

// ask repeats a prompt until a line is typed that fits.
func (p person) ask(ctx context.Context, prompt []console.Span, fits func(line string) bool) error {
	for {
		p.keyboard.Discard()
		p.screen.Print(prompt...)
		line, err := p.keyboard.ReadLine(ctx)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		if p.screen.Echoed(); fits(strings.TrimSpace(line)) {
			return nil
		}
	}
}

// approve offers a lasting answer only if one would last.
func (p person) approve(ctx context.Context, lasting bool) (reply reins.Reply, err error) {
	prompt := []console.Span{console.Yellow("  Allow? "), console.Bold("y"), console.Dim(" once · ")}
	if lasting {
		prompt = append(prompt, console.Bold("s"), console.Dim(" session · "), console.Bold("a"), console.Dim(" always · "))
	}
	prompt = append(prompt, console.Bold("n"), console.Dim(" deny · "), console.Bold("n REASON"), console.Plain(" › "))
	err = p.ask(ctx, prompt, func(line string) (ok bool) {
		reply, ok = parse.Verdict(line, lasting)
		return ok
	})
	return reply, err
}

// judge asks about a plan.
func (p person) judge(ctx context.Context) (reply reins.Reply, err error) {
	prompt := []console.Span{
		console.Yellow("  Go ahead? "), console.Bold("y"), console.Dim(" accept · "),
		console.Bold("n"), console.Dim(" reject · "), console.Bold("n REASON"), console.Plain(" › "),
	}
	err = p.ask(ctx, prompt, func(line string) (ok bool) {
		if reply, ok = parse.Verdict(line, false); reply.Decision.Allows() {
			reply.Decision = event.Accept
		}
		return ok
	})
	return reply, err
}
