package render

import (
	"context"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// Recap returns so many of the latest runs that have ended, with their messages whole,
// and the Seq to follow from. One that is still going is left to be followed, so that
// its subagents come with it.
func Recap(ctx context.Context, s *reins.Session, runs int) (past []event.Event, after int64, err error) {
	unfinished := -1
	for e, err := range s.Recap(ctx, 0, runs) {
		switch e.Data.(type) {
		case event.RunStarted:
			if unfinished < 0 { // or else it lies within that one
				unfinished = len(past)
			}
		case event.MessageCompleted:
			e, err = s.Expand(ctx, e)
		}
		if err == nil {
			e, err = Whole(ctx, s, e)
		}
		if err != nil {
			return nil, 0, err
		}
		if past, after = append(past, e), e.Seq; e.Ends() && unfinished >= 0 && past[unfinished].Run == e.Run {
			unfinished = -1
		}
	}
	if unfinished >= 0 {
		return past[:unfinished], past[unfinished].Seq - 1, nil
	}
	return past, after, nil
}
