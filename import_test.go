package reins_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

// An archivist is a puppet that keeps native sessions, in which a person can go on too.
type archivist struct {
	*puppet
	// timeless is set for one whose history has no times.
	timeless bool

	filing sync.Mutex
	kept   map[string][]event.Event
	// failAfter, unless zero, is how many items a reading yields before it fails.
	failAfter int
}

func newArchivist(name string) *archivist {
	a := &archivist{kept: map[string][]event.Event{}}
	a.puppet = &puppet{name: name, extend: func(c *conn) driver.Conn { return &filingConn{conn: c, a: a} }}
	return a
}

// file adds to a native session. A text is a prompt, an answer after "=" and a command after "$".
func (a *archivist) file(id string, texts ...string) {
	a.filing.Lock()
	defer a.filing.Unlock()
	for _, text := range texts {
		item := fmt.Sprint(len(a.kept[id]))
		e := event.Event{Time: time.Now(), Data: event.MessageUser{ID: item, Text: text}}
		switch text[0] {
		case '=':
			e.Data = event.MessageCompleted{ID: item, Text: text[1:]}
		case '$':
			e.Data = event.ToolCompleted{ID: "same", Kind: event.Shell, Name: "sh", Command: text[1:], Input: []byte(`{"x":1}`), Output: "printed"}
		}
		a.kept[id] = append(a.kept[id], e)
	}
}

// person is file at a person's pace, which is not within a millisecond of a run.
func (a *archivist) person(id string, texts ...string) {
	time.Sleep(2 * time.Millisecond)
	a.file(id, texts...)
	time.Sleep(2 * time.Millisecond)
}

type filingConn struct {
	*conn
	a  *archivist
	id string
}

func (*filingConn) ReadsOffline() {}

func (c *filingConn) Open(ctx context.Context, nativeID string) error {
	err := c.conn.Open(ctx, nativeID)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.id = nativeID; nativeID == "" {
		c.id = fmt.Sprint(c.name, c.begun)
	}
	return err
}

func (c *filingConn) Prompt(ctx context.Context, t *driver.Turn) error {
	c.a.file(c.id, strings.TrimSpace(t.Context+"\n\n"+t.Text), "=re: "+t.Text)
	return c.conn.Prompt(ctx, t)
}

func (c *filingConn) Sessions(context.Context) (all []driver.NativeSession, _ error) {
	c.a.filing.Lock()
	defer c.a.filing.Unlock()
	for id, items := range c.a.kept {
		all = append(all, driver.NativeSession{ID: id, Updated: items[len(items)-1].Time})
	}
	return all, nil
}

func (c *filingConn) History(_ context.Context, id string, emit func(event.Event)) error {
	c.a.filing.Lock()
	items, failAfter := slices.Clone(c.a.kept[id]), c.a.failAfter
	c.a.filing.Unlock()
	if items == nil {
		return driver.ErrSessionGone
	}
	for i, e := range items {
		if i > 0 && i == failAfter {
			return errors.New("the disk is on fire")
		}
		if c.a.timeless {
			e.Time = time.Time{}
		}
		emit(e)
	}
	return nil
}

// An importRig has the archivists a and b.
type importRig struct {
	*rig.Rig
	t    *testing.T
	a, b *archivist
}

func stageImport(t *testing.T) importRig {
	t.Parallel()
	a, b := newArchivist("a"), newArchivist("b")
	return importRig{rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{a.puppet, b.puppet}}), t, a, b}
}

// withAndWithoutTimes runs a test on both kinds of history.
func withAndWithoutTimes(t *testing.T, test func(*testing.T, importRig)) {
	t.Parallel()
	for _, timeless := range []bool{false, true} {
		t.Run(fmt.Sprint("timeless=", timeless), func(t *testing.T) {
			r := stageImport(t)
			r.a.timeless, r.b.timeless = timeless, timeless
			test(t, r)
		})
	}
}

// bring imports a native session, which must add so many runs.
func (r importRig) bring(id string, runs int) *reins.Session {
	r.t.Helper()
	done, err := r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir, ID: id})
	if err != nil {
		r.t.Fatal(err)
	}
	equal(r.t, "runs added", done.Runs, runs)
	return done.Session
}

// said returns a conversation in the notation of [archivist.file].
func said(t *testing.T, s *reins.Session) (texts []string) {
	t.Helper()
	for _, m := range must(s.Messages(t.Context())) {
		switch m.Role {
		case reins.RoleUser:
			texts = append(texts, m.Text)
		case reins.RoleAssistant:
			texts = append(texts, "="+m.Text)
		case reins.RoleTool:
			texts = append(texts, "$"+m.Tool.Command)
		}
	}
	return texts
}

func logTypes(t *testing.T, s *reins.Session) string {
	t.Helper()
	var types []string
	for e, err := range s.Events(t.Context(), 0) {
		equal(t, "error", err, nil)
		types = append(types, e.Type())
		equal(t, "seq", e.Seq, int64(len(types)))
	}
	return strings.Join(types, " ")
}

func TestAnImportedSessionIsLikeAnyOther(t *testing.T) {
	r := stageImport(t)
	r.a.person("n1", "fix the parser", "$go test", "$go vet", "=It is mended.")
	s := r.bring("n1", 1)
	equal(t, "log", logTypes(t, s), "run.started message.user tool.started tool.completed tool.started tool.completed "+
		"message.delta message.completed run.completed")
	calls := must(s.Messages(r.Ctx))[1:3]
	equal(t, "input", string(calls[0].Tool.Input), `{"x":1}`)
	equal(t, "the calls have ids of their own", calls[0].Tool.ID != calls[1].Tool.ID, true)
	equal(t, "time", calls[0].Time.UnixMicro(), r.a.kept["n1"][1].Time.UnixMicro())
	equal(t, "usage", must(s.Usage(r.Ctx)), nil)

	found := must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "MENDED parser"}))
	equal(t, "found", len(found), 1)
	equal(t, "title", found[0].Title, "fix the parser")
	equal(t, "listed", must(r.Importable(r.Ctx, "", r.Bed.Dir))[0].Session, s.ID())

	r.Do(s, on("b", "next"))
	holds(t, r.b.lastTurn().Context, "fix the parser", "shell: go test (done)", "It is mended.")
	r.Do(s, on("a", "back"))
	equal(t, "a", r.a.history(), []string{"open n1"})
	holds(t, r.a.lastTurn().Context, "re: next")
	lacks(t, r.a.lastTurn().Context, "fix the parser")
}

func TestImportingAgainAddsOnlyWhatIsNew(t *testing.T) {
	withAndWithoutTimes(t, func(t *testing.T, r importRig) {
		r.a.person("n1", "go on", "=1")
		s := r.bring("n1", 1)
		equal(t, "the same session", r.bring("n1", 0).ID(), s.ID())
		r.Do(s, on("b", "elsewhere"))
		r.Do(s, on("a", "go on"))
		r.bring("n1", 0)
		r.Do(s, on("a", "ours"))
		r.a.person("n1", "go on", "=2")
		r.Do(s, on("b", "go on"))
		r.bring("n1", 1)
		r.bring("n1", 0)
		equal(t, "conversation", said(t, s), []string{
			"go on", "=1", "elsewhere", "=re: elsewhere", "go on", "=re: go on", "ours", "=re: ours", "go on", "=re: go on", "go on", "=2",
		})

		// Each harness hears of what it has missed, and of nothing else.
		r.Do(s, on("a", "last"))
		holds(t, r.a.lastTurn().Context, "re: go on")
		lacks(t, r.a.lastTurn().Context, ">2<")
		r.Do(s, on("b", "last"))
		holds(t, r.b.lastTurn().Context, ">2<")
	})
}

func TestANativeSessionOfReinsIsRecognised(t *testing.T) {
	withAndWithoutTimes(t, func(t *testing.T, r importRig) {
		s := r.Begin(reins.Settings{Harness: "b"})
		r.Ask(s, "one")
		r.Do(s, on("a", "two"))
		equal(t, "the session", r.bring("a1", 0).ID(), s.ID())
		r.a.person("a1", "three", "=3")
		must(s.Compact(r.Ctx, reins.Settings{})) // which drops the binding
		r.Do(s, on("b", "four"))
		r.bring("a1", 1)
		equal(t, "conversation", said(t, s), []string{"one", "=re: one", "two", "=re: two", "four", "=re: four", "three", "=3"})

		equal(t, "error", s.Delete(r.Ctx), nil)
		equal(t, "with no session left", said(t, r.bring("a1", 2)), []string{"two", "=re: two", "three", "=3"})
	})
}

func TestARunThatFailedOverAndBackIsNotImported(t *testing.T) {
	withAndWithoutTimes(t, func(t *testing.T, r importRig) {
		const brief = 500 * time.Millisecond
		r.a.prompt = acts(editing("first.go", refuse(event.CodeRateLimited, brief)), answering("Finished."))
		r.b.prompt = acts(answering("ok"), editing("second.go", limited))
		s := r.Begin(reins.Settings{WaitForReset: true})
		r.Do(s, on("b", "one"))
		r.b.person("b1", "two", "=2")
		o := r.Do(s, reins.Prompt{Text: "three", Settings: reins.Settings{Harness: "a", Fallback: []string{"b"}}})
		equal(t, "switches", moves(o), []string{"b>a", "a>b rate_limited", "b>a rate_limited"})
		before := said(t, s)
		r.bring("a1", 0)
		r.bring("b1", 1)
		equal(t, "conversation", said(t, s), append(before, "two", "=2"))
	})
}

func TestAnUnfinishedTurnIsHandedOverAndLaterCompleted(t *testing.T) {
	r := stageImport(t)
	r.a.person("n1", "task", "$make")
	s := r.bring("n1", 1)
	holds(t, logTypes(t, s), "tool.completed run.failed")
	fork := must(s.Fork(r.Ctx, reins.ForkOptions{}))

	r.a.person("n1", "$make check", "=Done.")
	r.bring("n1", 1)
	equal(t, "conversation", said(t, s), []string{"task", "$make", "$make check", "=Done."})
	r.Ask(s, "thanks")
	equal(t, "once it has finished", r.a.history(), []string{"open n1"})

	r.Ask(fork, "carry on")
	equal(t, "while it may be running", r.a.history()[1], "open new")
	holds(t, r.a.lastTurn().Context, "shell: make (done)", "did not finish")
}

func TestARewoundSessionLosesAndRepeatsNothing(t *testing.T) {
	withAndWithoutTimes(t, func(t *testing.T, r importRig) {
		r.a.person("n1", "one", "=1", "two", "=2")
		s := r.bring("n1", 2)
		whole := r.a.kept["n1"]
		r.a.kept["n1"] = whole[:2:2]
		r.bring("n1", 0)
		r.a.kept["n1"] = whole
		r.bring("n1", 0)

		r.a.kept["n1"] = whole[:2:2]
		r.a.person("n1", "other", "=3")
		done := must(r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir}))
		holds(t, strings.Join(done.Notices, "\n"), "rewind")
		r.bring("n1", 0)
		equal(t, "conversation", said(t, s), []string{"one", "=1", "two", "=2", "other", "=3"})
	})
}

func TestAnyMixOfTurnsAndImportsKeepsEachTurnOnce(t *testing.T) {
	withAndWithoutTimes(t, func(t *testing.T, r importRig) {
		random := rand.New(rand.NewPCG(6, 2))
		r.a.person("n1", "first", "=ok")
		s, want := r.bring("n1", 1), []string{"first"}
		for i := range 40 {
			prompt := fmt.Sprint("p", random.IntN(3))
			switch random.IntN(4) {
			case 0:
				must(r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir, ID: "n1"}))
				continue
			case 1:
				r.a.person("n1", prompt, "$ls", fmt.Sprint("=", i))
			case 2:
				r.Do(s, on("a", prompt))
			case 3:
				r.Do(s, on("b", prompt))
			}
			want = append(want, prompt)
		}
		must(r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir, ID: "n1"}))
		got := slices.DeleteFunc(said(t, s), func(text string) bool { return strings.ContainsAny(text, "=$") })
		equal(t, "prompts", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
	})
}

func TestRacingImportsMakeOneSession(t *testing.T) {
	r := stageImport(t)
	r.a.person("n1", "one", "=1", "two", "=2")
	outcomes := make([]reins.Imported, 6)
	var racing sync.WaitGroup
	for i, other := range slices.Repeat([]*rig.Rig{r.Rig, r.Another(), r.Another()}, 2) {
		racing.Go(func() { outcomes[i] = must(other.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir})) })
	}
	racing.Wait()
	runs := 0
	for _, done := range outcomes {
		runs += done.Runs
	}
	equal(t, "runs", runs, 2)
	equal(t, "sessions", len(must(r.Sessions(r.Ctx, reins.SessionQuery{}))), 1)
	equal(t, "conversation", said(t, outcomes[0].Session), []string{"one", "=1", "two", "=2"})
}

func TestALargeImportGoesOnWhereItStoppedAndIsSearchedWhole(t *testing.T) {
	r := stageImport(t)
	want := []string{"one endless turn"}
	for i := range 30 {
		want = append(want, fmt.Sprintf("=%s Word%d.", strings.Repeat("é", 50_000), i))
	}
	r.a.file("n1", want...)
	r.a.failAfter = 25
	done, err := r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir})
	holds(t, fmt.Sprint(err), "on fire")
	types := logTypes(t, done.Session)
	equal(t, "some whole runs are in", strings.HasSuffix(types, "run.completed"), true)

	r.a.failAfter = 0
	s := must(r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir})).Session
	equal(t, "it has each message once", slices.Equal(said(t, s), want), true)

	r.a.file("n2", want...)
	must(must(r.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir, ID: "n2"})).Session.Fork(r.Ctx, reins.ForkOptions{}))
	equal(t, "found, with the fork", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "word0. word29."}))), 3)
	equal(t, "found", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Search: "word30"}))), 0)
}

func TestAnImportWaitsForNoRunAndEvictsAWarmHarness(t *testing.T) {
	r := stageImport(t)
	r.a.person("n1", "one", "=1")
	s := r.bring("n1", 1)
	running := r.Submit(s, reins.Prompt{Text: "wait"})
	rig.Await[event.MessageDelta](r.Rig, running)
	other := r.Another()
	_, err := other.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir})
	is(t, err, reins.ErrBusy)
	equal(t, "error", running.Cancel(r.Ctx), nil)
	r.Finish(running)

	r.a.person("n1", "two", "=2")
	equal(t, "runs", must(other.Import(r.Ctx, reins.ImportOptions{Dir: r.Bed.Dir})).Runs, 1)
	r.Ask(s, "three")
	equal(t, "a", r.a.history(), []string{"open n1", "release", "open n1"})
	equal(t, "handover", r.a.lastTurn().Context, "")
}

func TestTheLatestBringsAllOfItsSessionUpToDate(t *testing.T) {
	r := stageImport(t)
	r.b.person("old", "unrelated", "=0")
	r.a.person("n1", "one", "=1")
	s := r.bring("", 1)
	r.a.person("n1", "two", "=2")
	r.Do(s, on("b", "three"))
	equal(t, "the session", r.bring("", 1).ID(), s.ID())
	holds(t, strings.Join(said(t, s), " "), "two =2")
}

func TestCostFromBeforeAnImportIsNotCharged(t *testing.T) {
	r := stageImport(t)
	total := 10.0
	r.a.prompt = func(_ context.Context, _ *conn, t *driver.Turn) error {
		total++
		say(t, "ok")
		t.Total(event.Usage{CostUSD: new(total)})
		return nil
	}
	r.a.person("n1", "one", "=1")
	s := r.bring("n1", 1)
	equal(t, "the first run", r.Ask(s, "two").Usage.CostUSD, nil)
	equal(t, "the second", r.Ask(s, "three").Usage.CostUSD, new(1.0))
}

func TestImportNamesWhatIsWrong(t *testing.T) {
	r := stageImport(t)
	try := func(opts reins.ImportOptions, want string) {
		t.Helper()
		if opts.Dir == "" {
			opts.Dir = r.Bed.Dir
		}
		_, err := r.Import(r.Ctx, opts)
		is(t, err, reins.ErrInvalid)
		holds(t, fmt.Sprint(err), want)
	}
	try(reins.ImportOptions{}, "there is no session")
	r.a.person("n1", "one")
	r.b.person("n1", "one")
	r.b.person("n2", "two")
	try(reins.ImportOptions{ID: "n1"}, "give the harness")
	try(reins.ImportOptions{ID: "n", Harness: "b"}, "the whole id")
	try(reins.ImportOptions{ID: "x", Harness: "b"}, `b has no session "x"`)
	try(reins.ImportOptions{Harness: "c"}, `"c"`)
	try(reins.ImportOptions{Dir: r.Bed.Path("absent")}, "is not a folder")
	try(reins.ImportOptions{Name: "two\nlines"}, "one line")
	try(reins.ImportOptions{ID: "n2", Export: strings.NewReader("{}")}, "not both")
	equal(t, "sessions", len(must(r.Sessions(r.Ctx, reins.SessionQuery{}))), 0)
}
