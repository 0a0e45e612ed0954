package runner

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
	"github.com/reins/reins/internal/store"
)

// A brief is a turn to send, and what the native session will know once it has it.
type brief struct {
	turn driver.Turn
	// learn records that in a binding.
	learn func(*store.Binding)
}

// brief puts together the prompt and all that the harness must hear before it.
func (j *Job) brief(ctx context.Context, l *link) (brief, error) {
	j.announceRole()
	bound := l.bound()
	h, err := j.handover(ctx, bound)
	if err != nil {
		return brief{}, err
	}
	var blocks []string
	if injector, ok := l.conn.(driver.Injector); ok && h.Turns > 0 {
		inject := func(ctx context.Context) error { return injector.Inject(ctx, h.Messages()) }
		if err := j.withinStart(ctx, l, inject); err != nil {
			j.unbind(bound) // there is no knowing how much it took
			return brief{}, err
		}
		l.update(func(b *store.Binding) { b.Seen, b.AlsoSeen, b.Until = h.seen, nil, h.until })
	} else if h.Turns > 0 {
		blocks = append(blocks, h.Block())
	}
	blocks = append(blocks, j.undoNews(ctx, bound.Seen)...)

	text, earlier, own := j.request(bound, h)
	turn := driver.Turn{Text: text}
	if j.order.isCommand() {
		turn.Command = true
		if len(blocks) > 0 {
			j.notice("handover", "A slash command goes alone. %s gets the turns it has missed with the next prompt.", j.harness.Name)
			return brief{turn, func(b *store.Binding) { b.AlsoSeen = append(slices.Clip(b.AlsoSeen), j.firstSeq) }}, nil
		}
		return brief{turn, func(b *store.Binding) { b.Seen, b.AlsoSeen = j.firstSeq, nil }}, nil
	}

	instructions, err := j.instructions(l)
	if err != nil {
		return brief{}, err
	}
	if before := bound.Told.Instructions; instructions != before {
		blocks = slices.Insert(blocks, 0, handover.Fence("instructions", restate(before, instructions)))
	}
	news, offer := j.hubNews(ctx, l, bound.Told.Offer)
	if news != "" {
		blocks = slices.Insert(blocks, 0, news)
	}
	references, err := j.attach(ctx, &turn, earlier, own)
	if err != nil {
		return brief{}, err
	}
	if references != "" {
		blocks = append(blocks, handover.Fence("attachments", references))
	}
	blocks = append(blocks, h.travel...)
	if h.Omitted > 0 && j.desk != nil {
		blocks = append(blocks, handover.Fence("note", "The tools history_search and history_read reach what the history leaves out."))
	}
	if j.planned != "" && bound.Seen < j.firstSeq && !h.unfinished { // the handover ends before this run
		blocks = append(blocks, handover.Fence("note", "The plan was made for this request:\n\n"+j.planned))
	}
	if guidance := j.order.guidance(j.desk != nil); guidance != "" && !j.plansRemotely() {
		blocks = append(blocks, handover.Fence("note", guidance))
	}
	if j.order.Schema != nil && !l.shaped {
		blocks = append(blocks, j.askForShape())
	}
	turn.Context = strings.Join(blocks, "\n")
	told := store.Briefing{Instructions: instructions, Offer: offer}
	return brief{turn, func(b *store.Binding) { b.Knowledge = store.Knowledge{Seen: j.firstSeq, Told: told} }}, nil
}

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

func restate(told, instructions string) string {
	if told == "" {
		return instructions
	}
	return "These replace the project's and the user's earlier instructions.\n\n" + cmp.Or(instructions, "(none)")
}

// IsCommand tells "/review main" from "/etc/hosts is wrong".
func IsCommand(text string) bool {
	rest, ok := strings.CutPrefix(text, "/")
	const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_:."
	after := strings.TrimLeft(rest, nameCharacters)
	return ok && after != rest && rest[0] != '.' && (after == "" || after[0] <= ' ')
}
