package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// carryOn is the prompt of a harness that takes over a run, or comes back to one.
const carryOn = "The work on the last request was cut short, through no fault of its own. Carry on from where it stopped, " +
	"and finish it. The steps that are shown as done have taken effect: do not repeat them. Check any that was cut off."

// missed returns what a native session lacks of the conversation, a turn at a
// time. If the present run has been under way elsewhere, that is the last of them,
// and unfinished is set.
func (j *Job) missed(ctx context.Context, b store.Binding) (turns []store.Run, unfinished bool, err error) {
	present := store.Run{ID: j.ID, FirstSeq: j.firstSeq}
	if j.split {
		if present.LastSeq, err = j.loggedThrough(ctx); err != nil {
			return nil, false, err
		}
	}
	left, since := b.Until > b.Seen, b
	if left {
		since.Seen--
	}
	if turns, err = j.Store.Turns(ctx, j.Session, since); err != nil {
		return nil, false, err
	}
	// Of the turn that was taken from it, it lacks only the rest.
	if left && len(turns) > 0 && turns[0].FirstSeq == b.Seen {
		turns[0].FirstSeq = b.Until + 1
		if news, err := j.holdsMore(ctx, turns[0], 0); err != nil {
			return nil, false, err
		} else if !news {
			turns = turns[1:]
		}
	}

	known := 1 // the prompt
	switch {
	case !j.split, b.Seen == j.firstSeq && !left:
		return turns, false, nil
	case b.Seen == j.firstSeq:
		present.FirstSeq, known = b.Until+1, 0
	}
	if unfinished, err = j.holdsMore(ctx, present, known); unfinished {
		turns = append(turns, present)
	}
	return turns, unfinished, err
}

// holdsMore reports whether more than n things were said or done in a stretch of a run.
func (j *Job) holdsMore(ctx context.Context, stretch store.Run, n int) (bool, error) {
	r := stretch.Range()
	r.Settled = true
	for e, err := range j.Store.Events(ctx, j.Session, r) {
		if err != nil {
			return false, err
		}
		switch e.Data.(type) {
		case event.MessageUser, event.MessageCompleted, event.ToolCompleted, event.ToolFailed,
			event.RequestResolved, event.PlanUpdated, event.AgentFinished, event.RunCompleted:
			if n--; n < 0 {
				return true, nil
			}
		}
	}
	return false, nil
}

// request returns the text and the attachments of the turn that follows a handover.
func (j *Job) request(b store.Binding, h retelling) (text string, earlier, own []event.Attachment) {
	text, own = j.order.Text, j.order.Attachments
	earlier = slices.DeleteFunc(h.Attachments, func(a event.Attachment) bool { return slices.Contains(own, a) })
	returning := b.Seen == j.firstSeq && b.Until > b.Seen
	if returning {
		own = nil
	}
	switch {
	case !returning && !h.unfinished:
	case j.planned != "": // the log does not hold this text
		text += "\n\n" + carryOn
	case h.Squeezed && !returning:
		text = carryOn + " This is the request in full:\n\n" + text
	default:
		text = carryOn
	}
	if said := j.seat.steered; returning && len(said) > 0 {
		text += "\n\nIn case it did not reach you, the user added this while you worked:\n\n" + strings.Join(said, "\n\n")
	}
	return text, earlier, own
}
