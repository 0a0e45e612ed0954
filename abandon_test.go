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

func TestRunsThatWereGivenUpStayStoppedAndNameTheCause(t *testing.T) {
	broken := make(chan struct{})
	p := &puppet{prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
		if t.Text != "first" {
			return obey(ctx, c, t)
		}
		say(t, "before")
		<-broken
		say(t, "after")
		<-ctx.Done()
		return ctx.Err()
	}}
	r, s := stage(t, reins.Options{Database: "none"}, p)
	first := r.Submit(s, reins.Prompt{Text: "first"})
	rig.Await[event.MessageDelta](r, first)
	queued := r.Submit(s, reins.Prompt{Text: "queued"})

	db := must(sql.Open("sqlite", "file:"+filepath.Join(r.Bed.ReinsHome, "reins.db")+"?_pragma=busy_timeout(60000)"))
	defer db.Close()
	must(db.Exec(`CREATE TRIGGER a BEFORE UPDATE ON queue BEGIN SELECT RAISE(ABORT, 'no room'); END;
		CREATE TRIGGER b BEFORE UPDATE ON sessions BEGIN SELECT RAISE(ABORT, 'no room'); END`))
	close(broken)
	_, err := queued.Result(r.Ctx)
	holds(t, err.Error(), "no room")
	must(db.Exec(`DROP TRIGGER a; DROP TRIGGER b`))

	r.Ask(s, "next")
	o := r.Finish(first)
	equal(t, "code", o.Code(), event.CodeInterrupted)
	holds(t, o.Err.Error(), "no room")
	is(t, r.Finish(queued).Err, reins.ErrCancelled)
	equal(t, "turns", len(p.sent()), 2)
}
