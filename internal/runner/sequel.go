package runner

import (
	"context"
	"strings"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/store"
)

// aside returns a further turn of a run that has been briefed.
func aside(turn driver.Turn) brief { return brief{turn, func(*store.Binding) {}} }

// sequel returns the turn that must follow the one just ended, if any. A run
// lasts as long as its background work, whose results are told between turns and
// so never interrupt one. The person can still steer it meanwhile.
func (j *Job) sequel(ctx context.Context) (_ brief, more bool) {
	if j.desk == nil || !j.desk.Busy() {
		return brief{}, false
	}
	if j.keepBudget() {
		return brief{}, false
	}
	j.out.EndTurn()
	j.out.Emit(event.Progress{Text: "Waiting for background work."})

	waiting, stop := context.WithCancel(ctx)
	var said []string
	var beside sync.WaitGroup
	beside.Go(func() { j.watch(waiting) })
	beside.Go(func() {
		j.steer(waiting, func(_ context.Context, text string) bool {
			said = append(said, text)
			stop()
			return true
		})
	})
	news := j.desk.News(waiting)
	stop()
	beside.Wait()

	turn := driver.Turn{Text: strings.Join(said, "\n\n")}
	if news != "" {
		turn.Context = handover.Fence("tool", news)
	}
	if turn.Text == "" {
		turn.Text = afterNews
	}
	return aside(turn), news != "" || len(said) > 0
}

// takeUp turns the run into one that carries out an accepted plan.
func (j *Job) takeUp(plan string) error {
	j.out.EndTurn()
	// The harness was started without the tools for it.
	if l := j.links[j.harness.Name]; l != nil {
		j.drop(j.patience, l)
	}
	j.planned, j.order.Mode, j.order.Attachments = j.order.Text, agentMode, nil
	j.order.Text = goAhead + plan
	j.spoke.Store(false)
	j.notice("mode", "The plan is accepted. The session is in agent mode, with the permission %s.", j.order.Permission)
	return j.gate.load()
}
