package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/reins/reins/event"
)

// A relay opens a subagent's requests in its parent's run too, under the same
// ids, so that they reach whoever attends to the top of the tree.
type relay struct {
	job   *Job
	child Child
	path  string

	waiting sync.WaitGroup
	// withdraw ends the wait for an answer, by request.
	withdraw map[string]context.CancelFunc
}

func (j *Job) newRelay(child Child, path string) *relay {
	return &relay{job: j, child: child, path: path, withdraw: map[string]context.CancelFunc{}}
}

func (r *relay) opened(ctx context.Context, request event.RequestOpened) {
	request.Agent = cmp.Or(request.Agent, r.path)
	if !r.job.out.Record(request) || !slices.Contains(r.job.order.Attended, request.Kind) {
		return
	}
	ctx, r.withdraw[request.ID] = context.WithCancel(ctx)
	r.waiting.Go(func() {
		if answer, err := r.job.awaitAnswer(ctx, request.ID); err == nil {
			_ = r.child.Answer(ctx, request.ID, answer) // its log says which answer won
		}
	})
}

func (r *relay) resolved(outcome event.RequestResolved) {
	if withdraw := r.withdraw[outcome.ID]; withdraw != nil {
		withdraw()
		delete(r.withdraw, outcome.ID)
	}
	r.job.out.Record(outcome)
}

func (r *relay) close() {
	for _, withdraw := range r.withdraw {
		withdraw()
	}
	r.waiting.Wait()
}
