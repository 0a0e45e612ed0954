package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/flow/spec"
)

const (
	maxItems   = 10_000
	labelRunes = 60
)

func (r *runner) rounds(ctx context.Context, f frame, s *spec.Step) (o outcome, _ error) {
	most, err := s.Loop.Max.Count(f.scope)
	if err != nil {
		return refused(err), nil
	}
	for n := 1; ; n++ {
		if err := f.stopped(ctx); err != nil {
			return o, err
		}
		round := f
		round.Parent, round.Path, round.Label = f.Path, fmt.Sprint(f.Path, "#", n), fmt.Sprint("round ", n)
		round.scope.Round, round.scope.Previous = n, o.Steps
		o, err = r.holder(round, func() (outcome, error) { return r.steps(ctx, round, s.Steps) })
		if o.Rounds = n; err != nil || o.Status == spec.Failed {
			return o, err
		}
		switch done, err := s.Loop.Until.Holds(round.seeing(o.Steps)); {
		case err != nil:
			o.fail(event.CodeError, err.Error())
		case !done && n < most:
			continue
		case !done:
			o.fail(event.CodeError, fmt.Sprintf("%s still did not hold after round %d, the last", s.Loop.Until, n))
			o.Spent = true
		}
		return o, nil
	}
}

func (r *runner) items(ctx context.Context, f frame, s *spec.Step) (outcome, error) {
	list, err := s.ForEach.List(f.scope)
	if err == nil && len(list) > maxItems {
		err = fmt.Errorf("for_each has %d items, which is over the limit of %d; give each item several", len(list), maxItems)
	}
	if err != nil {
		return refused(err), nil
	}
	width := len(list)
	if s.Kind == spec.Turn || s.Kind == spec.Command { // so that they take their slots in order
		width = cap(f.slots[0])
	}
	places := make(chan struct{}, cmp.Or(s.Concurrency, width))
	outcomes, stops := make([]outcome, len(list)), make([]error, len(list))
	var working sync.WaitGroup
	for i, value := range list {
		places <- struct{}{}
		if stops[i] = f.stopped(ctx); stops[i] != nil {
			break
		}
		item, suffix := f, fmt.Sprintf("[%d]", i)
		item.Parent, item.Path, item.Label, item.agent = f.Path, f.Path+suffix, itemLabel(value), f.agent+suffix
		item.scope.Item, item.scope.Index = value, i
		working.Go(func() {
			outcomes[i], stops[i] = r.once(ctx, item, s)
			f.settle(s, outcomes[i], stops[i])
			<-places
		})
	}
	working.Wait()

	whole := succeeded()
	whole.Items = make([]spec.Result, len(list))
	var stop error
	for i, o := range outcomes {
		o.Item = list[i]
		if whole.Items[i], stop = o.Result, graver(stop, stops[i]); stops[i] == nil {
			whole.inherit(o)
		}
	}
	if s.AllowFailure {
		return whole, stop // a halt came from outside, as its own failures stop no item
	}
	return conclude(whole, stop)
}

// itemLabel names an item in one short line.
func itemLabel(item any) string {
	text, ok := item.(string)
	if !ok {
		encoded, _ := json.Marshal(item) // it came from JSON or YAML
		text = string(encoded)
	}
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > labelRunes {
		runes = append(runes[:labelRunes-1], '…')
	}
	return cmp.Or(string(runes), `""`)
}
