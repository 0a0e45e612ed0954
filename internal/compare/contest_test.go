//go:build unix

package compare

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
)

func TestBrokenEntrantsDoNotStopTheRest(t *testing.T) {
	g := newGround(t, `fallback = ["spare"]`, "wait_for_reset = true")
	before := testbed.Snapshot(t, g.Bed.Dir, g.Bed.Path(".git/index"), g.Bed.Path(".git/HEAD"))
	c := g.compare(g.plan("absent", "p:limited", "p:bad", "p:good/v1:8b"))

	same(t, states(c), []State{Broken, Broken, Failed, Passed})
	same(t, ranked(c), []string{"p:good/v1:8b", "p:bad", "absent", "p:limited"})
	same(t, []event.Code{c.Attempts[0].Error.Code, c.Attempts[1].Error.Code}, []event.Code{event.CodeNotInstalled, event.CodeRateLimited})
	winner := c.Attempts[3]
	same(t, []any{c.State, winner.Winner, winner.Answer, winner.Check.Output, *winner.Changes},
		[]any{Finished, true, "Done.", "good/v1:8b\n", DiffSize{1, 1, 0}})
	same(t, g.get(c.ID).Attempts, c.Attempts)
	same(t, testbed.Snapshot(t, g.Bed.Dir, g.Bed.Path(".git/index"), g.Bed.Path(".git/HEAD")), before)
}

func TestAHungRunAndAHungCheckRunOutOfTime(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:hung")
	p.Timeout = time.Millisecond
	same(t, g.compare(p).Attempts[0].Error.Code, event.CodeTimeout)

	// It exits with 0 when told to stop, and leaves a daemon, which the bed would find.
	p = g.plan("p:good")
	p.Check, p.CheckTimeout = `trap "exit 0" TERM; setsid sleep 300 & sleep 300 & wait`, 200*time.Millisecond
	a := g.compare(p).Attempts[0]
	same(t, []any{a.State, a.Check.TimedOut}, []any{Failed, true})
	g.Bed.AwaitNoProcesses()
}

func TestAttemptsStartAlikeAndAFewAtATime(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:good", "p:good2")
	p.Repeat, p.Parallel, p.Check = 2, 2, "grep two kept && test -e loose && ! test -e later"
	p.Begun = func(Comparison) {
		g.Bed.WriteFile("kept", "changed meanwhile\n")
		g.Bed.WriteFile("later", "")
	}
	c := g.compare(p)
	same(t, states(c), []State{Passed, Passed, Passed, Passed})
	if most, open := g.puppet.most.Load(), g.puppet.open.Load(); most > 2 || open > 0 {
		t.Errorf("%d harnesses ran at once and %d still do, want at most 2 and none", most, open)
	}
	sessions, err := g.Sessions(g.Ctx, reins.SessionQuery{Worktrees: true})
	must(t, err)
	same(t, len(sessions), 4)
}

func TestWhatACheckDoesIsNeitherCountedNorApplied(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:good")
	p.Tasks[0].Prompt = "out $(touch injected)"
	p.Check = "mkdir build; touch build/app run.log; echo more >>out; rm loose .gitignore; seq 9999; echo end >&2"
	c := g.compare(p)
	a := c.Attempts[0]
	same(t, *a.Changes, DiffSize{1, 1, 0})
	if out := a.Check.Output; len(out) != maxText || !strings.HasSuffix(out, "9999\nend\n") {
		t.Errorf("got %d bytes of output, ending %q", len(out), out[max(0, len(out)-20):])
	}

	_, err := g.Apply(g.Ctx, c.ID, "", false)
	must(t, err)
	same(t, g.git("status", "--short", "--ignored"), " M kept\n?? loose\n?? out\n")
	same(t, g.Bed.ReadFile("out"), "good\n")
	diff, err := g.Diff(c.ID, 1)
	must(t, err)
	same(t, diff.Files, []event.FileChange{{Path: "out", Status: event.FileAdded, Added: 1}})
}

func TestOnlyEditsAreAllowedUnasked(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:good", "p:shell")
	c := g.compare(p)
	same(t, states(c), []State{Passed, Failed})
	same(t, []any{c.Allow, c.Attempts[1].Denied, c.Attempts[1].Wanted}, []any{[]string{EditWorktree}, 1, []string{"shell:make test"}})
	info, err := g.Find(c.Attempts[0].Session).Info(g.Ctx)
	must(t, err)
	same(t, info.Settings, reins.Settings{Harness: "p", Model: "good"})

	p = g.plan("p:good")
	p.Settings.Permission = reins.Ask
	same(t, g.compare(p).Attempts[0].Wanted, []string{"edit:out"})

	p = g.plan("p:good")
	p.Tasks[0].Prompt = strings.Repeat("../", 20) + g.Bed.Path("escaped")
	same(t, []any{g.compare(p).Attempts[0].Denied, g.Bed.Exists("escaped")}, []any{1, false})
}

func TestAnotherProcessCancels(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:good", "p:hung", "p:good2")
	p.Parallel = 1
	c, err := g.Start(g.Ctx, p, func(err error) { t.Error(err) })
	must(t, err)
	other := NewArena(g.Another().Runtime, g.Bed.ReinsHome, g.Bed.Env)
	testbed.Await(t, "the second attempt", func() bool { return g.get(c.ID).Attempts[1].State == Running })
	refused(t, other.Discard(g.Ctx, c.ID, true), reins.ErrBusy, "still running")
	must(t, other.Cancel(c.ID))
	g.Wait()
	c = g.get(c.ID)
	same(t, append(states(c), c.State), []State{Passed, Cancelled, Cancelled, Cancelled})
	same(t, c.Attempts[0].Winner, true)
}

func TestApplyingTakesForceUnlessItIsSafe(t *testing.T) {
	g := newGround(t)
	p := g.plan("p:bad", "p:good", "p:good2")
	p.Tasks = append(p.Tasks, Task{Name: "second", Prompt: "other", Check: "grep bad other"})
	c := g.compare(p)
	apply := func(choice string, force bool) error {
		_, err := g.Apply(g.Ctx, c.ID, choice, force)
		return err
	}
	refused(t, apply("1", false), reins.ErrInvalid, "attempt 1 (p:bad) did not pass")
	refused(t, apply("7", false), reins.ErrInvalid, "from 1 to 6")
	refused(t, apply("q", false), reins.ErrInvalid, "one of p:bad, p:good, p:good2")
	g.Bed.WriteFile(filepath.Join(g.worktreeOf(c.Attempts[2]), "unchecked"), "")
	refused(t, apply("p:good2", false), reins.ErrInvalid, "has changed since it passed")

	g.Bed.WriteFile("out", "mine\n")
	if err := apply("2", false); err == nil || g.Bed.ReadFile("out") != "mine\n" {
		t.Errorf("a conflict gave the error %v, and left %q", err, g.Bed.ReadFile("out"))
	}
	must(t, os.Remove(g.Bed.Path("out")))
	must(t, apply("p:good", false))
	must(t, apply("p:bad", false)) // only the task that it passed
	same(t, []string{g.Bed.ReadFile("out"), g.Bed.ReadFile("other")}, []string{"good\n", "bad\n"})
	refused(t, apply("3", false), reins.ErrInvalid, "attempt 2 (p:good) is applied already")

	must(t, os.Remove(g.Bed.Path("out")))
	must(t, apply("1", true))
	same(t, g.Bed.ReadFile("out"), "bad\n")
}

func TestDiscardRemovesAllOrNothing(t *testing.T) {
	g := newGround(t)
	refs := g.git("for-each-ref")
	c := g.compare(g.plan("p:idle", "p:good", "p:bad"))
	refused(t, g.Discard(g.Ctx, c.ID, false), reins.ErrUnmerged, "attempt 2 (p:good) and attempt 3 (p:bad)")
	same(t, g.Bed.Exists(g.worktreeOf(c.Attempts[0])), true)

	must(t, g.Discard(g.Ctx, c.ID, true))
	_, err := g.Get(c.ID)
	refused(t, err, reins.ErrNotFound, c.ID)
	sessions, err := g.Sessions(g.Ctx, reins.SessionQuery{Worktrees: true})
	must(t, err)
	same(t, []any{len(sessions), g.git("for-each-ref"), strings.Count(g.git("worktree", "list"), "\n")}, []any{0, refs, 1})
}

func TestABadPlanLeavesNothing(t *testing.T) {
	g := newGround(t)
	for text, spoil := range map[string]func(*Plan){
		"no entrant":          func(p *Plan) { p.Entrants = nil },
		"names no harness":    func(p *Plan) { p.Entrants = []string{":good"} },
		`"sprae"`:             func(p *Plan) { p.Entrants = []string{"p", "sprae"} },
		"p is entered twice":  func(p *Plan) { p.Entrants = []string{"p", " p: "} },
		"no task":             func(p *Plan) { p.Tasks = nil },
		"task 2: the prompt":  func(p *Plan) { p.Tasks = append(p.Tasks, Task{Prompt: " "}) },
		"two tasks are named": func(p *Plan) { p.Tasks = append(p.Tasks, Task{Name: "task 1", Prompt: "x"}) },
		"over the limit":      func(p *Plan) { p.Repeat = 1 << 62 },
		"negative":            func(p *Plan) { p.Parallel = -1 },
		"exact rights":        func(p *Plan) { p.Settings.Exact = &reins.ExactRights{} },
		"nonsense":            func(p *Plan) { p.Settings.Allow = []string{"nonsense"} },
		"not in a git":        func(p *Plan) { p.Dir = g.Bed.Mkdir("plain") },
	} {
		p := g.plan("p:good", "p:bad")
		spoil(&p)
		_, err := g.Run(g.Ctx, p)
		refused(t, err, reins.ErrInvalid, text)
	}
	all, err := g.List()
	must(t, err)
	same(t, len(all)+strings.Count(g.git("worktree", "list"), "\n"), 1)
	_, err = g.Get("cmp_/../../x")
	refused(t, err, reins.ErrNotFound, "no comparison")
}
