//go:build unix && postgres

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/pgtest"
)

func TestKeeperUsesTheDatabaseOfTheFlag(t *testing.T) {
	u := newUser(t)
	database := "--database=" + pgtest.URL(t)
	u.do("run", database, "--detach", "-s", "a", "echo hello")
	holds(t, u.do("sessions", "show", "--follow", "a", database), "\nhello\n")
	if _, err := os.Stat(filepath.Join(u.ReinsHome, "reins.db")); err == nil {
		t.Error("the home has a store of its own")
	}
}

func TestNoProgramInheritsThePassword(t *testing.T) {
	u := newUser(t)
	u.Setenv("REINS_DATABASE="+strings.Replace(pgtest.URL(t), ":"+pgtest.Password, "", 1), "PGPASSWORD="+pgtest.Password, "OTHER=kept")
	seen := u.Mkdir("seen")
	spy := func(name, then string) string {
		return fmt.Sprintf(`["sh", "-c", "env >%s/%s; exec %s"]`, seen, name, then)
	}
	u.configure(`harness.spy = { driver = "acp", command = ` + spy("harness", testbed.Loadagent(t)[0]) + ` }`)
	u.configure(`mcp.spy.command = ` + spy("server", "false"))
	u.do("run", "-H", "spy", "echo hello")
	u.do("flow", "run", "--trust", u.WriteFile("f.yaml", `steps: {look: {command: `+spy("command", "true")+`}}`))
	for _, name := range []string{"harness", "server", "command"} {
		env := u.ReadFile(filepath.Join(seen, name))
		holds(t, env, "OTHER=kept")
		lacks(t, env, "REINS_DATABASE", pgtest.Password)
	}
}

func TestDoctorMakesNoTables(t *testing.T) {
	p, url := newPatient(t), pgtest.URL(t)
	for range 2 {
		p.finds(p.examine(0, "--database", url), "ok store…first use")
	}
	p.do("sessions", "--database", url)
	p.finds(p.examine(0, "--database", url), "ok store…PostgreSQL, database")
	p.finds(p.examine(0), "warning store…has used a PostgreSQL database")
	lines := p.examine(1, "--database", strings.Replace(url, pgtest.Password, "mistaken", 1))
	p.finds(lines, "error store…→ check the user and the password")
	lacks(t, strings.Join(lines, "\n"), "mistaken")
}
