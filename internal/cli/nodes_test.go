//go:build unix

package cli

import (
	"strings"
	"testing"
)

func TestNodesWithNoDatabaseSayHowToGetOne(t *testing.T) {
	u := newUser(t)
	for code, commands := range map[int][]string{
		exitDone:  {"nodes", "nodes list --format json"},
		exitUsage: {"nodes drain", "nodes undrain a", "nodes forget a", "serve --listen 127.0.0.1:0 --label gpu"},
	} {
		for _, line := range commands {
			c := u.reins(append(strings.Fields(line), "--database", "none")...).exits(code)
			if !strings.Contains(c.stderr.String(), "--database postgres://") {
				t.Errorf("reins %s said %q, which does not name --database", line, &c.stderr)
			}
			if strings.HasSuffix(line, "json") && c.stdout.String() != "[]\n" {
				t.Errorf("reins %s printed %q, want an empty list", line, &c.stdout)
			}
		}
	}
}
