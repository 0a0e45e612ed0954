//go:build unix

package reins_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

// scripting runs each prompt as a shell script, and then waits if that ends with "# wait".
func scripting() *puppet {
	return &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		script, _, _ := strings.Cut(t.Text, "#")
		cmd := exec.CommandContext(ctx, "sh", "-ec", strings.TrimPrefix(script, "/compact"))
		cmd.Dir = c.Dir
		err := cmd.Run()
		if say(t, "done"); strings.HasSuffix(t.Text, "# wait") {
			<-ctx.Done()
			return ctx.Err()
		}
		return err
	}}
}

func listed(files []event.FileChange) string {
	var names []string
	for _, f := range files {
		names = append(names, fmt.Sprint(f.Status, " ", f.Path))
	}
	return strings.Join(names, ", ")
}

// changedBy returns what the event just before a run's ending lists.
func changedBy(o rig.Outcome) string {
	changed, _ := o.Events[len(o.Events)-2].Data.(event.FilesChanged)
	return listed(changed.Files)
}

func diffOf(r *rig.Rig, s *reins.Session, run string) string {
	return listed(must(s.Diff(r.Ctx, reins.DiffOptions{Run: run})).Files)
}

func runOf(o rig.Outcome) string { return o.Events[0].Run }

func TestChangesAreLoggedHoweverARunEnds(t *testing.T) {
	r, s := stage(t, reins.Options{}, scripting())
	equal(t, "completed", changedBy(r.Ask(s, "echo >a")), "added a")
	equal(t, "failed", changedBy(r.Do(s, reins.Prompt{Text: "echo >b; false"})), "added b")
	run := r.Submit(s, reins.Prompt{Text: "rm a # wait"})
	rig.Await[event.MessageDelta](r, run)
	_, err := s.Undo(r.Ctx, reins.UndoOptions{})
	is(t, err, reins.ErrBusy)
	_, err = s.Diff(r.Ctx, reins.DiffOptions{Run: run.ID()})
	is(t, err, reins.ErrBusy)
	equal(t, "the session's so far", diffOf(r, s, ""), "added b")
	must(0, run.Cancel(r.Ctx))
	equal(t, "cancelled", changedBy(r.Finish(run)), "deleted a")
	equal(t, "with no change", len(rig.All[event.FilesChanged](r.Ask(s, "true"))), 0)
}

func TestDiffAndUndoLeaveTheUsersOwnWork(t *testing.T) {
	p := scripting()
	r, s := stage(t, reins.Options{}, p)
	r.Bed.WriteFile("a", "0\n")
	first := runOf(r.Ask(s, "echo 1 >a"))
	r.Bed.WriteFile("mine", "mine\n")
	second := runOf(r.Ask(s, "echo 2 >a; echo 2 >b"))
	equal(t, "the session's diff", diffOf(r, s, ""), "modified a, added b")
	holds(t, must(s.Diff(r.Ctx, reins.DiffOptions{Run: first})).Patch, "-0\n+1\n")

	undone := must(s.Undo(r.Ctx, reins.UndoOptions{}))
	equal(t, "the undo", []any{listed(undone.Files), undone.Runs, r.Bed.ReadFile("a")}, []any{"modified a, deleted b", []string{second}, "1\n"})
	equal(t, "the session's diff", diffOf(r, s, ""), "modified a")
	equal(t, "the undone run's", diffOf(r, s, second), "modified a, added b")
	redone := must(s.Undo(r.Ctx, reins.UndoOptions{}))
	equal(t, "the undo of that", []any{redone.Redone, r.Bed.ReadFile("b")}, []any{[]string{second}, "2\n"})

	r.Bed.WriteFile("b", "edited\n")
	_, err := s.Undo(r.Ctx, reins.UndoOptions{Run: first})
	conflict, _ := errors.AsType[*reins.ConflictError](err)
	equal(t, "the refusal", []any{conflict, r.Bed.ReadFile("a")}, []any{&reins.ConflictError{Paths: []string{"b"}}, "2\n"})
	equal(t, "the forced undo", must(s.Undo(r.Ctx, reins.UndoOptions{Run: first, Force: true})).Runs, []string{first, second})
	equal(t, "the files", []any{r.Bed.ReadFile("a"), r.Bed.Exists("b"), r.Bed.ReadFile("mine")}, []any{"0\n", false, "mine\n"})

	r.Ask(s, "/compact") // which goes alone
	r.Ask(s, "true")
	holds(t, p.lastTurn().Context, "The user undid changes", `"a", "b"`)
	r.Ask(s, "true")
	equal(t, "the next context", p.lastTurn().Context, "")

	must(s.Undo(r.Ctx, reins.UndoOptions{}))
	equal(t, "what was forced away", r.Bed.ReadFile("b"), "edited\n")
}

func TestAnUndoIsLoggedWhoeverOwnsTheSession(t *testing.T) {
	r, s := stage(t, reins.Options{}, scripting())
	other := r.Another()
	r.Ask(s, "echo >a")
	for i, undo := range []func() *reins.Session{
		func() *reins.Session { return s },
		func() *reins.Session { return other.Find(s.ID()) },
		func() *reins.Session { return r.Restart(s) },
	} {
		s := undo()
		restored := must(s.Undo(r.Ctx, reins.UndoOptions{}))
		var logged []event.Data
		for e, err := range s.Events(r.Ctx, 0) {
			if must(0, err); e.Run == "" {
				logged = append(logged, e.Data)
			}
		}
		equal(t, "the undos logged", len(logged), i+1)
		equal[event.Data](t, "the last", logged[i], restored)
	}
}

func TestWhereThereAreNoCheckpoints(t *testing.T) {
	for want, prepare := range map[string]func(*rig.Rig){
		"is not in a git repository": func(r *rig.Rig) { must(0, os.RemoveAll(r.Bed.Path(".git"))) },
		"checkpoints = false": func(r *rig.Rig) {
			r.Bed.WriteFile(filepath.Join(r.Bed.ReinsHome, "config.toml"), "checkpoints = false")
		},
	} {
		t.Run(want, func(t *testing.T) {
			r, s := stage(t, reins.Options{}, scripting())
			prepare(r)
			s = r.Restart(s)
			o := r.Ask(s, "echo >a")
			equal(t, "the run", []any{changedBy(o), o.Notices("checkpoint")}, []any{"", ""})
			equal(t, "our folder", r.Bed.Exists(filepath.Join(r.Bed.ReinsHome, "checkpoints")), false)
			_, diffErr := s.Diff(r.Ctx, reins.DiffOptions{})
			_, undoErr := s.Undo(r.Ctx, reins.UndoOptions{})
			for _, err := range []error{diffErr, undoErr} {
				is(t, err, reins.ErrNoCheckpoints)
				holds(t, err.Error(), "no checkpoints", want)
			}
		})
	}
}

func TestAPlanHasACheckpointOnlyOnceAccepted(t *testing.T) {
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if say(t, "ok"); c.Policy.Permission != driver.ReadOnly {
			return os.WriteFile(filepath.Join(c.Dir, "a"), nil, 0o600)
		}
		t.Ask(ctx, event.RequestOpened{Kind: event.Plan, Plan: t.Text})
		return nil
	}}
	r, _ := stage(t, reins.Options{Ask: func(_ context.Context, request event.RequestOpened) reins.Reply {
		return reins.Reply{Decision: event.Decision(request.Plan)}
	}}, p)
	s := r.Begin(reins.Settings{Mode: reins.ModePlan})
	r.Ask(s, "deny")
	equal(t, "our folder", r.Bed.Exists(filepath.Join(r.Bed.ReinsHome, "checkpoints")), false)
	equal(t, "the changes", changedBy(r.Ask(s, "accept")), "added a")
}

func TestAFailedSnapshotIsOnlyANotice(t *testing.T) {
	r, s := stage(t, reins.Options{}, scripting())
	holds(t, r.Ask(s, "echo >a; echo damaged >.git/index").Notices("checkpoint"), "could not be recorded", "git status")
	holds(t, r.Ask(s, "rm .git/index").Notices("checkpoint"), "has no checkpoint", "git status")
	equal(t, "once it is mended", changedBy(r.Ask(s, "echo >b; mkdir out")), "added b")

	r.Bed.WriteFile(".gitignore", "out\n")
	ignored := must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Path("out")}))
	holds(t, r.Ask(ignored, "echo >c").Notices("checkpoint"), "ignores this folder")
}

func TestSessionsThatShareACheckout(t *testing.T) {
	r, s := stage(t, reins.Options{}, scripting())
	r.Bed.WriteFile("sub/keep", "")
	below := must(r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Path("sub")}))
	equal(t, "from a subfolder", changedBy(r.Ask(below, "echo >a; echo 1 >../b")), "added b, added sub/a")
	equal(t, "one after the other", r.Ask(s, "echo >c").Notices("checkpoint"), "")
	must(below.Undo(r.Ctx, reins.UndoOptions{}))
	equal(t, "the files", []bool{r.Bed.Exists("b"), r.Bed.Exists("c")}, []bool{false, true})

	going := r.Submit(s, reins.Prompt{Text: "# wait"})
	rig.Await[event.MessageDelta](r, going)
	holds(t, r.Ask(below, "echo >d").Notices("checkpoint"), s.ID(), "at the same time")
}

func TestASubagentsChangesAreItsParents(t *testing.T) {
	r, s := stageHub(t, reins.Options{}, nil, newModel("a", map[string]func(*turn){
		"lead":  saying("agent_start", `{"harness":"a","prompt":"write"}`),
		"write": func(t *turn) { t.say(fmt.Sprint(os.WriteFile(filepath.Join(t.conn.Dir, "a"), nil, 0o600))) },
	}))
	o := r.Ask(s, "lead")
	equal(t, "the parent's changes", changedBy(o), "added a")
	_, err := r.Find(rig.All[event.AgentStarted](o)[0].Session).Undo(r.Ctx, reins.UndoOptions{})
	is(t, err, reins.ErrNoCheckpoints)
}

func TestCheckpointsGoWithTheLastSessionThatHoldsThem(t *testing.T) {
	r, s := stage(t, reins.Options{}, scripting())
	r.Bed.WriteFile("a", "0\n")
	r.Ask(s, "echo 1 >a")
	fork := must(s.Fork(r.Ctx, reins.ForkOptions{}))
	must(0, s.Delete(r.Ctx))
	must(fork.Undo(r.Ctx, reins.UndoOptions{}))
	equal(t, "the file", r.Bed.ReadFile("a"), "0\n")
	must(0, fork.Delete(r.Ctx))
	equal(t, "what is left", must(filepath.Glob(filepath.Join(r.Bed.ReinsHome, "checkpoints", "*", "*"))), nil)
}
