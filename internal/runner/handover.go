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
	missed, unfinished, err := j.missed(ctx, bound)
	if err != nil {
		return h, err
	}
	if h.unfinished, h.seen = unfinished, j.firstSeq-1; unfinished {
		h.seen, h.until = j.firstSeq, missed[len(missed)-1].LastSeq
	}
	if h.travel = j.travelNews(missed); len(missed) > 0 {
		h.Handover, err = handover.Build(len(missed), func(i int) iter.Seq2[event.Event, error] {
			return j.settled(ctx, missed[i], false)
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

// settled yields a past run's events but for its deltas, with messages whole and,
// if so asked, all else too.
func (j *Job) settled(ctx context.Context, run store.Run, whole bool) iter.Seq2[event.Event, error] {
	r := run.Range()
	r.Settled = true
	return func(yield func(event.Event, error) bool) {
		for e, err := range j.Store.Events(ctx, j.Session, r) {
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
