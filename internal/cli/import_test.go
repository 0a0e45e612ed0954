//go:build unix

package cli

import "testing"

func TestATerminalPicksWhatToImport(t *testing.T) {
	u := newUser(t)
	u.Setenv("TERM=xterm", "NO_COLOR=1")
	u.PlantSessions("claude", 3, 2)
	tty := u.onTerminal("import", "--name", "picked")
	tty.shows("1 to 3")
	tty.press("2\n")
	holds(t, tty.ends(0), "Imported 2 turns", "reins run -s picked")
	holds(t, u.do("import"), "picked")
}
