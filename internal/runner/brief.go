package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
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
