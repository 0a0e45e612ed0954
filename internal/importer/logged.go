package importer

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"sort"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/store"
)

// logged recognises, in a native history, the turns that the log has already.
//
// It goes by time where it can, since Reins sends more than its log shows as
// prompts: injected history, reminders of a schema, the go-ahead for a plan.
type logged struct {
	store   *store.Store
	session string
	// periods are in the order of the log, and sure those whose times can be relied on, by their start.
	periods, sure []store.Period
	// prompts counts those of the periods that have not been met. It is nil until needed.
	prompts map[uint64]int
	seed    maphash.Seed
}

func newLogged(s *store.Store, session string, periods []store.Period) *logged {
	sure := slices.DeleteFunc(slices.Clone(periods), func(s store.Period) bool { return s.Died && !imported(s) })
	slices.SortStableFunc(sure, func(a, b store.Period) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(sure); i++ { // a run that was cancelled in the queue lies within another
		sure[i].End = max(sure[i].End, sure[i-1].End)
	}
	return &logged{store: s, session: session, periods: periods, sure: sure, seed: maphash.MakeSeed()}
}

// during reports whether t lies in a run.
func (l *logged) during(t time.Time) bool {
	earliest, latest := bounds(t)
	begun := sort.Search(len(l.sure), func(i int) bool { return l.sure[i].Start > latest })
	return begun > 0 && earliest <= l.sure[begun-1].End
}

// bounds returns the microseconds that t may stand for, as harnesses cut times short.
func bounds(t time.Time) (earliest, latest int64) {
	step := time.Millisecond
	if t.Nanosecond() == 0 {
		step = time.Second
	}
	return t.UnixMicro(), t.Truncate(step).Add(step).UnixMicro() - 1
}

// hasPrompt reports whether a prompt, whose time is zero if unknown, is in the log.
func (l *logged) hasPrompt(ctx context.Context, text string, t time.Time) (bool, error) {
	if l.during(t) {
		return true, nil
	}
	earliest, latest := bounds(t)
	if !t.IsZero() && (len(l.sure) == len(l.periods) || !slices.ContainsFunc(l.periods, func(s store.Period) bool {
		return s.Start <= latest && earliest <= s.End
	})) {
		return false, nil
	}
	// The time is unknown, or the user may have gone on elsewhere before a dead run was found.
	if l.prompts == nil {
		if err := l.readPrompts(ctx, t.IsZero()); err != nil {
			return false, err
		}
	}
	if runner.OwnPrompt(text) { // which is in no log as a prompt
		return len(l.periods) > 0, nil
	}
	key := maphash.String(l.seed, text)
	l.prompts[key]--
	return l.prompts[key] >= 0, nil
}

// readPrompts counts those of all periods, or else those of the dead.
func (l *logged) readPrompts(ctx context.Context, all bool) error {
	l.prompts = map[uint64]int{}
	for _, period := range l.periods {
		if !all && !period.Died {
			continue
		}
		r := period.Range()
		r.Settled = true
		for e, err := range l.store.Events(ctx, l.session, r) {
			if _, ok := e.Data.(event.MessageUser); ok {
				e, err = l.store.Expand(ctx, e)
			}
			if err != nil {
				return err
			}
			if prompt, ok := e.Data.(event.MessageUser); ok {
				l.prompts[maphash.String(l.seed, bare(prompt.Text))]++
			}
		}
	}
	return nil
}
