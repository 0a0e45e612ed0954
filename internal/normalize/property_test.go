package normalize

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/event"
)

// wellFormed checks all that the package promises of a run's events.
func wellFormed(events []event.Event) error {
	open, seen, texts := map[string]bool{}, map[string]bool{}, map[string]string{}
	var errs []error
	expect := func(e event.Event, ok bool, problem string) {
		if !ok {
			errs = append(errs, fmt.Errorf("%d %s %+v: %s", e.Seq, e.Type(), e.Data, problem))
		}
	}
	opens := func(e event.Event, id string) {
		expect(e, id != "" && !seen[id], "its id is empty or used")
		open[id], seen[id] = true, true
	}
	closes := func(e event.Event, id string) {
		expect(e, open[id], "it is not open")
		delete(open, id)
	}
	ended := false
	for i, e := range events {
		_, started := e.Data.(event.RunStarted)
		expect(e, started == (i == 0), "run.started is not first and alone")
		expect(e, e.Seq == int64(i+1), "a gap")
		expect(e, (e.Run == "") == ended, "in the run after its end, or outside it before")
		switch d := e.Data.(type) {
		case delta:
			if !open[d.ID] {
				opens(e, d.ID)
			}
			texts[d.ID] += d.Text
		case whole:
			closes(e, d.ID)
			expect(e, texts[d.ID] == d.Text, "its deltas add up to "+texts[d.ID])
		case event.ToolStarted:
			opens(e, d.ID)
		case event.ToolDelta:
			expect(e, open[d.ID], "it is not open")
		case event.ToolCompleted:
			closes(e, d.ID)
		case event.ToolFailed:
			closes(e, d.ID)
		case event.RequestOpened:
			opens(e, d.ID)
		case event.RequestResolved:
			closes(e, d.ID)
		}
		_, notice := e.Data.(event.Notice)
		expect(e, notice || !ended, "only notices follow the end")
		if e.Ends() {
			ended = true
			expect(e, len(open) == 0, fmt.Sprint("still open: ", open))
		}
	}
	if !ended {
		errs = append(errs, errors.New("no ending"))
	}
	return errors.Join(errs...)
}

// misbehave does anything that a driver or the core could, in any order.
func misbehave(rng *rand.Rand, r *Run, name string) {
	pick := func(from ...string) string { return from[rng.IntN(len(from))] }
	for i := range rng.IntN(40) {
		id, text := pick("", "1", "2", "3"), pick("", " ", "a", "b", "ab", "a b\n", "é", "\xc3", "\u2028")
		request := func(i int) string { return fmt.Sprint("request", name, i) }
		switch emit := []event.Data{
			delta{ID: id, Text: text}, delta{ID: id, Text: text}, whole{ID: id, Text: text},
			event.ThoughtDelta{ID: id, Text: text},
			event.ToolStarted{ID: id}, event.ToolDelta{ID: id, Output: text}, event.ToolCompleted{ID: id}, event.ToolFailed{ID: id},
			event.UsageUpdated{Input: new(int64(i))}, event.Notice{Text: text}, event.Progress{Text: text},
			event.RunStarted{}, event.RunCompleted{}, event.RequestOpened{ID: id}, event.MessageUser{}, nil,
		}; rng.IntN(20) {
		case 0:
			r.Record(event.RequestOpened{ID: request(i)})
		case 1:
			r.Record(event.RequestResolved{ID: request(rng.IntN(i + 1))})
		case 2:
			r.Record(event.MessageUser{Text: text})
		case 3:
			r.EndTurn()
		default:
			r.Emit(emit[rng.IntN(len(emit))])
		}
	}
}

func TestAnyDriverBehaviourGivesAWellFormedRun(t *testing.T) {
	s := openStore(t)
	for seed := range uint64(150) {
		events := logged(s, func(r *Run, recovered func() *Run) {
			rng := rand.New(rand.NewPCG(seed, 0))
			misbehave(rng, r, "early")
			if seed%3 == 0 { // the process dies, and another ends the run
				recovered().End(event.RunFailed{})
				return
			}
			var late sync.WaitGroup
			late.Go(func() { misbehave(rand.New(rand.NewPCG(seed, 1)), r, "racing") })
			r.End(event.RunCompleted{})
			misbehave(rng, r, "late")
			r.End(event.RunCancelled{})
			late.Wait()
		})
		if err := wellFormed(events); err != nil {
			t.Fatalf("seed %d:\n%v", seed, err)
		}
	}
}

func TestAnyWayOfSendingMessagesGivesEachWordOnce(t *testing.T) {
	s := openStore(t)
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 0))
		maybe := func(text string) string { return []string{"", text}[rng.IntN(2)] }
		var want []string
		events := logged(s, func(r *Run, _ func() *Run) {
			for m := range 1 + rng.IntN(5) {
				id, deltaID := fmt.Sprint(m), maybe(fmt.Sprint(m))
				words := make([]string, 1+rng.IntN(4))
				streamed := rng.IntN(len(words) + 1)
				for w := range words {
					if words[w] = fmt.Sprintf("m%dw%d", m, w); w < streamed {
						r.Emit(delta{ID: deltaID, Text: words[w] + " "})
					}
					if rng.IntN(5) == 0 {
						r.Emit(event.ToolCompleted{})
					}
				}
				if streamed < len(words) || deltaID == "" || rng.IntN(2) == 0 {
					r.Emit(whole{ID: maybe(id), Text: strings.Join(words, " ") + maybe("\n")})
				}
				want = append(want, words...)
			}
			r.End(event.RunCompleted{})
		})
		if got := strings.Fields(strings.Join(messages(events), " ")); strings.Join(got, " ") != strings.Join(want, " ") {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}
	}
}
