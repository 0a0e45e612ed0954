//go:build unix

package cli

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// nowhere is a database that nothing serves.
func (u *user) nowhere() string { return "postgres://me:hunter2@/db?host=" + u.Mkdir("sockets") }

func TestDatabaseComesFromTheFlagTheEnvironmentOrConfig(t *testing.T) {
	u := newUser(t)
	refused := func(want string, args ...string) {
		t.Helper()
		lacks(t, u.reins(args...).exits(exitFailed, want).stderr.String(), "hunter2")
	}
	u.configure(`database = "` + u.nowhere() + `&dbname=configured"`)
	refused(`"configured"`, "sessions")
	u.Setenv("REINS_DATABASE=" + u.nowhere() + "&dbname=inherited")
	refused(`"inherited"`, "sessions")
	refused(`"flagged"`, "--database", u.nowhere()+"&dbname=flagged", "sessions")
	u.reins("sessions", "--database", "").exits(exitUsage, "--database is empty")
	lacks(t, u.reins("sessions", "--database", "postgres://me:hunter2%@db").exits(exitUsage, "malformed").stderr.String(), "hunter2")

	u.do("run", "--database", "none", "--detach", "-s", "a", "echo hello") // the keeper must heed the flag too
	holds(t, u.do("sessions", "show", "--follow", "a", "--database", "none"), "hello")
	u.reins("acp", "--scripted").exits(0, "--scripted uses this home's own store")
	refused(`"db"`, "acp", "--scripted", "--database", u.nowhere())
}

func TestATokenInPlaceOfItsVariableIsRefusedAndNotShown(t *testing.T) {
	u := newUser(t)
	for _, token := range []string{"reins_nt_" + rand.Text(), rand.Text(), strings.Repeat("a1", 16)} {
		u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), `harness.box = { driver = "remote", token_env = "`+token+`" }`)
		lacks(t, u.reins("sessions").exits(exitUsage, "the token itself").stderr.String(), token)
	}
}

func TestMistakeInConfigDoesNotShowThePassword(t *testing.T) {
	u := newUser(t)
	for _, line := range []string{`database = %s`, `database = "%s`, `databse = "%s"`, `database = ["%s"]`} {
		u.WriteFile(filepath.Join(u.ReinsHome, "config.toml"), fmt.Sprintf(line, u.nowhere()))
		lacks(t, u.reins("sessions").exits(exitUsage, "config.toml:1").stderr.String(), "hunter2")
	}
}
