package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// owned returns a store with the session "s", and its writer.
func owned(t testing.TB) (*Store, *Writer) {
	t.Helper()
	s := must(fresh(t)(t.Context()))
	must(0, s.Create(t.Context(), Session{ID: "s"}))
	w := must(s.Own(t.Context(), "s", func() {}))
	t.Cleanup(func() {
		_ = w.Close()
		_ = s.Close()
	})
	return s, w
}

func read(t *testing.T, s *Store) (events []event.Event) {
	t.Helper()
	for e, err := range s.Events(t.Context(), "s", Range{}) {
		events = append(events, must(e, err))
	}
	return events
}

func TestManyOpenAFreshStoreAtOnce(t *testing.T) {
	open := fresh(t)
	var opening sync.WaitGroup
	for i := range 8 {
		opening.Go(func() {
			s, err := open(t.Context())
			if err == nil {
				err = errors.Join(s.Create(t.Context(), Session{ID: fmt.Sprint(i)}), s.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	opening.Wait()
}

func TestStoreThatCannotBeUsedIsLeftAlone(t *testing.T) {
	newer, garbage := filepath.Join(t.TempDir(), "db"), filepath.Join(t.TempDir(), "db")
	s := must(Open(t.Context(), newer))
	must(0, s.db.exec(t.Context(), "PRAGMA user_version = 999"))
	must(0, s.Close())
	must(0, os.WriteFile(garbage, []byte(strings.Repeat("not a database\n", 100)), 0o600))

	for path, want := range map[string]string{newer: "newer Reins", garbage: "not a database"} {
		before := must(os.ReadFile(path))
		if _, err := Open(t.Context(), path); !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("error = %v, want %q and the path", err, want)
		}
		if !cmp.Equal(before, must(os.ReadFile(path))) {
			t.Errorf("the file with %q was changed", want)
		}
	}
}

func TestOldOwnerIsFenced(t *testing.T) {
	s, old := owned(t)
	old.Append(event.Event{Data: event.Progress{Text: "kept"}})
	must(0, old.Flush())
	next := must(s.Own(t.Context(), "s", func() {}))
	old.Append(event.Event{Data: event.Progress{Text: "stale"}})
	if err := old.Flush(); !errors.Is(err, ErrFenced) {
		t.Errorf("Flush = %v, want ErrFenced", err)
	}
	<-old.Stopped()
	next.Append(event.Event{Data: event.Progress{Text: "new"}})
	must(0, next.Close())
	if got := read(t, s); len(got) != 2 || got[1].Seq != 2 || got[1].Data != (event.Progress{Text: "new"}) {
		t.Errorf("log = %+v", got)
	}
}

func TestWaitingDeltasAreMergedUpToALimit(t *testing.T) {
	s, w := owned(t)
	stalled, resume := make(chan struct{}), make(chan struct{})
	w.do(0, func(*batch) {
		close(stalled)
		<-resume
	})
	<-stalled
	kilobyte := strings.Repeat("x", 1024)
	for range 100 {
		w.Append(event.Event{Data: event.MessageDelta{ID: "a", Text: kilobyte}})
	}
	w.Append(event.Event{Data: event.MessageDelta{ID: "b", Text: "1"}})
	w.Append(event.Event{Data: event.ThoughtDelta{ID: "b", Text: "2"}})
	if got := read(t, s); len(got) > 0 {
		t.Errorf("read %d events before their commit", len(got))
	}
	close(resume)
	must(0, w.Flush())

	var got []string
	for _, e := range read(t, s) {
		stream, text := splitDelta(e.Data)
		got = append(got, fmt.Sprint(e.Seq, stream, len(text)))
	}
	want := []string{"1 {message.delta a} 65536", "2 {message.delta a} 36864", "3 {message.delta b} 1", "4 {thought.delta b} 1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLargePayloadsAreSpooledAndComeBackWhole(t *testing.T) {
	s, w := owned(t)
	long := strings.Repeat("é\x01", maxPayload)
	wide := map[string]any{}
	for i := range 5000 {
		wide[fmt.Sprint("key", i)] = []any{long[:99], map[string]any{"deep": long[:99]}}
	}
	text := w.NewText()
	text.Add(long)
	text.Add("end")
	preview, blob := text.Close()

	want := []event.Data{
		event.ToolCompleted{ID: "t", Kind: event.Shell, Output: long, Diff: long, ExitCode: new(1)},
		event.ToolStarted{ID: "t", Input: must(wire.Marshal(wide))},
		event.RequestOpened{ID: "r", Tool: event.Tool{ID: "t", Paths: []string{"a"}, Diff: long}},
		event.MessageDelta{ID: "m", Text: long},
		event.MessageCompleted{ID: "m", Text: long + "end"},
		event.RunCompleted{Text: long + "end", Output: must(wire.Marshal(long)), Usage: event.Usage{Input: new(int64(3))}},
	}
	for _, data := range want[:4] {
		w.Append(event.Event{Data: data})
	}
	completed := want[5].(event.RunCompleted)
	completed.Text = preview
	w.Append(event.Event{Data: event.MessageCompleted{ID: "m", Text: preview}, Blob: blob})
	w.Append(event.Event{Data: completed, Blob: blob})
	must(0, w.Flush())

	var got []event.Data
	for _, e := range read(t, s) {
		if size := len(must(e.MarshalJSON())); e.Blob == "" || size > maxPayload {
			t.Errorf("%s takes %d bytes, with blob %q", e.Type(), size, e.Blob)
		}
		got = append(got, must(s.Expand(t.Context(), e)).Data)
	}
	for i := range want {
		if !reflect.DeepEqual(want[i], got[i]) { // cmp takes a minute over this many bytes
			t.Errorf("%s did not come back whole", want[i].Type())
		}
	}
}

func TestDeleteLeavesNothing(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	must(0, s.Enqueue(ctx, "s", Entry{Run: "r"}, Parcel{Submission: "{}", Blobs: map[string][]byte{"b": {0, 1}}}))
	must(0, s.Grant(ctx, "s", []string{"edit"}))
	w.Bind(Binding{Harness: "h"})
	for _, data := range []event.Data{event.RunStarted{}, event.MessageUser{Text: "hello"}, event.RequestOpened{ID: "q"}, event.RunCancelled{}} {
		w.Append(event.Event{Run: "r", Data: data})
	}
	must(0, w.Flush())
	must(s.Delete(ctx, "s"))
	same(t, must(s.Deleted(ctx, time.Time{})), []string{"s"})
	for _, table := range must(all(ctx, s.db, column[string], listTables)) {
		if n := must(one[int](ctx, s.db, `SELECT COUNT(*) FROM `+table)); n > 0 && table != "edits" {
			t.Errorf("%d rows are left in %s", n, table)
		}
	}
}

func BenchmarkAppendDelta(b *testing.B) {
	_, w := owned(b)
	e := event.Event{Data: event.MessageDelta{ID: "m", Text: strings.Repeat("x", 32)}}
	for b.Loop() {
		w.Append(e)
	}
	must(0, w.Flush())
}

func TestTitle(t *testing.T) {
	for _, c := range []struct{ prompt, want string }{
		{" fix\r\n  it\n", "fix it"},
		{strings.Repeat("\n", 200) + "late", "late"},
		{"x" + strings.Repeat("é", titleBytes), "x" + strings.Repeat("é", titleBytes/2-1) + "…"},
	} {
		if got := title(c.prompt); got != c.want {
			t.Errorf("title(%q) = %q, want %q", c.prompt, got, c.want)
		}
	}
}
