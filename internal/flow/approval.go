package flow

import (
	"cmp"
	"context"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

// approval is asked as a plan, which every face has a yes and a no for. The reason is the comment.
func (r *runner) approval(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	text, err := s.Prompt.Text(f.scope)
	if err != nil {
		return r.refuse(f, err)
	}
	return r.act(ctx, f, s, action{do: func(ctx context.Context, key string) (outcome, error) {
		if logged, ok := r.past.answers[key]; ok { // just before a crash
			return verdict(reins.Reply{Decision: logged.Decision, Reason: logged.Reason}), nil
		}
		reply, err := r.ask(ctx, f, event.RequestOpened{Kind: event.Plan, Plan: text})
		return verdict(reply), err
	}})
}

func verdict(reply reins.Reply) outcome {
	o := succeeded()
	o.Text = reply.Reason
	if reply.Decision != event.Accept {
		o.fail(event.CodeError, strings.TrimSuffix("it was rejected: "+o.Text, ": "))
	}
	return o
}

// ask puts a request to the person, and withdraws it if another step fails.
func (r *runner) ask(ctx context.Context, f frame, request event.RequestOpened) (reins.Reply, error) {
	asking, withdraw := context.WithCancel(ctx)
	defer withdraw()
	defer context.AfterFunc(f.open, withdraw)()
	request.Agent = f.Path
	reply, err := r.Ask(asking, request)
	if err != nil {
		return reply, cmp.Or(f.stopped(ctx), err)
	}
	return reply, nil
}
