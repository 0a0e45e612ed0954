//go:build unix

package chat_test

import (
	"fmt"
	"testing"

	"github.com/reins/reins"
)

func TestTheChatIsAViewOfTheLog(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a")
	for i := range 11 {
		tty.enter(fmt.Sprintf("echo turn %d.", i+1))
		tty.finishes(i + 1)
	}
	second := u.chat("-c")
	second.shows("\nturn 11.", idle)
	counts(t, second.all(), 1, "Earlier turns: reins sessions show a", "\nturn 2.", "\nturn 11.")
	counts(t, second.all(), 0, "turn 1.")

	u.reins("run", "-s", "a", "-H", "other", "echo from afar")
	tty.shows("› echo from afar", "⇄ load → other", "\nfrom afar", idle, "other · ask")

	second.enter("permit edit")
	tty.shows(asking)
	second.shows(asking)
	third := u.chat("-s", "a") // which opens in mid-run
	third.shows("› permit edit", asking)
	third.enter("n not now")
	for _, each := range []*terminal{tty, second, third} {
		each.shows("✗ denied: not now", "permission: reject_once", idle)
		counts(t, each.all(), 1, "› permit edit")
	}
	second.enter("y") // as if it had lost the race
	second.shows("❯ y", "no longer open")

	u.reins("sessions", "delete", "a")
	tty.shows("The session has been deleted")
	tty.enter("echo anew")
	tty.shows("\nanew", idle)
}

func TestSettingsLastAsTheyDoForARun(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a")
	tty.enter("/harness")
	tty.shows("Harness ❯", "› load ✓")
	tty.enter("oth")
	tty.shows("other · ask")
	tty.enter("/perm") // which the menu completes
	tty.shows("› ask ✓")
	tty.press("Up", "Enter")
	tty.shows("other · auto")
	tty.enter("permit edit")
	tty.shows("permission: allow_once", idle, "other · auto")
	tty.press("BTab")
	tty.shows("plan mode")
	tty.write("/mode nonsense\r/model\r")
	tty.shows(`unknown mode "nonsense"`, "other lists no models")
	tty.enter("/quit")
	tty.exits(0)
	got := u.sessions()[0].Settings
	equal(t, fmt.Sprintf("%s %q %s", got.Harness, got.Permission, got.Mode), `other "" `+string(reins.ModePlan))
}

func TestWhatAHarnessCannotHonourIsSaidAtOnce(t *testing.T) {
	u := newUser(t)
	u.WriteFile("notes.txt", "notes")
	tty := u.chat("-s", "a")
	tty.enter("/permission no-shell")
	tty.shows("load cannot keep to no-shell")
	tty.enter("/model grand")
	tty.shows(`load does not list the model "grand"`, "load · grand")
	tty.enter("/harness nanoclaw")
	tty.shows("nanoclaw cannot keep to no-shell")
	tty.enter("/effort high")
	tty.shows("nanoclaw takes no choice of effort")
	tty.enter("/attach notes.txt")
	tty.shows("nanoclaw gets only the path of notes.txt")
	equal(t, u.sessions()[0].Settings.Effort, "")
}

func TestAChangeOfSettingsElsewhereHoldsHere(t *testing.T) {
	u := newUser(t)
	tty := u.chat("-s", "a", "--permission", "auto", "pace 100000 50")
	tty.shows("Enter queues", "load · auto")
	u.withSession("a", func(s *reins.Session) error {
		return s.Configure(t.Context(), func(s *reins.Settings) { s.Harness, s.Permission = "other", reins.Ask })
	})
	tty.shows("other · ask")
	tty.enter("permit edit") // which must not take the harness and the permission of the run
	tty.shows("Queued: permit edit")
	u.withSession("a", func(s *reins.Session) error {
		runs, err := s.Pending(t.Context())
		if err != nil {
			return err
		}
		return runs[0].Cancel(t.Context())
	})
	tty.shows("⇄ load → other", asking)
}

func TestForkNewAndResume(t *testing.T) {
	u := newUser(t)
	tty := u.chat("echo begun")
	tty.finishes(1)
	tty.write("/rename first\r/fork second\recho in the fork\r") // each waits for the one before
	tty.finishes(2)
	counts(t, tty.all(), 1, "\nbegun", "Back to the original: /resume first")
	tty.write("/new unused\r/rename first\r/resume nowhere\r/resume\r")
	tty.shows("Session unused in", "✗", `no session "nowhere"`, "Session ❯", "› second", "first")
	tty.press("Down", "Enter")
	tty.shows("first in", "\nbegun", idle)
	tty.quit()
	tty.shows("Resume: reins chat -s first")
	equal(t, len(u.sessions()), 2)
	counts(t, u.reins("sessions", "show", "first"), 0, "in the fork")
	counts(t, u.reins("sessions", "show", "second"), 1, "\nbegun", "\nin the fork")
}

func TestFilesAreCompletedAndAttached(t *testing.T) {
	u := newUser(t)
	u.WriteFile("src/parser.go", "package src")
	u.WriteFile("my notes.txt", "notes")
	tty := u.chat()
	tty.enter("/attach nothing")
	tty.shows("there is no file")
	tty.write("/attach @note")
	tty.shows("› my notes.txt")
	tty.write("\t\r")
	tty.shows("+ my notes.txt")
	tty.write("/unknown to us, see @pars")
	tty.shows("› src/parser.go")
	tty.write("\tnow\r")
	tty.shows("› /unknown to us, see @src/parser.go now", "attached my notes.txt", "✓ Done in")
	counts(t, tty.window(), 0, "goes with the next message")
}
