//go:build unix

package chat_test

import "testing"

func TestChangesAreShownAndUndone(t *testing.T) {
	u := newUser(t)
	u.WriteFile("trees.txt", "pear\n")
	tty := u.chat()
	tty.enter("permit edit")
	tty.shows(asking)
	u.WriteFile("trees.txt", "quince\x1b[2J\n") // a checkpoint cannot tell who writes during a run
	tty.enter("y")
	tty.shows("± Changed 1 file, +1 -1", idle)
	tty.enter("/diff")
	tty.shows("-pear", `+quince\x1b[2J`)

	u.WriteFile("trees.txt", "mine\n")
	tty.enter("/undo")
	tty.shows("nothing was undone")
	equal(t, u.ReadFile("trees.txt"), "mine\n")
	tty.enter("/undo force")
	tty.shows("↶ Undid 1 run")
	equal(t, u.ReadFile("trees.txt"), "pear\n")
}

func TestFallbacksAreChosen(t *testing.T) {
	tty := newUser(t).chat()
	tty.enter("/fallback other, hostile")
	tty.shows("Fallbacks: other, hostile.")
	tty.enter("/fallback nonesuch")
	tty.shows(`"nonesuch"`)
	tty.enter("/fallback none")
	tty.shows("Fallbacks: none.")
}
