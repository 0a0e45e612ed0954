package reins_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// recap returns the prompts and deltas of a page, and its first Seq.
func recap(t *testing.T, s *reins.Session, before int64, runs int) (texts []string, first int64) {
	t.Helper()
	for e, err := range s.Recap(t.Context(), before, runs) {
		equal(t, "error", err, nil)
		if first == 0 {
			first = e.Seq
		}
		switch d := e.Data.(type) {
		case event.MessageUser:
			texts = append(texts, d.Text)
		case event.MessageDelta:
			texts = append(texts, d.Text)
		}
	}
	return texts, first
}

func TestRecapPagesBackByWholeRuns(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	texts, _ := recap(t, s, 0, 2)
	equal(t, "an empty session", texts, nil)
	for _, text := range []string{"one", "two", "three"} {
		r.Ask(s, text)
	}
	running := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r, running)
	within := r.Submit(s, reins.Prompt{Text: "within"})
	equal(t, "queue", must(s.Queued(r.Ctx)), []reins.QueuedRun{{ID: within.ID(), Prompt: "within", Harness: "a"}})
	equal(t, "error", within.Cancel(r.Ctx), nil)
	equal(t, "queue", must(s.Queued(r.Ctx)), nil)
	r.Finish(within)

	texts, first := recap(t, s, 0, 1)
	equal(t, "the last page", texts, []string{"wait", "re: wait", "within"})
	texts, first = recap(t, s, first, 2)
	equal(t, "the one before", texts, []string{"two", "three"})
	texts, first = recap(t, s, first, 2)
	equal(t, "the first", texts, []string{"one"})
	equal(t, "its first Seq", first, 1)
	texts, _ = recap(t, s, first, 2)
	equal(t, "before that", texts, nil)
}

func TestUsageAddsUpByHarness(t *testing.T) {
	spend := func(_ context.Context, _ *conn, t *driver.Turn) error {
		t.Emit(event.UsageUpdated{Output: new(int64(len(t.Text)))})
		say(t, "done")
		return nil
	}
	r, s := stage(t, reins.Options{}, &puppet{prompt: spend}, &puppet{name: "b", prompt: spend}, &puppet{name: "c"})
	for _, p := range []reins.Prompt{on("a", "x"), on("b", "xx"), on("a", "xxxx"), on("c", "x")} {
		r.Do(s, p)
	}
	equal(t, "usage", must(s.Usage(r.Ctx)), map[string]event.Usage{"a": {Output: new(int64(5))}, "b": {Output: new(int64(2))}})
}

func TestASubmitWithAKeyIsSafeToRepeat(t *testing.T) {
	p := &puppet{}
	r, s := stage(t, reins.Options{}, p)
	prompt := reins.Prompt{Text: "one", Key: "k"}
	ids := make([]string, 8)
	var racing sync.WaitGroup
	for i := range ids {
		racing.Go(func() { ids[i] = must(s.Submit(r.Ctx, prompt)).ID() })
	}
	racing.Wait()
	equal(t, "runs", len(slices.Compact(ids)), 1)
	r.Finish(s.Run(ids[0]))

	s = r.Restart(s)
	equal(t, "the run after a restart", r.Submit(s, prompt).ID(), ids[0])
	prompt.Attachments = []reins.Attachment{{Name: "x"}}
	_, err := s.Submit(r.Ctx, prompt)
	equal(t, "another prompt is invalid", errors.Is(err, reins.ErrInvalid), true)
	equal(t, "turns", len(p.sent()), 1)
}

func TestRenameAndFindByName(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	other := r.Begin(reins.Settings{})
	equal(t, "error", errors.Join(s.Rename(r.Ctx, "Parser work"), s.Rename(r.Ctx, "Parser work")), nil)
	equal(t, "taken", errors.Is(other.Rename(r.Ctx, "Parser work"), reins.ErrNameTaken), true)
	equal(t, "invalid", errors.Is(other.Rename(r.Ctx, "two\nlines"), reins.ErrInvalid), true)
	found := must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "parser"}))
	if len(found) != 1 || found[0].ID != s.ID() {
		t.Errorf("found %+v", found)
	}
	equal(t, "error", errors.Join(s.Rename(r.Ctx, ""), other.Rename(r.Ctx, "Parser work")), nil)
	equal(t, "id", r.Find("Parser work").ID(), other.ID())
}

func TestSessionsComeInPages(t *testing.T) {
	r, _ := stage(t, reins.Options{}, &puppet{})
	for range 6 {
		r.Begin(reins.Settings{})
	}
	var paged []reins.SessionInfo
	for q := (reins.SessionQuery{Limit: 3}); ; q.After = &paged[len(paged)-1] {
		page := must(r.Sessions(r.Ctx, q))
		if paged = append(paged, page...); len(page) < q.Limit {
			break
		}
	}
	equal(t, "sessions", len(paged), 7)
	equal(t, "pages", paged, must(r.Sessions(r.Ctx, reins.SessionQuery{})))
}

func TestARuntimeForgetsSessionsThatNobodyHolds(t *testing.T) {
	r, s := stage(t, reins.Options{}, &puppet{})
	for i := range 20 {
		must(r.NewSession(r.Ctx, reins.SessionOptions{Name: fmt.Sprint("n", i), Dir: r.Bed.Dir}))
	}
	testbed.Await(t, "them to be forgotten", func() bool {
		runtime.GC()
		return r.Held() == 1
	})
	equal(t, "the one that is held", r.Find(s.ID()) == s, true)
	equal(t, "answer", r.Ask(r.Find("n3"), "one").Text, "re: one")
}
