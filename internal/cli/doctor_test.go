//go:build unix

package cli

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/doctor"
	"github.com/reins/reins/internal/testbed"
)

// A patient is a user with one harness, and no programs but those put in bin.
type patient struct {
	*user
	bin, config, store string
}

func newPatient(t *testing.T) *patient {
	u := newUser(t)
	p := &patient{u, u.Mkdir("bin"), filepath.Join(u.ReinsHome, "config.toml"), filepath.Join(u.ReinsHome, "reins.db")}
	u.WriteFile(p.config, fmt.Sprintf("harness.load = { driver = \"acp\", command = [%q] }\n", testbed.Loadagent(t)[0]))
	must(t, os.Chmod(p.config, 0o600))
	git, err := exec.LookPath("git")
	must(t, err)
	must(t, os.Symlink(git, filepath.Join(p.bin, "git")))
	p.program("node", "echo v99.0.0")
	p.program("npm", "true")
	u.Setenv("PATH=" + p.bin)
	return p
}

func (p *patient) program(name, script string) string {
	path := filepath.Join(p.bin, name)
	_ = os.Remove(path)
	must(p.t, os.Chmod(p.WriteFile(path, "#!/bin/sh\n"+script+"\n"), 0o755))
	return path
}

// withFreeModels adds an OpenCode that lists no login.
func (p *patient) withFreeModels() {
	p.program("opencode", `[ "$1" = --version ] && echo 1.0.0; true`)
}

// sql runs statements on a store that has been used, and keeps the connection.
func (p *patient) sql(statements string) *sql.DB {
	p.do("sessions")
	db, err := sql.Open("sqlite", p.store)
	must(p.t, err)
	p.t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(statements)
	must(p.t, err)
	return db
}

// examine requires an exit code, and returns a line for each finding.
func (p *patient) examine(code int, args ...string) (lines []string) {
	p.t.Helper()
	var findings []doctor.Finding
	c := p.reins(append([]string{"doctor", "--format", "json"}, args...)...).exits(code)
	must(p.t, json.Unmarshal([]byte(c.stdout.String()), &findings))
	for _, f := range findings {
		if f.Message == "" || f.Fix == "" && (f.Level == doctor.Warning || f.Level == doctor.Error) {
			p.t.Errorf("%+v lacks the cause or the fix", f)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s → %s", f.Level, f.Check, f.Subject, f.Message, f.Fix))
	}
	return lines
}

// finds requires a finding that begins with the first part of want, and holds the others.
func (p *patient) finds(lines []string, want string) {
	p.t.Helper()
	parts := strings.Split(want, "…")
	if !slices.ContainsFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, parts[0]) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	}) {
		p.t.Errorf("want %q in:\n%s", want, strings.Join(lines, "\n"))
	}
}

func TestDoctorExplains(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		harm func(*patient)
		code int
		want []string
	}{
		"a first use": {func(*patient) {}, 0, []string{
			"ok config", "ok store…first use", "ok harness load: ready", "ok node", "ok git", "ok loopback", "note trust…→ read them, then run `reins trust",
		}},
		"a home in use": {func(p *patient) {
			p.do("run", "echo hello")
			p.do("trust")
		}, 0, []string{"ok store…reins.db →"}},
		"config that does not parse": {func(p *patient) { p.configure("[limits") }, 2, []string{"error config…config.toml:2:", "ok store", "ok git"}},
		"unknown names": {func(p *patient) {
			p.configure("default_harness = 'cluade'\nfallback = ['kodex']\nharness.x.driver = 'acq'")
		}, 2, []string{`error config…toml:2:…mean "claude"`, `error config…toml:3:…mean "codex"`, `error config…toml:4:…mean "acp"`, "ok harness load"}},
		"no home":             {func(p *patient) { p.Setenv("HOME", "REINS_HOME") }, 2, []string{"error config…→…REINS_HOME", "ok git"}},
		"a file for a home":   {func(p *patient) { p.Setenv("REINS_HOME=" + p.store); p.WriteFile(p.store, "") }, 2, []string{"error home…is not a folder"}},
		"no temporary folder": {func(p *patient) { p.Setenv("TMPDIR=" + p.Path("gone")) }, 1, []string{"error temp…→ set TMPDIR", "ok config"}},
		"loose modes": {func(p *patient) {
			p.do("sessions")
			p.configure("harness.load2 = { driver = 'acp', command = ['" + testbed.Loadagent(p.t)[0] + "'], env.MY_KEY = 'in the file' }")
			must(p.t, os.Chmod(p.store, 0o644))
			must(p.t, os.Chmod(p.config, 0o644))
		}, 0, []string{"warning home…reins.db has mode 644…chmod 600", "warning home…config.toml…read the secrets"}},
		"a store that is no database": {func(p *patient) { p.WriteFile(p.store, strings.Repeat("text\n", 999)); _ = os.Chmod(p.store, 0o600) },
			1, []string{"error store…damaged…→…backup", "ok harness load"}},
		"a store with a bad page": {func(p *patient) {
			p.do("sessions")
			whole := p.ReadFile(p.store)
			p.WriteFile(p.store, whole[:len(whole)/2]+strings.Repeat("\xff", 8192)+whole[len(whole)/2+8192:])
		}, 1, []string{"error store…damaged"}},
		"a newer store":            {func(p *patient) { _ = p.sql("PRAGMA user_version = 999").Close() }, 1, []string{"error store…newer Reins…→ upgrade"}},
		"an unreachable database":  {func(p *patient) { p.Setenv("REINS_DATABASE=postgres://me@/db?host=" + p.Mkdir("socket")) }, 1, []string{"error store…→ check that PostgreSQL runs"}},
		"a malformed URL":          {func(p *patient) { p.configure("database = 'postgres://a b'") }, 2, []string{"error config"}},
		"no harness":               {func(p *patient) { p.WriteFile(p.config, "") }, 4, []string{"error harness : no harness is installed…reins install"}},
		"a default that is absent": {func(p *patient) { p.configure("default_harness = 'codex'") }, 4, []string{"error harness codex…not found…→ run `reins install codex`"}},
		"another version, logged out": {func(p *patient) {
			p.program("claude", `[ "$1" = --version ] && echo 0.0.1 || echo '{"loggedIn":false}'`)
		}, 0, []string{"warning harness claude: not logged in → run `claude ", "note evidence claude…you have 0.0.1…reins probe claude"}},
		"free models only": {(*patient).withFreeModels, 0, []string{"warning harness opencode…only when named…free models → run `opencode "}},
		"no key": {func(p *patient) {
			p.program("claude", "true")
			p.configure("harness.claude.endpoint = { url = 'http://127.0.0.1:1', api_key_env = 'MINE' }")
		}, 4, []string{"error harness claude: MINE is not set → run `export MINE="}},
		"a harness that hangs": {func(p *patient) {
			p.WriteFile(p.config, fmt.Sprintf("limits.start = '200ms'\nharness.x = { driver = 'acp', command = [%q] }", p.program("x", "while read -r line; do :; done")))
		}, 4, []string{"error harness x: it did not answer within 200ms"}},
		"old tools": {func(p *patient) {
			p.program("node", `[ "$1" = --version ] && echo v12.0.0`)
			p.program("git", "echo git version 2.20.1")
			must(p.t, os.Chmod(p.WriteFile(filepath.Join(p.bin, "pi"), "#!/usr/bin/env node\n"), 0o755))
		}, 0, []string{"warning node…v12.0.0…too old", "warning harness pi: it needs Node.js…v12.0.0", "warning git…→ install git 2.38"}},
		"no tools": {func(p *patient) { p.Setenv("PATH=" + p.Mkdir("empty")) }, 0, []string{"warning node…not found", "warning git…not on PATH"}},
		"a proxy": {func(p *patient) { p.Setenv("HTTPS_PROXY=http://proxy.invalid", "NO_PROXY=localhost, .corp") },
			0, []string{"warning loopback…HTTPS_PROXY…→ add 127.0.0.1 to"}},
		"servers": {func(p *patient) {
			p.configure("mcp.gone.command = ['no-such-server']\nmcp.unset.url = 'https://example.com/${UNSET}'")
			p.configure(fmt.Sprintf("mcp.fine.command = [%q]", p.program("server", ": >started")))
		}, 1, []string{"error mcp gone: no-such-server was not found…→ install it", "error mcp unset…UNSET", "ok mcp fine"}},
		"files": {func(p *patient) {
			p.WriteFile(".agents/skills/a/SKILL.md", "---\nname: [\n")
			p.WriteFile(".reins/experts/b.md", "---\ndescription: b\nharness: nobody\n---\nText.\n")
			p.WriteFile(".reins/flows/c.yaml", "steps: {one: {comand: ls}}")
		}, 2, []string{"error skills…SKILL.md", "warning experts…b.md:3:", "error flows…c.yaml:1:"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPatient(t)
			c.harm(p)
			folders := []string{p.ReinsHome, p.Dir, p.Home, p.Mkdir("tmp")}
			before := testbed.Snapshot(t, folders...)
			lines := p.examine(c.code)
			for _, want := range c.want {
				p.finds(lines, want)
			}
			if diff := cmp.Diff(before, testbed.Snapshot(t, folders...)); diff != "" {
				t.Errorf("files have changed:\n%s", diff)
			}
		})
	}
}

func TestDoctorNamesWhoLocksTheStore(t *testing.T) {
	p := newPatient(t)
	db := p.sql("BEGIN IMMEDIATE")
	p.finds(p.examine(1), "error store…kept locked by")
	_, err := db.Exec("COMMIT")
	must(t, err)
	p.finds(p.examine(0), "ok store")
}

func TestDoctorPrintsNoSecret(t *testing.T) {
	p := newPatient(t)
	p.Setenv("SOME_TOKEN=planted-1", "MINE=planted-2", "HTTP_PROXY=http://me:planted-3@proxy.invalid")
	p.configure(fmt.Sprintf(`database = "postgres://me:planted-4@/db?host=%s"
mcp.x.command = ["${SOME_TOKEN}"]
[harness.claude]
command = [%q]
env.API_KEY = "planted-5"
endpoint = { url = "http://127.0.0.1:1", api_key_env = "MINE" }`,
		p.Mkdir("socket"), p.program("blab", `printf '\033[2J said %s' "$SOME_TOKEN $MINE $HTTP_PROXY $API_KEY" >&2; exit 1`)))
	c := p.reins("doctor").exits(1, "Found 3 errors and ")
	holds(t, c.stdout.String(), "✗ harness   claude: ", "said ${SOME_TOKEN} ${MINE} http://me:[hidden]@proxy.invalid ${API_KEY}", "\n            → ")
	lacks(t, c.stdout.String(), "planted", "\x1b")
}

func TestSafetyDoctorFindsWhatCannotBeWritten(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can write anything; set REINS_TEST_USER")
	}
	p := newPatient(t)
	p.do("sessions")
	must(t, os.Chmod(p.store, 0o400))
	p.finds(p.examine(1), "error home…reins.db cannot be written…→ run `chmod")
	must(t, os.Chmod(p.ReinsHome, 0o500))
	p.finds(p.examine(1), "error home…reins cannot be written…REINS_HOME")
	must(t, os.Chmod(p.config, 0))
	p.finds(p.examine(2), "error config…→ make it a text file that you can read")
}
