package cli

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/testbed"
)

func TestSafetyNoSecretGoesIntoTheJournal(t *testing.T) {
	u := newUser(t)
	journal, err := os.Create(u.Path("journal"))
	must(t, err)
	defer journal.Close()
	var id syscall.Stat_t
	must(t, syscall.Fstat(int(journal.Fd()), &id))
	u.Setenv(fmt.Sprintf("JOURNAL_STREAM=%d:%d", id.Dev, id.Ino))
	unit := func(args ...string) *command {
		c := u.reins(args...)
		c.Stdout = journal
		return c.start()
	}
	for name, advice := range map[string]string{"serve": "reins tokens create", "web": "reins tokens link"} {
		c := unit(name, "--listen", "localhost:0", "--log-level", "info")
		testbed.Await(t, "the start", func() bool { return strings.Contains(c.stderr.String(), "listening") })
		must(t, c.Process.Signal(syscall.SIGTERM))
		c.exits(0, advice)
	}
	unit("tokens", "create", "ci").exits(exitUsage, "journal")
	unit("tokens", "link").exits(exitUsage, "journal")
	holds(t, u.ReadFile("journal"), `"url"`)
	lacks(t, u.ReadFile("journal"), "token", "code=", "reins_")

	// A terminal that has only inherited the variable gets its token.
	equal(t, len(u.serve().Token), 26)
}
