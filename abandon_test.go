package reins_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

// giveUp makes the store refuse writes under a run that has another behind it, until mend is called.
func giveUp(t *testing.T) (p *puppet, r *rig.Rig, s *reins.Session, mend func(), first, queued *reins.Run) {
	broken := make(chan struct{})
	p = &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if t.Text != "first" {
			return obey(ctx, c, t)
		}
		say(t, "before")
		<-broken
		say(t, "after")
		<-ctx.Done()
		return ctx.Err()
	}}
	r, s = stage(t, reins.Options{Database: reins.NoDatabase}, p)
	first = r.Submit(s, reins.Prompt{Text: "first"})
	rig.Await[event.MessageDelta](r, first)
	queued = r.Submit(s, reins.Prompt{Text: "queued"})

	db := must(sql.Open("sqlite", "file:"+filepath.Join(r.Bed.ReinsHome, "reins.db")+"?_pragma=busy_timeout(60000)"))
	t.Cleanup(func() { _ = db.Close() })
	must(db.Exec(`CREATE TRIGGER a BEFORE UPDATE ON queue BEGIN SELECT RAISE(ABORT, 'no room'); END;
		CREATE TRIGGER b BEFORE UPDATE ON sessions BEGIN SELECT RAISE(ABORT, 'no room'); END`))
	close(broken)
	_, err := queued.Result(r.Ctx)
	holds(t, err.Error(), "no room")
	return p, r, s, func() { must(db.Exec(`DROP TRIGGER a; DROP TRIGGER b`)) }, first, queued
}

func TestRunsThatWereGivenUpStayStoppedAndNameTheCause(t *testing.T) {
	p, r, s, mend, first, queued := giveUp(t)
	mend()

	r.Ask(s, "next")
	o := r.Finish(first)
	equal(t, "code", o.Code(), event.CodeInterrupted)
	holds(t, o.Err.Error(), "no room")
	is(t, r.Finish(queued).Err, reins.ErrCancelled)
	equal(t, "turns", len(p.sent()), 2)
}

func TestARunThatWasGivenUpNamesTheCauseAfterItsProcessHasEnded(t *testing.T) {
	for _, cause := range []string{"no room", "the disk was full"} {
		t.Run(cause, func(t *testing.T) {
			p, r, s, mend, first, _ := giveUp(t)
			_ = r.Close() // it may fail, as the store does
			mend()
			notes := func() []string {
				return must(filepath.Glob(filepath.Join(r.Bed.ReinsHome, "*", s.ID(), "*.abandoned")))
			}
			equal(t, "notes", len(notes()), 1)
			if cause != "no room" { // a full disk takes a file's name, and not its text
				r.Bed.WriteFile(notes()[0], "")
			}
			next := rig.Open(t, r.Bed, reins.Options{Drivers: []driver.Driver{p}, Database: reins.NoDatabase})
			o := next.Finish(must(next.Session(next.Ctx, s.ID())).Run(first.ID()))
			equal(t, "code", o.Code(), event.CodeInterrupted)
			holds(t, o.Err.Error(), cause)
			_ = next.Close() // so that its owner is done
			equal(t, "notes left", len(notes()), 0)
		})
	}
}
