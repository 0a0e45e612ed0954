package runner

import (
	"cmp"
	"context"
	"iter"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/store"
)

// A retelling is a handover, and how far it goes.
type retelling struct {
	handover.Handover
	// unfinished is set if it ends with the present run so far.
	unfinished bool
	// seen and until are the knowledge of a native session that has had it.
	seen, until int64
	// travel has a note if some of its turns were done on other files.
	travel []string
}

// handover returns the turns that a binding has not seen, and logs a switch.
func (j *Job) handover(ctx context.Context, bound store.Binding) (h retelling, _ error) {
	last, err := j.Store.LastTurn(ctx, j.Session)
	if err != nil {
		return h, err
	}
	missed, err := j.missed(ctx, bound)
	if err != nil {
		return h, err
	}
	if h.unfinished, h.seen = missed.unfinished, j.firstSeq-1; h.unfinished {
		h.seen, h.until = j.firstSeq, missed.turn(missed.len()-1).LastSeq
	}
	if h.travel = j.travelNews(missed.turns); missed.len() > 0 {
		h.Handover, err = handover.Build(missed.len(), func(i, most int) (iter.Seq2[event.Event, error], bool, error) {
			events, whole, err := j.Store.Gist(ctx, j.Session, missed.turn(i), most)
			return j.expanded(ctx, events, false), whole, err
		}, bound.Window)
	}
	if err != nil {
		return h, err
	}
	if from := cmp.Or(j.holder, last.Harness, j.harness.Name); from != j.harness.Name {
		move := event.HarnessSwitched{From: from, To: j.harness.Name, Resumed: bound.Seen > 0, Turns: h.Turns, Omitted: h.Omitted}
		if s := j.roster.find(from); s != nil && (j.holder != "" || j.standingIn()) {
			move.Cause = s.code()
		}
		j.out.Record(move)
	}
	j.holder = j.harness.Name
	if h.Omitted > 0 {
		j.notice("handover", "Of the %d turns that %s had not seen, %d did not fit whole in a quarter of its context. The log keeps them all.",
			h.Turns, j.harness.Name, h.Omitted)
	}
	return h, nil
}

// expanded yields events with their messages whole and, if so asked, all else too.
func (j *Job) expanded(ctx context.Context, events iter.Seq2[event.Event, error], whole bool) iter.Seq2[event.Event, error] {
	return func(yield func(event.Event, error) bool) {
		for e, err := range events {
			switch e.Data.(type) {
			case event.MessageUser, event.MessageCompleted:
				e, err = j.Store.Expand(ctx, e)
			default:
				if whole && err == nil {
					e, err = j.Store.Expand(ctx, e)
				}
			}
			if !yield(e, err) {
				return
			}
		}
	}
}
