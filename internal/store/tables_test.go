package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/checkpoint"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func fails(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("error = %v, want %v", got, want)
	}
}

// logRun logs the events of a run on the harness "h".
func logRun(w *Writer, run string, data ...event.Data) {
	for _, d := range data {
		w.Append(event.Event{Run: run, Source: event.Source{Harness: "h"}, Data: d})
	}
	must(0, w.Flush())
}

// logTurn logs a whole run, which is four events.
func logTurn(w *Writer, run, prompt, answer string) {
	logRun(w, run, event.RunStarted{}, event.MessageUser{Text: prompt}, event.MessageCompleted{Text: answer},
		event.RunCompleted{Usage: event.Usage{Input: new(int64(10))}})
}

// another adds a session, and returns its writer.
func another(t testing.TB, s *Store, session Session) *Writer {
	t.Helper()
	must(0, s.Create(t.Context(), session))
	w := must(s.Own(t.Context(), session.ID, func() {}))
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func ids(sessions []Session, err error) (ids []string) {
	for _, s := range must(sessions, err) {
		ids = append(ids, s.ID)
	}
	return ids
}

func noise(seed uint64, n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
	return fmt.Sprintf("%x", data)[:n]
}

func TestSessionsAreListedAndPagedInByteOrder(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	for _, id := range []string{"a_b", "ab", "B", "a0"} {
		must(0, s.Create(ctx, Session{ID: id, Name: "name " + id, Dir: "/w", Memo: []byte{0, 255}}))
	}
	must(0, s.Create(ctx, Session{ID: "grouped", Group: "g"}))
	must(0, s.Create(ctx, Session{ID: "child", Parent: "s", Agent: "helper"}))
	must(0, s.db.exec(ctx, `UPDATE sessions SET updated = 5`))

	same(t, ids(s.Sessions(ctx, Filter{})), []string{"s", "ab", "a_b", "a0", "B"})
	same(t, ids(s.Sessions(ctx, Filter{Dir: "/w", AfterUpdated: 5, AfterID: "ab", Limit: 2})), []string{"a_b", "a0"})
	same(t, ids(s.Sessions(ctx, Filter{Group: "g"})), []string{"grouped"})
	same(t, ids(s.Children(ctx, "s")), []string{"child"})
	same(t, must(s.Child(ctx, "s", "helper")).ID, "child")
	same(t, must(s.Memo(ctx, "B")), []byte{0, 255})
	same(t, must(s.Memo(ctx, "s")), nil)
	logRun(w, "r", event.RequestOpened{ID: "q"})
	same(t, ids(s.Sessions(ctx, Filter{Waiting: true})), []string{"s"})

	fails(t, s.Create(ctx, Session{ID: "x", Name: "name B"}), ErrNameTaken)
	fails(t, s.Rename(ctx, "ab", "name B"), ErrNameTaken)
	fails(t, s.Rename(ctx, "none", "free"), ErrNotFound)
	must(0, s.Rename(ctx, "B", ""))
	must(0, s.Rename(ctx, "ab", "name B"))
	same(t, must(s.Session(ctx, "name B")).ID, "ab")
	same(t, must(s.Configure(ctx, "s", "", "new")), true)
	same(t, must(s.Configure(ctx, "s", "", "newer")), false)
	same(t, must(s.Delete(ctx, "s")), []string{"s", "child"})
}

func TestAnyBytesComeBackAsTheyWere(t *testing.T) {
	s, _ := owned(t)
	ctx := t.Context()
	pieces := []string{"\x00", "\xff", "\xf4\x8f", "\U0010FF00", "\U0010FFFF", "\U0010FEFF", "\uFFFD", "é", "'", `\`, "a"}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 60 {
		parts := []string{fmt.Sprint(i, "/")}
		for range 1 + i%6 {
			parts = append(parts, pieces[random.IntN(len(pieces))])
		}
		text := strings.Join(parts, "")
		must(0, s.Create(ctx, Session{ID: fmt.Sprint(i), Name: text, Dir: text}))
		got := must(s.Session(ctx, text))
		same(t, []string{got.ID, got.Name, got.Dir}, []string{fmt.Sprint(i), text, text})
	}
}

func TestSearch(t *testing.T) {
	s, w := owned(t)
	logTurn(w, "r", "Fix the PARSER, 100% of it", "Привет ΟΔΟΣ École 日本語の文章 nul\x00byte")
	logTurn(another(t, s, Session{ID: "named", Name: "Release-Plan"}), "r", `a_b C:\dir "quoted"`, "the parser 1000 aXb")
	imported := another(t, s, Session{ID: "imported"})
	backlog := imported.Backlog()
	backlog.indexed = indexRoom
	for _, data := range []event.Data{
		event.RunStarted{}, event.MessageUser{Text: "Beyond\x00 the \"index\" \\u0000"}, event.Progress{Text: "progress"}, event.RunCompleted{},
	} {
		backlog.Append(event.Event{Run: "r", Data: data})
	}
	must(0, errors.Join(backlog.Commit(), imported.Flush()))

	for words, want := range map[string][]string{
		"parser": {"named", "s"}, "ARS fix": {"s"}, "parser missing": nil, "FI": {"s"},
		"привет": {"s"}, "οδος": {"s"}, "éCOLE": {"s"}, "ecole": nil, "本語の": {"s"}, "文": {"s"},
		"100%": {"s"}, "%": {"s"}, "a_b": {"named"}, "p_rser": nil, `:\d`: {"named"}, `"quoted"`: {"named"},
		"release-p": {"named"}, "nul\x00fix": {"s"}, "\xff": nil, "'; --": nil,
		"BEYOND": {"imported"}, `"index"`: {"imported"}, "progress": nil, "text": nil,
	} {
		got := ids(s.Sessions(t.Context(), Filter{Search: words}))
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", words, got, want)
		}
	}
}

func TestPagesHoldEveryWantedEventOnce(t *testing.T) {
	s, w := owned(t)
	const span = pageBytes / rowBytes
	const last = 2*span + 10
	var rare []int64
	for seq := int64(1); seq <= last; seq++ {
		e := event.Event{Run: "common", Data: event.Progress{}}
		if seq < 8 || seq > last-2 { // large enough to fill a page, and with a whole span between them
			e, rare = event.Event{Run: "rare", Data: event.Progress{Text: strings.Repeat("\U0010FFFF", 50_000)}}, append(rare, seq)
		}
		w.Append(e)
	}
	must(0, w.Flush())
	seqs := func(r Range) (seqs []int64) {
		for e, err := range s.Events(t.Context(), "s", r) {
			seqs = append(seqs, must(e, err).Seq)
		}
		return seqs
	}
	same(t, seqs(Range{Run: "rare"}), rare)
	same(t, seqs(Range{Run: "rare", After: 6, Through: last - 2}), []int64{7})
	same(t, seqs(Range{After: last}), nil)
	all := seqs(Range{})
	same(t, []int{len(all), len(slices.Compact(all))}, []int{last, last})
}

func TestRunsAreIndexed(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	logTurn(w, "one", "first  prompt", "a")
	logRun(w, "dead", event.RunStarted{}, event.MessageUser{}, event.RunFailed{Code: event.CodeInterrupted, Unsent: true})
	logRun(w, "open", event.RunStarted{}, event.MessageDelta{ID: "m", Text: "x"})

	one := Run{ID: "one", Harness: "h", FirstSeq: 1, LastSeq: 4}
	same(t, must(s.Run(ctx, "s", "one")), one)
	same(t, must(s.Turns(ctx, "s", Binding{})), []Run{one})
	same(t, must(s.LastTurn(ctx, "s")), one)
	same(t, must(s.Session(ctx, "s")).Title, "first prompt")
	same(t, []int64{
		must(s.Finished(ctx, "s")), must(s.Enclosing(ctx, "s", 5)), must(s.LastSeq(ctx, "s")),
		must(s.Ending(ctx, "s", "one")), must(s.Ending(ctx, "s", "")),
	}, []int64{7, 7, 9, 4, 0})
	same(t, must(s.Recap(ctx, "s", 0, 2)), Range{After: 4, Through: 9, Folded: 7})
	same(t, must(s.Usage(ctx, "s")), map[string]event.Usage{"h": {Input: new(int64(10))}})
	periods := must(s.Periods(ctx, "s", 0))
	same(t, []any{len(periods), periods[0].Died, periods[1].Died, periods[1].Moved}, []any{2, false, true, false})
}

func TestQueueAndRequests(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	parcel := Parcel{Submission: "{}", Key: "k", Digest: "d", Blobs: map[string][]byte{"empty": nil}}
	must(0, s.Enqueue(ctx, "s", Entry{Run: "z", Client: "c"}, parcel))
	fails(t, s.Enqueue(ctx, "s", Entry{Run: "again"}, parcel), ErrRepeated)
	fails(t, s.Enqueue(ctx, "none", Entry{Run: "r"}, parcel), ErrNotFound)
	must(0, s.Enqueue(ctx, "s", Entry{Run: "b", Steers: "z"}, Parcel{}))
	must(0, s.Enqueue(ctx, "s", Entry{Run: "a", Steers: "z"}, Parcel{}))
	must(0, s.Stop(ctx, "s", "z", Kill, "now"))
	must(0, s.Stop(ctx, "s", "z", Interrupt, "later"))
	w.Steered("b", true)
	w.Steered("a", false)
	logRun(w, "z", event.RunStarted{}, event.RequestOpened{ID: "q"})

	same(t, must(s.Queue(ctx, "s")), []Entry{{Run: "z", Client: "c", Stop: Kill, StopReason: "now", FirstSeq: 1}, {Run: "a"}})
	same(t, must(s.Receipt(ctx, "s", "k")), Receipt{Run: "z", Digest: "d"})
	same(t, must(s.Submission(ctx, "s", "z")), "{}")
	same(t, must(s.Blob(ctx, "s", "empty")), nil)
	_, err := s.Delete(ctx, "s")
	fails(t, err, ErrBusy)

	same(t, must(s.Requests(ctx, "s"))[0].Seq, 2)
	answer := Answer{Decision: event.Deny, Reason: "no"}
	must(0, s.Answer(ctx, "s", "q", answer))
	fails(t, s.Answer(ctx, "s", "q", answer), ErrAnswered)
	fails(t, s.Answer(ctx, "s", "none", answer), ErrNotFound)
	same(t, must(s.Answered(ctx, "s", "q")), answer)
	same(t, must(s.Request(ctx, "s", "q")).Seq, 2)
	same(t, len(must(s.Requests(ctx, "s"))), 0)
}

func TestForkCopiesWhatCameBeforeItsEnd(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	rule := "shell:" + noise(1, 20_000)
	must(0, s.Grant(ctx, "s", []string{rule, "edit", rule}))
	commands := []driver.SlashCommand{{Name: "review"}}
	w.Offer("h", nil)
	w.Offer("h", commands)
	w.PutBlob("b", []byte{0, 1})
	w.Bind(Binding{Harness: "early", NativeID: "n", Knowledge: Knowledge{Seen: 1}})
	w.Bind(Binding{Harness: "late", Knowledge: Knowledge{Seen: 5}})
	w.OpenCheckpoint(Checkpoint{Run: "one", Seq: 1})
	w.OpenCheckpoint(Checkpoint{Run: "two", Seq: 5})
	logTurn(w, "one", "apple", "banana")
	logTurn(w, "two", "cherry", "damson")

	must(0, s.Fork(ctx, Session{ID: "f", Name: "fork", ForkedFrom: "s", LastSeq: 4}))
	fails(t, s.Fork(ctx, Session{ID: "g", Name: "fork", ForkedFrom: "s"}), ErrNameTaken)
	fails(t, s.Fork(ctx, Session{ID: "g", ForkedFrom: "none"}), ErrNotFound)
	must(s.Delete(ctx, "s"))

	same(t, must(s.LastTurn(ctx, "f")).ID, "one")
	same(t, ids(s.Sessions(ctx, Filter{Search: "apple banana"})), []string{"f"})
	same(t, ids(s.Sessions(ctx, Filter{Search: "cherry"})), nil)
	same(t, must(s.Grants(ctx, "f", "")), []string{"edit", rule})
	same(t, must(s.Commands(ctx, "f", "h")), commands)
	same(t, must(s.Blob(ctx, "f", "b")), []byte{0, 1})
	same(t, len(must(s.Checkpoints(ctx, "f"))), 1)
	same(t, must(s.Bindings(ctx, "f")), map[string]Binding{
		"early": {Harness: "early", NativeID: "n", Parent: "s", Knowledge: Knowledge{Seen: 1}},
	})
}

func TestCheckpointsAndWorktrees(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	c := Checkpoint{Position: 1, Run: "r", Seq: 1, Repo: "repo", Checkout: "top", All: Sides{Before: "a"}}
	w.OpenCheckpoint(c)
	c.All.After, c.Changed = "b", Sides{"c", "d"}
	w.CloseCheckpoint(c)
	must(0, w.Flush())
	same(t, must(s.Checkpoint(ctx, "s", "r")).Changed, c.Changed)
	same(t, must(s.Overlapping(ctx, "other", c)), []string{"s"})
	same(t, must(s.CheckpointRepos(ctx, "s")), []string{"repo"})
	same(t, slices.Sorted(slices.Values(must(s.States(ctx, "repo")))), []checkpoint.State{"a", "b", "c", "d"})

	must(0, s.AddUndo(ctx, "s", Checkpoint{Repo: "repo"}, event.FilesRestored{}))
	must(0, w.LogUndo(must(s.UnloggedUndos(ctx, "s"))[0]))
	must(0, w.Flush())
	undo := must(s.Undos(ctx, "s", 0))[0]
	same(t, []int64{undo.Position, undo.Seq}, []int64{2, 1})

	tree := Worktree{Path: "copy", Branch: "b", Folder: "project"}
	must(0, s.Create(ctx, Session{ID: "apart", Dir: filepath.Join("copy", "é"), Worktree: tree}))
	same(t, ids(s.Sessions(ctx, Filter{Dir: "project", Worktrees: true})), []string{"apart"})
	must(0, s.Enqueue(ctx, "apart", Entry{Run: "r"}, Parcel{}))
	same(t, []bool{must(s.BusyIn(ctx, "copy")), must(s.BusyIn(ctx, "cop"))}, []bool{true, false})
	tree.Discarded = true
	must(0, s.SetWorktree(ctx, "apart", tree))
	same(t, must(s.WorktreeAt(ctx, "copy")), tree)
}

func TestOriginsAndTrust(t *testing.T) {
	s, _ := owned(t)
	ctx := t.Context()
	origin := Origin{Harness: "h", ID: "native"}
	same(t, must(s.CreateFrom(ctx, Session{ID: "first", Dir: "/w"}, origin)), "first")
	same(t, must(s.CreateFrom(ctx, Session{ID: "second", Dir: "/w"}, origin)), "first")
	origin.Session = "first"
	same(t, must(s.Origins(ctx, "/w")), []Origin{origin})
	same(t, must(s.OriginsOf(ctx, "first")), []Origin{origin})
	same(t, must(s.Place(ctx, origin)), Place{Begun: true})

	must(0, errors.Join(s.Trust(ctx, "/w"), s.Trust(ctx, "/w"), s.Grant(ctx, "/w", []string{"edit"})))
	same(t, must(s.Trusted(ctx, "/w")), true)
	must(0, s.Distrust(ctx, "/w"))
	same(t, must(s.Trusted(ctx, "/w")), false)
	same(t, must(s.Grants(ctx, "s", "/w")), nil)
}

func TestLimitsAndSpending(t *testing.T) {
	s, w := owned(t)
	ctx := t.Context()
	cooldown := Cooldown{Cause: event.CodeInterrupted, Until: time.Now().Add(time.Hour).Truncate(time.Second), Told: true}
	w.Cool("h", "d", cooldown)
	w.Cool("over", "d", cooldown)
	w.Cool("over", "d", Cooldown{})
	w.Quota("h", []event.QuotaWindow{{Name: "week"}})
	w.Quota("h", []event.QuotaWindow{{Name: "week", Used: new(0.5), Resets: cooldown.Until}})
	began := time.Now()
	turn := Turn{Began: began, Run: "r", Session: "s", Source: event.Source{Harness: "h", Model: "m"}}
	w.Spend(turn)
	turn.Usage = event.Usage{Input: new(int64(1 << 40)), CostUSD: new(1.5), Notional: true}
	w.Spend(turn)
	w.Spend(Turn{Began: began, Run: "r2", Session: "gone"})
	must(0, w.Flush())

	same(t, must(s.Cooldown(ctx, "h", "d")), cooldown)
	same(t, must(s.Cooldown(ctx, "over", "d")), Cooldown{})
	quota := must(s.Quotas(ctx))[0]
	same(t, []any{*quota.Used, quota.Resets}, []any{0.5, cooldown.Until.UnixMicro()})
	used := event.Usage{Input: turn.Input, CostUSD: turn.CostUSD}
	same(t, must(s.Spending(ctx, Scope{}, Grouping{})), []Sum{{Usage: used, NotionalUSD: 1.5, Turns: 2, Unpriced: 1, Uncounted: 1}})
	same(t, must(s.Spending(ctx, Scope{Since: began, Until: began.Add(time.Second)}, Grouping{Session: true, Model: true, Limit: 2})), []Sum{
		{Model: "m", Session: "s", Usage: used, NotionalUSD: 1.5, Turns: 1},
		{Session: "gone", Deleted: true, Turns: 1, Unpriced: 1, Uncounted: 1},
	})
	same(t, must(s.Spending(ctx, Scope{Harness: "other"}, Grouping{})), nil)
}

func TestSchedules(t *testing.T) {
	s, _ := owned(t)
	ctx := t.Context()
	due := time.Now().UnixMicro()
	rows := []Schedule{{ID: "1", Name: "Z", Record: "{}"}, {ID: "2", Name: "a", Due: due}}
	must(0, errors.Join(s.AddSchedule(ctx, rows[1], "{}"), s.AddSchedule(ctx, rows[0], "{}")))
	fails(t, s.AddSchedule(ctx, Schedule{ID: "3", Name: "a"}, "{}"), ErrNameTaken)
	same(t, must(s.Schedules(ctx)), rows)
	same(t, must(s.DueSchedules(ctx, due)), []string{"2"})
	same(t, []bool{must(s.SwapSchedule(ctx, rows[0])), must(s.SwapSchedule(ctx, rows[0]))}, []bool{true, false})
	same(t, must(s.Schedule(ctx, "Z")).Version, 1)
	must(0, s.RemoveSchedule(ctx, "a"))
	fails(t, s.RemoveSchedule(ctx, "a"), ErrNotFound)
}
