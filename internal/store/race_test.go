package store

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/reins/reins/event"
)

const racers = 6

// race makes the calls at once, and returns how many succeeded. The others must fail with one of lost.
func race(t *testing.T, call func(i int) error, lost ...error) (won int) {
	t.Helper()
	var racing sync.WaitGroup
	errs := make([]error, racers)
	for i := range errs {
		racing.Go(func() { errs[i] = call(i) })
	}
	racing.Wait()
	for _, err := range errs {
		if err == nil {
			won++
		} else if !slices.ContainsFunc(lost, func(want error) bool { return errors.Is(err, want) }) {
			t.Errorf("error = %v, want none or one of %v", err, lost)
		}
	}
	return won
}

func TestWritesAtOnceActAsIfInTurn(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	const rounds = 10
	for round := range rounds {
		name := fmt.Sprint("round", round)
		id := func(i int) string { return fmt.Sprint(name, "-", i) }

		race(t, func(i int) error { return s.Enqueue(ctx, "s", Entry{Run: id(i)}, Parcel{}) })
		race(t, func(int) error { return s.AddUndo(ctx, "s", Checkpoint{}, event.FilesRestored{}) })
		logRun(w, "r", event.RequestOpened{ID: name})
		same(t, race(t, func(int) error { return s.Answer(ctx, "s", name, Answer{Decision: event.Deny}) }, ErrAnswered), 1)

		race(t, func(i int) error {
			_, err := s.CreateFrom(ctx, Session{ID: id(i) + "import", Dir: name}, Origin{ID: name})
			return err
		})
		same(t, len(must(s.Origins(ctx, name))), 1)

		race(t, func(i int) error { return s.Create(ctx, Session{ID: id(i)}) })
		same(t, race(t, func(i int) error { return s.Rename(ctx, id(i), name) }, ErrNameTaken), 1)
	}
	same(t, must(one[int](ctx, s.db, `SELECT COUNT(DISTINCT position) FROM queue`)), rounds*racers)
}

func TestDeleteNeverTakesARunThatWasAccepted(t *testing.T) {
	s, _ := owned(t)
	ctx := t.Context()
	for round := range 30 {
		parent, child := fmt.Sprint("parent", round), fmt.Sprint("child", round)
		must(0, errors.Join(s.Create(ctx, Session{ID: parent}), s.Create(ctx, Session{ID: child, Parent: parent, Agent: "a"})))
		var deleted bool
		won := race(t, func(i int) error {
			if i != round%racers {
				return s.Enqueue(ctx, child, Entry{Run: fmt.Sprint(i)}, Parcel{})
			}
			_, err := s.Delete(ctx, parent)
			deleted = err == nil
			return err
		}, ErrBusy, ErrNotFound)
		if deleted && won > 1 {
			t.Fatalf("%d runs were deleted with their session", won-1)
		}
	}
}
