package reins_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
)

type commands = []driver.SlashCommand

// offering returns a puppet that offers those as it opens, and after that only
// the one that a prompt names.
func offering(name string, offered commands) *puppet {
	return &puppet{
		name: name,
		open: func(_ context.Context, c *conn, _ string) error {
			c.Host.Offer(offered)
			return nil
		},
		prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
			if t.Command {
				c.Host.Offer(commands{{Name: t.Text}})
			}
			return obey(ctx, c, t)
		},
	}
}

func TestCommandsAreThoseThatThePresentHarnessLastOffered(t *testing.T) {
	ofA, ofB := commands{{Name: "review", Description: "Review", Hint: "[branch]"}}, commands{{Name: "init"}}
	r, s := stage(t, reins.Options{}, offering("a", ofA), offering("b", ofB))
	equal(t, "before the start", len(must(s.Commands(r.Ctx))), 0)
	r.Ask(s, "apple")
	equal(t, "in another process", must(r.Another().Find(s.ID()).Commands(r.Ctx)), ofA)
	equal(t, "in a fork", must(must(s.Fork(r.Ctx, reins.ForkOptions{})).Commands(r.Ctx)), ofA)

	r.Do(s, on("b", "banana"))
	equal(t, "after a switch", must(s.Commands(r.Ctx)), ofB)
	r.Ask(s, "/kit.plan")
	s = r.Restart(s)
	equal(t, "after a change and a restart", must(s.Commands(r.Ctx)), commands{{Name: "kit.plan"}})

	equal(t, "configuring", s.Configure(r.Ctx, func(v *reins.Settings) { v.Harness = "a" }), nil)
	equal(t, "back on the first", must(s.Commands(r.Ctx)), ofA)
}

func TestCommandsAreCleanedAndBounded(t *testing.T) {
	offered := commands{
		{Name: "b", Description: " two\n\tlines\x1b[2J\u202e \xff", Hint: strings.Repeat("é", 1<<20)},
		{Name: "/a:x"}, {Name: "b", Description: "again"},
		{Name: ""}, {Name: "two words"}, {Name: "line\n"}, {Name: "a/b"}, {Name: ".."}, {Name: "<b>"}, {Name: strings.Repeat("a", 101)},
	}
	for i := range 10_000 {
		offered = append(offered, driver.SlashCommand{Name: fmt.Sprint("z", i)})
	}
	r, s := stage(t, reins.Options{}, offering("a", offered))
	r.Ask(s, "apple")
	got := must(s.Commands(r.Ctx))
	equal(t, "number", len(got), 500)
	equal(t, "the first", got[:3], commands{
		{Name: "a:x"}, {Name: "b", Description: "two lines [2J \ufffd", Hint: strings.Repeat("é", 199) + "…"}, {Name: "z0"},
	})
}
