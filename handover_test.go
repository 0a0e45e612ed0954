package reins_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestSwitchHandsOverExactlyTheMissedTurns(t *testing.T) {
	a, b := &puppet{}, &puppet{name: "b"}
	r, s := stage(t, reins.Options{}, a, b)
	r.Do(s, reins.Prompt{Text: "apple", Settings: reins.Settings{Model: "big"}})

	o := r.Do(s, on("b", "berry"))
	equal(t, "switch", rig.All[event.HarnessSwitched](o), []event.HarnessSwitched{{From: "a", To: "b", Turns: 1}})
	holds(t, b.lastTurn().Context, ">apple<", ">re: apple<")
	equal(t, "b's model", b.lastTurn().Model, "")
	r.Ask(s, "banana")
	equal(t, "b's next context", b.lastTurn().Context, "")

	o = r.Do(r.Restart(s), on("a", "cherry"))
	equal(t, "switch", rig.All[event.HarnessSwitched](o), []event.HarnessSwitched{{From: "b", To: "a", Resumed: true, Turns: 2}})
	holds(t, a.lastTurn().Context, ">berry<", ">banana<")
	lacks(t, a.lastTurn().Context, "apple", "cherry")
	equal(t, "a's model", a.lastTurn().Model, "big")
	equal(t, "a's history", a.history(), []string{"open new", "release", "open a1"})
}

type injecting struct{ *conn }

func (c injecting) Inject(_ context.Context, history []driver.Message) error {
	c.record("inject %v", history)
	return nil
}

func TestHistoryGoesUnderRealRolesWhereItCan(t *testing.T) {
	b := &puppet{name: "b", extend: func(c *conn) driver.Conn { return injecting{c} }}
	r, s := stage(t, reins.Options{}, &puppet{}, b)
	r.Ask(s, "apple")
	r.Do(s, on("b", "berry"))
	r.Ask(s, "cherry")
	equal(t, "history", b.history(), []string{"open new", "inject [{false apple} {true re: apple}]"})
	equal(t, "context", b.sent()[0].Context, "")
}

func TestLostNativeSessionIsReplacedOnce(t *testing.T) {
	refuses := func(_ context.Context, _ *conn, nativeID string) error {
		if nativeID != "" {
			return driver.ErrSessionGone
		}
		return nil
	}
	secondTurn := func(err error) func(context.Context, *conn, *driver.Turn) error {
		return func(ctx context.Context, c *conn, t *driver.Turn) error {
			if len(c.sent()) == 2 {
				return err
			}
			return obey(ctx, c, t)
		}
	}
	for name, p := range map[string]*puppet{
		"at the resume":            {open: refuses},
		"at the prompt":            {prompt: secondTurn(driver.ErrSessionGone)},
		"by succeeding at nothing": {prompt: secondTurn(nil)},
	} {
		t.Run(name, func(t *testing.T) {
			r, s := stage(t, reins.Options{}, p)
			r.Ask(s, "apple")
			o := r.Ask(r.Restart(s), "berry")
			equal(t, "answer", o.Text, "re: berry")
			holds(t, o.Notices("session_lost"), "anew")
			holds(t, p.lastTurn().Context, ">apple<")
			equal(t, "history", p.history(), []string{"open new", "release", "open a1", "release", "open new"})
		})
	}
}

func TestSessionLostAfterOutputIsNotRunTwice(t *testing.T) {
	p := &puppet{prompt: func(_ context.Context, _ *conn, t *driver.Turn) error {
		say(t, "half")
		return driver.ErrSessionGone
	}}
	r, s := stage(t, reins.Options{}, p)
	equal(t, "code", r.Do(s, reins.Prompt{Text: "go"}).Code(), event.CodeError)
	equal(t, "turns", len(p.sent()), 1)
}

func TestFailedTurnIsHandedOverOnlyIfTheHarnessLacksIt(t *testing.T) {
	limited := driver.Errorf(event.CodeRateLimited, "429")
	for name, tt := range map[string]struct {
		err   error
		again bool
	}{
		"kept":     {limited, false},
		"not kept": {errors.Join(limited, driver.ErrNotKept), true},
		"crashed":  {driver.Errorf(event.CodeCrashed, "died"), true},
	} {
		t.Run(name, func(t *testing.T) {
			b := &puppet{name: "b", prompt: func(ctx context.Context, c *conn, t *driver.Turn) error {
				if t.Text == "berry" {
					return tt.err
				}
				return obey(ctx, c, t)
			}}
			r, s := stage(t, reins.Options{}, &puppet{}, b)
			r.Ask(s, "apple")
			r.Do(s, on("b", "berry"))
			if r.Ask(s, "cherry"); tt.again {
				holds(t, b.lastTurn().Context, ">apple<", ">berry<", "did not finish")
			} else {
				equal(t, "context", b.lastTurn().Context, "")
			}
		})
	}
}

func TestSlashCommandGoesAloneAndHistoryFollows(t *testing.T) {
	b := &puppet{name: "b"}
	r, s := stage(t, reins.Options{}, &puppet{}, b)
	r.Ask(s, "apple")
	r.Do(s, on("b", "/review main"))
	equal(t, "command", []any{b.lastTurn().Command, b.lastTurn().Context}, []any{true, ""})
	r.Ask(s, "/etc/hosts is wrong")
	equal(t, "a path is a command", b.lastTurn().Command, false)
	holds(t, b.lastTurn().Context, ">apple<")
	lacks(t, b.lastTurn().Context, "/review")
}

type forker struct{ *conn }

func forking(c *conn) driver.Conn { return forker{c} }

func (f forker) Fork(_ context.Context, nativeID string) error {
	f.record("fork %s", nativeID)
	f.identify()
	return nil
}

func TestFork(t *testing.T) {
	for name, tt := range map[string]struct {
		extend      func(*conn) driver.Conn
		parentMoves bool
		want        string
	}{
		"native":                        {forking, false, "fork a1"},
		"by handover":                   {nil, false, "open new"},
		"after the parent has moved on": {forking, true, "open new"},
	} {
		t.Run(name, func(t *testing.T) {
			p := &puppet{extend: tt.extend}
			r, s := stage(t, reins.Options{}, p)
			r.Ask(s, "apple")
			fork := must(s.Fork(r.Ctx, reins.ForkOptions{Name: "branch"}))
			if tt.parentMoves {
				r.Ask(s, "berry")
			}
			r.Ask(fork, "cherry")
			equal(t, "history", p.history(), []string{"open new", tt.want})
			equal(t, "handed over", strings.Contains(p.lastTurn().Context, ">apple<"), tt.want == "open new")
			lacks(t, p.lastTurn().Context, "berry")
			equal(t, "messages", len(must(fork.Messages(r.Ctx))), 4)
			equal(t, "origin", must(fork.Info(r.Ctx)).ForkedFrom, s.ID())

			r.Ask(r.Restart(fork), "damson")
			equal(t, "the fork's own session", p.history()[len(p.history())-1], "open a2")
		})
	}
}

func TestForkLeavesOutTheRunningTurn(t *testing.T) {
	p := &puppet{extend: forking}
	r, s := stage(t, reins.Options{}, p)
	r.Ask(s, "apple")
	rig.Await[event.MessageDelta](r, r.Submit(s, reins.Prompt{Text: "wait"}))
	r.Ask(must(s.Fork(r.Ctx, reins.ForkOptions{})), "berry")
	holds(t, p.lastTurn().Context, ">apple<")
	lacks(t, p.lastTurn().Context, "wait")
}

type compacting struct{ *conn }

func (compacting) Compact(_ context.Context, s driver.Sink) error {
	s.Emit(event.ContextCompacted{Before: 9, After: 1})
	return nil
}

func TestCompact(t *testing.T) {
	for name, tt := range map[string]struct {
		puppet *puppet
		want   event.ContextCompacted
	}{
		"native": {
			&puppet{claims: native(driver.Compaction), extend: func(c *conn) driver.Conn { return compacting{c} }},
			event.ContextCompacted{Before: 9, After: 1},
		},
		"by handover": {&puppet{}, event.ContextCompacted{ByHandover: true}},
	} {
		t.Run(name, func(t *testing.T) {
			r, s := stage(t, reins.Options{}, tt.puppet)
			r.Bed.WriteFile("AGENTS.md", "Use tabs.")
			r.Ask(s, "apple")
			o := r.Finish(must(s.Compact(r.Ctx, reins.Settings{})))
			equal(t, "compacted", rig.All[event.ContextCompacted](o), []event.ContextCompacted{tt.want})
			r.Ask(s, "berry")
			equal(t, "handed over", strings.Contains(tt.puppet.lastTurn().Context, ">apple<"), tt.want.ByHandover)
			holds(t, tt.puppet.lastTurn().Context, "Use tabs.")
		})
	}
}

type instructed struct{ *conn }

func (c instructed) Instruct(text string)     { c.record("instruct %s", text) }
func (instructed) InstructionFiles() []string { return []string{"CLAUDE.md"} }

func TestInstructionsAreToldOnceAndAgainWhenTheyChange(t *testing.T) {
	a, b := &puppet{}, &puppet{name: "b", extend: func(c *conn) driver.Conn { return instructed{c} }}
	r, s := stage(t, reins.Options{}, a, b)
	r.Bed.WriteFile("AGENTS.md", "Use tabs.")
	r.Bed.WriteFile("CLAUDE.md", "Be brief.")
	is(t, s.Configure(r.Ctx, func(s *reins.Settings) { s.Instructions = "Speak French." }), nil)

	r.Ask(s, "one")
	holds(t, a.lastTurn().Context, "Use tabs.", "Be brief.", "Speak French.")
	r.Ask(s, "two")
	equal(t, "second context", a.lastTurn().Context, "")

	r.Do(s, on("b", "three"))
	holds(t, b.history()[0], "Use tabs.", "Speak French.")
	lacks(t, b.history()[0]+b.lastTurn().Context, "Be brief.")
	lacks(t, b.lastTurn().Context, "Use tabs.")

	r.Bed.WriteFile("AGENTS.md", "Use spaces.")
	r.Ask(r.Restart(s), "four")
	equal(t, "standing instructions", b.history()[3], b.history()[0])
	holds(t, b.lastTurn().Context, "replace", "Use spaces.")
}

func TestAttachmentsTravel(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n pixels"
	a, b, c := &puppet{claims: native(driver.ImageInput, driver.FileInput)}, &puppet{name: "b"}, &puppet{name: "c", claims: native(driver.ImageInput)}
	r, s := stage(t, reins.Options{}, a, b, c)
	o := r.Do(s, reins.Prompt{Text: "look", Attachments: []reins.Attachment{
		{Name: "../../shot.png", Data: []byte(png)}, {Name: "notes.txt", Data: []byte("hello")}, {Name: ".."},
	}})
	image, file := a.lastTurn().Images[0], a.lastTurn().Files[0]
	equal(t, "sent", []string{image.Name, image.MediaType, file.MediaType, string(file.Data)}, []string{"shot.png", "image/png", "text/plain", "hello"})
	equal(t, "on disk", string(must(os.ReadFile(image.Path))), png)
	equal(t, "stored", string(must(s.Attachment(r.Ctx, rig.All[event.MessageUser](o)[0].Attachments[0]))), png)

	r.Do(s, on("b", "again"))
	holds(t, b.lastTurn().Context, image.Path, file.Path)
	r.Do(s, on("c", "again"))
	equal(t, "the image", string(c.lastTurn().Images[0].Data), png)
	holds(t, c.lastTurn().Context, file.Path)
}
