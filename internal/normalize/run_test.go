package normalize

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openStore(t *testing.T) *store.Store {
	t.Helper()
	s := must(store.Open(t.Context(), filepath.Join(t.TempDir(), "db")))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// logged returns the events of a session in which play has had a run.
func logged(s *store.Store, play func(r *Run, recovered func() *Run)) (events []event.Event) {
	ctx, session := context.Background(), store.NewID("ses")
	must(0, s.Create(ctx, store.Session{ID: session}))
	w := must(s.Own(ctx, session, func() {}))
	r := New(w, "r", event.Source{})
	r.Start(event.RunStarted{}, event.Parent{})
	play(r, func() *Run {
		must(0, w.Flush())
		return must(Resume(w, "r", s.Events(ctx, session, store.Range{})))
	})
	must(0, w.Close())
	for e, err := range s.Events(ctx, session, store.Range{}) {
		events = append(events, must(s.Expand(ctx, must(e, err))))
	}
	return events
}

type (
	delta = event.MessageDelta
	whole = event.MessageCompleted
)

func TestTextAppearsExactlyOnce(t *testing.T) {
	s := openStore(t)
	tool := event.ToolCompleted{ID: "t"}
	for name, tt := range map[string]struct {
		emit []event.Data
		want []string
	}{
		"deltas alone":            {[]event.Data{delta{Text: "a"}, delta{Text: "b"}}, []string{"ab"}},
		"a message alone":         {[]event.Data{whole{Text: "ab"}}, []string{"ab"}},
		"nameless deltas":         {[]event.Data{delta{Text: "a"}, delta{Text: "b"}, whole{ID: "1", Text: "ab"}}, []string{"ab"}},
		"the same words again":    {[]event.Data{delta{Text: "a"}, whole{ID: "1", Text: "a"}, whole{ID: "2", Text: "a"}}, []string{"a", "a"}},
		"the same message again":  {[]event.Data{whole{ID: "1", Text: "a"}, whole{ID: "1", Text: "a"}}, []string{"a"}},
		"a missing tail":          {[]event.Data{delta{ID: "1", Text: "a"}, whole{ID: "1", Text: "a b"}}, []string{"a b"}},
		"a tail after a space":    {[]event.Data{delta{Text: "a "}, whole{Text: "a  b"}}, []string{"a  b"}},
		"trimmed at the end":      {[]event.Data{delta{Text: "\na b\n"}, whole{Text: "a b"}}, []string{"\na b\n"}},
		"a new id":                {[]event.Data{delta{ID: "1", Text: "a"}, delta{ID: "2", Text: "b"}, whole{ID: "1", Text: "a"}}, []string{"a", "b"}},
		"whole only after a tool": {[]event.Data{delta{Text: "a"}, tool, delta{Text: "b"}, whole{Text: "a\nb"}}, []string{"a", "b"}},
		"only the last again":     {[]event.Data{delta{Text: "a"}, tool, delta{Text: "b"}, whole{Text: "b"}}, []string{"a", "b"}},
		"one id for two blocks":   {[]event.Data{delta{ID: "1", Text: "a"}, whole{ID: "1", Text: "a"}, delta{ID: "1", Text: "b"}, whole{ID: "1", Text: "b"}}, []string{"a", "b"}},
		"a correction":            {[]event.Data{delta{ID: "1", Text: "a"}, whole{ID: "1", Text: "b"}}, []string{"a", "b"}},
		"bad UTF-8":               {[]event.Data{delta{Text: "a\xff"}, whole{Text: "a\xff"}}, []string{"a\uFFFD"}},
	} {
		t.Run(name, func(t *testing.T) {
			events := logged(s, func(r *Run, _ func() *Run) {
				for _, data := range tt.emit {
					r.Emit(data)
				}
				r.End(event.RunCompleted{})
			})
			if diff := cmp.Diff(tt.want, messages(events)); diff != "" {
				t.Errorf("messages (-want +got):\n%s", diff)
			}
			if got, want := events[len(events)-1].Data.(event.RunCompleted).Text, tt.want[len(tt.want)-1]; got != want {
				t.Errorf("answer = %q, want %q", got, want)
			}
		})
	}
}

func messages(events []event.Event) (texts []string) {
	for _, e := range events {
		if m, ok := e.Data.(whole); ok {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

func TestToolCalls(t *testing.T) {
	var got []string
	for _, e := range logged(openStore(t), func(r *Run, _ func() *Run) {
		r.Emit(event.ToolStarted{ID: "1", Name: "sh"})
		r.Emit(event.ToolStarted{ID: "1", Kind: event.Shell, Command: "make"})
		r.Emit(event.ToolCompleted{ID: "1", ExitCode: new(2)})
		r.Emit(event.ToolCompleted{ID: "1"})
		r.Emit(event.ToolStarted{ID: "1", Name: "again"})
		r.Emit(event.ToolCompleted{ID: "2", Name: "unopened"})
		r.End(event.RunCancelled{})
	}) {
		var call event.Tool
		switch d := e.Data.(type) {
		case event.ToolStarted:
			call = event.Tool(d)
		case event.ToolCompleted:
			call = event.Tool(d)
		case event.ToolFailed:
			call = event.Tool(d)
		default:
			continue
		}
		got = append(got, strings.TrimSpace(fmt.Sprintln(e.Type(), call.ID, call.Kind, call.Name, call.Command)))
	}
	want := []string{
		"tool.started 1 other sh", "tool.failed 1 shell sh make",
		"tool.started r.c1 other again",
		"tool.started 2 other unopened", "tool.completed 2 other unopened",
		"tool.failed r.c1 other again",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestUsageIsReplacedInATurnAndAddedAcrossTurns(t *testing.T) {
	events := logged(openStore(t), func(r *Run, _ func() *Run) {
		r.Emit(event.UsageUpdated{Input: new(int64(1))})
		r.Emit(event.UsageUpdated{Input: new(int64(10))})
		r.EndTurn()
		r.Emit(event.UsageUpdated{Input: new(int64(5))})
		r.End(event.RunFailed{})
	})
	if diff := cmp.Diff(event.RunFailed{Usage: event.Usage{Input: new(int64(15))}}, events[len(events)-1].Data); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
