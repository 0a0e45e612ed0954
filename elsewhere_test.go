//go:build postgres

package reins_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
	"github.com/reins/reins/internal/testbed/rig"
)

// twoHomes returns a runtime for each puppet, on one database.
func twoHomes(t *testing.T, first, second *puppet) (a, b *rig.Rig) {
	t.Parallel()
	url := pgtest.URL(t)
	return tenant(t, url, 0, first), tenant(t, url, 0, second)
}

// hide makes a folder one that this machine lacks, until the test calls reveal.
func hide(dir string) (reveal func()) {
	must(0, os.Rename(dir, dir+".hidden"))
	return func() { must(0, os.Rename(dir+".hidden", dir)) }
}

func TestSharedSessionMovesBetweenHomesByHandover(t *testing.T) {
	first, second := &puppet{}, &puppet{claims: native(driver.ImageInput), begun: 10}
	a, b := twoHomes(t, first, second)
	s := a.Begin(reins.Settings{})
	equal(t, "home at first", record(b, s).Home, process(a).Home())
	a.Do(s, reins.Prompt{Text: "apple", Attachments: []reins.Attachment{{Name: "a.png", MediaType: "image/png", Data: []byte("picture")}}})
	there := b.Find(s.ID())
	_, _, err := there.NativeCommand(b.Ctx, "")
	holds(t, fmt.Sprint(err), "no copy of this session in this home")

	b.Ask(there, "berry")
	holds(t, second.lastTurn().Context, ">re: apple<")
	image := second.lastTurn().Images[0]
	holds(t, image.Path, b.Bed.ReinsHome)
	equal(t, "the image", b.Bed.ReadFile(image.Path), "picture")
	equal(t, "home", record(a, s).Home, process(b).Home())

	a.Ask(s, "cherry")
	holds(t, first.lastTurn().Context, ">berry<")
	lacks(t, first.lastTurn().Context, "apple")
	equal(t, "the first home's", first.history(), []string{"open new", "release", "open a1"})

	b.Ask(must(there.Fork(b.Ctx, reins.ForkOptions{})), "date")
	holds(t, second.lastTurn().Context, ">berry<", ">cherry<")
	equal(t, "the second home's", second.history(), []string{"open new", "release", "open new"})
}

func TestSharedCheckpointsStayInTheirHome(t *testing.T) {
	second := scripting()
	a, b := twoHomes(t, scripting(), second)
	s := a.Begin(reins.Settings{})
	there := b.Find(s.ID())
	one := runOf(a.Ask(s, "echo 1 >one"))
	_, err := there.Undo(b.Ctx, reins.UndoOptions{})
	is(t, err, reins.ErrNoCheckpoints)
	holds(t, fmt.Sprint(err), one, a.Bed.ReinsHome)

	two := runOf(b.Ask(there, "echo 2 >two"))
	_, err = there.Diff(b.Ctx, reins.DiffOptions{})
	holds(t, fmt.Sprint(err), one, a.Bed.ReinsHome)
	_, err = s.Fork(a.Ctx, reins.ForkOptions{Run: two, Worktree: true})
	holds(t, fmt.Sprint(err), two, b.Bed.ReinsHome)
	equal(t, "each home's own", []string{diffOf(a, s, one), diffOf(b, there, two)}, []string{"added one", "added two"})
	must(there.Undo(b.Ctx, reins.UndoOptions{}))
	equal(t, "files", []bool{a.Bed.Exists("one"), a.Bed.Exists("two")}, []bool{true, false})

	left := func() []string {
		return append(must(filepath.Glob(filepath.Join(a.Bed.ReinsHome, "checkpoints", "*", "objects"))),
			must(filepath.Glob(filepath.Join(a.Bed.ReinsHome, "sessions", "*")))...)
	}
	equal(t, "what the first home has", len(left()), 2)
	is(t, there.Delete(b.Ctx), nil)
	must(backstage.Of(a.Runtime).Sweep(a.Ctx))
	equal(t, "what is left there", left(), nil)
}

func TestSharedDeleteSparesTheCheckpointsOfTheHomesOtherStore(t *testing.T) {
	t.Parallel()
	bed, drivers := testbed.New(t), []driver.Driver{scripting()}
	both := []*rig.Rig{
		rig.Open(t, bed, reins.Options{Drivers: drivers, Database: reins.NoDatabase}),
		rig.Open(t, bed, reins.Options{Drivers: drivers, Database: pgtest.URL(t)}),
	}
	for i, r := range both {
		other := both[1-i]
		kept, doomed := r.Begin(reins.Settings{}), other.Begin(reins.Settings{})
		r.Ask(kept, fmt.Sprint("echo kept >kept", i))
		other.Ask(doomed, fmt.Sprint("echo doomed >doomed", i))
		is(t, doomed.Delete(r.Ctx), nil)
		equal(t, "diff", diffOf(r, kept, ""), fmt.Sprint("added kept", i))
	}
}

func TestSharedHomeStillPrunesTheCheckpointsOfItsOwnStore(t *testing.T) {
	t.Parallel()
	bed, drivers := testbed.New(t), []driver.Driver{scripting()}
	both := []*rig.Rig{
		rig.Open(t, bed, reins.Options{Drivers: drivers, Database: pgtest.URL(t)}),
		rig.Open(t, bed, reins.Options{Drivers: drivers, Database: reins.NoDatabase}),
	}
	for i, r := range both {
		s := r.Begin(reins.Settings{})
		r.Ask(s, fmt.Sprint("echo doomed >doomed", i))
		objects := filepath.Join(backstage.UpkeepOf(r.Runtime).DataDir, "checkpoints", "*", "objects")
		equal(t, "repositories with checkpoints", len(must(filepath.Glob(objects))), 1)
		is(t, s.Delete(r.Ctx), nil)
		equal(t, "repositories after the delete", len(must(filepath.Glob(objects))), 0)
	}
}

func TestSharedWorktreeOfAnotherMachineIsLeftAlone(t *testing.T) {
	a, b := twoHomes(t, scripting(), scripting())
	s := must(a.NewSession(a.Ctx, reins.SessionOptions{Dir: a.Bed.Dir, Worktree: true}))
	a.Ask(s, "echo work >file")
	there := b.Find(s.ID())
	equal(t, "on the same machine", listed(must(there.DiffWorktree(b.Ctx, reins.DiffOptions{})).Files), "added file")

	reveal := hide(filepath.Join(a.Bed.ReinsHome, "worktrees"))
	_, diffErr := there.DiffWorktree(b.Ctx, reins.DiffOptions{})
	_, mergeErr := there.MergeWorktree(b.Ctx)
	_, forkErr := there.Fork(b.Ctx, reins.ForkOptions{})
	for _, err := range []error{diffErr, mergeErr, forkErr, there.Delete(b.Ctx), b.Do(there, reins.Prompt{Text: "true"}).Err} {
		holds(t, fmt.Sprint(err), "belongs to the Reins home "+a.Bed.ReinsHome)
	}
	equal(t, "state", must(there.Info(b.Ctx)).Worktree.State, reins.WorktreePresent)
	equal(t, "home", record(b, s).Home, process(a).Home())
	reveal()
	equal(t, "the work", listed(must(s.DiffWorktree(a.Ctx, reins.DiffOptions{})).Files), "added file")

	hide(filepath.Join(a.Bed.ReinsHome, "worktrees"))
	is(t, there.DiscardWorktree(b.Ctx, reins.DiscardOptions{Force: true}), nil)
	holds(t, b.Ask(there, "true").Notices("worktree"), "has a new one")
}

func TestSharedWorkspaceThatThisMachineLacks(t *testing.T) {
	a, b := twoHomes(t, &puppet{}, &puppet{})
	s := a.Begin(reins.Settings{})
	there := b.Find(s.ID())
	defer hide(a.Bed.Dir)()
	_, diffErr := there.Diff(b.Ctx, reins.DiffOptions{})
	for _, err := range []error{diffErr, b.Do(there, reins.Prompt{Text: "go"}).Err} {
		holds(t, fmt.Sprint(err), "lacks the workspace", a.Bed.Dir, a.Bed.ReinsHome)
	}
	equal(t, "home", record(b, s).Home, process(a).Home())
}

func TestSharedCooldownIsThatOfOneHomesLogin(t *testing.T) {
	a, b := twoHomes(t, &puppet{prompt: refuse(event.CodeRateLimited, time.Hour)}, &puppet{})
	equal(t, "code", a.Do(a.Begin(reins.Settings{}), reins.Prompt{Text: "go"}).Code(), event.CodeRateLimited)
	b.Ask(b.Begin(reins.Settings{}), "go")
	cooling := func(r *rig.Rig) bool { return must(r.Probe(r.Ctx, "a"))[0].Cooldown != nil }
	equal(t, "cooling", []bool{cooling(a), cooling(b)}, []bool{true, false})
}

func TestSharedNativeIDsOfTwoHomesAreAlikeOnlyByChance(t *testing.T) {
	first, second := newArchivist("a"), newArchivist("a")
	a, b := twoHomes(t, first.puppet, second.puppet)
	first.person("1", "apple", "=red")
	second.person("1", "berry", "=blue")
	opts := reins.ImportOptions{Dir: a.Bed.Dir, Harness: "a", ID: "1"}
	equal(t, "new sessions", []bool{must(a.Import(a.Ctx, opts)).New, must(b.Import(b.Ctx, opts)).New}, []bool{true, true})
	equal(t, "again", must(b.Import(b.Ctx, opts)).New, false)
}
