package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/store"
)

// carryOn is the prompt of a harness that takes over a run, or comes back to one.
const carryOn = "The work on the last request was cut short, through no fault of its own. Carry on from where it stopped, " +
	"and finish it. The steps that are shown as done have taken effect: do not repeat them. Check any that was cut off."

// A gap is what a native session lacks of the conversation, a turn at a time.
type gap struct {
	// turns lacks those that are skipped after the first, which no handover would reach.
	turns   []store.Run
	skipped int
	// unfinished is set if the last is the present run, which has been under way elsewhere.
	unfinished bool
}

func (g gap) len() int { return len(g.turns) + g.skipped }

// turn returns the first, or one of those within [handover.Reach].
func (g gap) turn(i int) store.Run { return g.turns[max(i-g.skipped, 0)] }

// missed returns the gap of a binding.
func (j *Job) missed(ctx context.Context, b store.Binding) (g gap, err error) {
	present := store.Run{ID: j.ID, FirstSeq: j.firstSeq}
	if j.split {
		if present.LastSeq, err = j.loggedThrough(ctx); err != nil {
			return g, err
		}
	}
	left, since := b.Until > b.Seen, b
	if left {
		since.Seen--
	}
	if g.turns, g.skipped, err = j.Store.OuterTurns(ctx, j.Session, since, handover.Reach(b.Window)); err != nil {
		return g, err
	}
	// Of the turn that was taken from it, it lacks only the rest.
	if left && len(g.turns) > 0 && g.turns[0].FirstSeq == b.Seen {
		g.turns[0].FirstSeq = b.Until + 1
		if news, err := j.holdsMore(ctx, g.turns[0], 0); err != nil {
			return g, err
		} else if !news {
			g.turns = g.turns[1:]
		}
	}

	known := 1 // the prompt
	switch {
	case !j.split, b.Seen == j.firstSeq && !left:
		return g, nil
	case b.Seen == j.firstSeq:
		present.FirstSeq, known = b.Until+1, 0
	}
	if g.unfinished, err = j.holdsMore(ctx, present, known); g.unfinished {
		g.turns = append(g.turns, present)
	}
	return g, err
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
