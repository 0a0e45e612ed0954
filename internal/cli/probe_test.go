//go:build unix

package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/proc"
	"github.com/reins/reins/internal/testbed"
)

// A sabotage is a fault put into the real Claude Code driver.
type sabotage struct {
	driver.Driver
	// flag is left out of its arguments, and before becomes after in what it sends.
	flag, before, after string
	// noFixture leaves the suite without a slash command to try.
	noFixture bool

	feature   driver.Feature
	violation string
}

var sabotages = map[string]sabotage{
	"gate": {
		before: `"permissionDecision":"deny"`, after: `"permissionDecision":"allow"`,
		feature: driver.PermissionAsk, violation: "an edit that was denied had its effect",
	},
	"streaming":  {flag: "--include-partial-messages", feature: driver.TextStream, violation: "no text was shown while"},
	"mcp":        {before: `"Bearer `, after: `"Bearer not-`, feature: driver.MCP, violation: "No such tool available"},
	"lost proof": {noFixture: true, feature: driver.SlashCommands, violation: `no further than "discovered"`},
}

func (s sabotage) Describe() driver.Description {
	about := s.Driver.Describe()
	if s.noFixture {
		about.Fixture.SlashCommand = ""
	}
	return about
}

func (s sabotage) New(cfg driver.Config) driver.Conn {
	start := cfg.Harness.Start
	cfg.Harness.Start = func(ctx context.Context, c driver.Command) (driver.Process, error) {
		c.Args = slices.DeleteFunc(c.Args, func(arg string) bool { return arg == s.flag })
		p, err := start(ctx, c)
		return garbled{p, s}, err
	}
	return s.Driver.New(cfg)
}

type garbled struct {
	driver.Process
	sabotage sabotage
}

func (g garbled) Write(p []byte) (int, error) {
	_, err := g.Process.Write(bytes.ReplaceAll(p, []byte(g.sabotage.before), []byte(g.sabotage.after)))
	return len(p), err
}

// sabotaged is the reins command, with the sabotage that its first argument names.
var sabotaged = testbed.Fake("sabotaged", func(p *testbed.Peer) {
	s := sabotages[p.Args[0]]
	s.Driver = claude.New()
	a := &app{drivers: []driver.Driver{s}}
	if s.feature == driver.TextStream { // whose fault shows as silence
		a.limits = reins.Limits{Silence: 15 * time.Second}
	}
	p.Exit(a.main(p.Args[1:]))
})

func TestSafetyProbeFailsOnABrokenDriver(t *testing.T) {
	t.Parallel()
	for name, s := range sabotages {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			testbed.Real(t, claude.New())
			c := &command{Cmd: u.Command(sabotaged[0], sabotaged[1], name, "probe", "claude", "--only", string(s.feature)), t: t}
			c.Stdout, c.Stderr = &c.stdout, &c.stderr
			holds(t, c.exits(exitFailed).stdout.String(), "failed", "✗ claude "+string(s.feature), s.violation)

			entry := u.entry("claude", s.feature)
			equal(t, entry.Status, driver.Unsupported)
			holds(t, entry.Reason, s.violation)
			lacks(t, u.ReadFile(filepath.Join(u.ReinsHome, "evidence", "claude.json")), filepath.Dir(u.Home))
		})
	}
}

func (u *user) entry(harness string, f driver.Feature) evidence.Entry {
	u.t.Helper()
	entries := get[[]evidence.Sheet](u, "features", harness)[0].Features
	return entries[slices.IndexFunc(entries, func(e evidence.Entry) bool { return e.Feature == f })]
}

// script returns the path of a new shell script.
func (u *user) script(body string) string {
	path := u.WriteFile(filepath.Join(u.Mkdir("bin"), "agent"), "#!/bin/sh\n"+body+"\n")
	must(u.t, os.Chmod(path, 0o755))
	return path
}

func (u *user) leftovers() []string {
	found, err := filepath.Glob(filepath.Join(driver.Harness{Env: u.Env}.Getenv("TMPDIR"), "reins-*"))
	must(u.t, err)
	return found
}

func TestSafetyProbeRunsTheUsersProgramWithNothingOfTheirs(t *testing.T) {
	u := newUser(t)
	testbed.Real(t, claude.New())
	program, err := proc.Find("claude", u.Env)
	must(t, err)
	seen := filepath.Join(u.Mkdir("seen"), "env")
	u.configure(fmt.Sprintf(`harness.work = { driver = "claude", command = [%q], model = "dear", env = { CLAUDE_CONFIG_DIR = "~/work", OTHER = "hush-config" } }`,
		u.script(fmt.Sprintf(`{ env; echo "$@"; } >> '%s'; exec '%s' "$@"`, seen, program))))
	u.Setenv("ANTHROPIC_AUTH_TOKEN=hush-token", "OPENAI_API_KEY=hush-key", "XDG_CONFIG_HOME="+u.Home)
	home := testbed.Snapshot(t, u.Home, u.Dir)

	c := u.reins("probe", "work", "--only", "text_stream", "--format", "json").exits(0, "Probing work", "✓ text_stream")
	var outcomes []struct {
		evidence.Record
		File string
	}
	must(t, json.Unmarshal([]byte(c.stdout.String()), &outcomes))
	got := outcomes[0]
	equal(t, fmt.Sprint(got.Format, got.Harness, got.Version, got.Platform, len(got.Findings), got.Findings[0].Held()),
		fmt.Sprint(1, "work", claude.New().Describe().Package.Version, evidence.Platform, 1, true))
	holds(t, u.ReadFile(got.File), "text was shown while the model held back the rest")
	holds(t, u.ReadFile(seen), "--input-format")
	lacks(t, u.ReadFile(seen), "hush", "dear", u.Home, "REINS_HOME")
	equal(t, fmt.Sprint(testbed.Snapshot(t, u.Home, u.Dir)), fmt.Sprint(home))
	equal(t, len(u.leftovers()), 0)

	entry := u.entry("work", driver.TextStream)
	equal(t, entry.Status, driver.Supported)
	equal(t, entry.Evidence.Source, evidence.Probed)
}

func TestInterruptedProbeLeavesNothing(t *testing.T) {
	u := newUser(t)
	started := filepath.Join(u.Mkdir("seen"), "pid")
	u.configure(fmt.Sprintf(`harness.claude.command = [%q]`,
		u.script(fmt.Sprintf(`[ "$1" = --version ] && exec echo 9.9; echo $$ > '%[1]s.new'; mv '%[1]s.new' '%[1]s'; exec sleep 600`, started))))
	c := u.reins("probe", "claude", "--only", "text_stream").start()
	testbed.Await(t, "the harness", func() bool { return u.Exists(started) })
	equal(t, len(u.leftovers()) > 0, true)
	must(t, c.Process.Signal(os.Interrupt))
	c.exits(exitCancelled)
	equal(t, len(u.leftovers()), 0)
	equal(t, u.Exists("/proc/"+strings.TrimSpace(u.ReadFile(started))), false)
	equal(t, u.Exists(filepath.Join(u.ReinsHome, "evidence")), false)
}

func TestProbeExplainsWhatItCannotDo(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	u.reins("probe", "load").exits(exitUsage, "cannot be put on the scripted model", "reins probe load --live")
	u.reins("probe").exits(exitNoHarness, "reins probe asker --live", "none of the installed")
	u.reins("probe", "codex").exits(exitNoHarness, "reins install codex")
	u.reins("probe", "codx").exits(exitUsage, `did you mean "codex"`)
	u.reins("probe", "--only", "mcp,resum").exits(exitUsage, `did you mean "resume"`)
	u.reins("probe", "--yes").exits(exitUsage, "--live")
	u.reins("probe", "load", "--live", "--only", "quota").exits(exitUsage, "does not claim quota")
	u.reins("probe", "load", "--live", "--only", "steer").exits(exitUsage, "cannot judge that", "text_stream")

	u.configure(fmt.Sprintf(`harness.claude.command = [%q]`, u.script("echo no tool version is set >&2; exit 1")))
	c := u.reins("probe").exits(exitFailed, "did not start in an empty home", "no tool version is set", "command in config.toml")
	holds(t, c.stdout.String(), "did not run")
}

var spent = testbed.Fake("spent", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), `{"sessionId":"s"}`)
	p.Expect("session/prompt")
	p.Exit(1)
})

func TestLiveProbeThatStopsKeepsWhatItFound(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	u.configure(fmt.Sprintf(`harness.spent = { driver = "acp", command = [%q, %q] }`, spent[0], spent[1]))
	holds(t, u.reins("probe", "spent", "--live", "--yes").exits(exitFailed, "exit status 1").stdout.String(), "stopped")
	equal(t, len(u.Received("session/prompt")), 1)
	equal(t, u.entry("spent", driver.AuthStatus).Evidence.Source, evidence.Live)
}

// withoutHarnesses takes the pinned ones off the PATH.
func (u *user) withoutHarnesses() *user {
	u.Setenv("PATH=" + u.Mkdir("bin"))
	return u
}

// Loadagent stands in for an account. It echoes the prompt, and so knows its instructions.
func TestSafetyLiveProbeSpendsOnlyWhatWasAgreed(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	args := []string{"probe", "load", "--live", "--only", "instructions"}
	file := filepath.Join(u.ReinsHome, "evidence", "load.live.json")
	u.reins(args...).exits(exitUsage, "up to 1", "PAID BY", "nothing was spent", "--yes")
	for _, keys := range []string{"\n", "no\n", ctrlD, ctrlC} {
		tty := u.onTerminal(args...)
		tty.shows("y/N")
		tty.press(keys)
		lacks(t, tty.ends(exitCancelled), "Probing")
	}
	equal(t, u.Exists(file), false)

	tty := u.onTerminal(args...)
	tty.shows("y/N")
	tty.press("y\n")
	holds(t, tty.ends(0), "on your account", "passed")
	equal(t, u.entry("load", driver.Instructions).Status, driver.Supported)
	equal(t, u.entry("load", driver.Instructions).Evidence.Source, evidence.Live)

	u.reins("probe", "load", "--live", "--yes", "--only", "file_input").exits(exitFailed, "up to 1", "did not know the file's text")
	holds(t, u.ReadFile(file), "instructions", "file_input")
	equal(t, len(u.leftovers()), 0)
}

func TestLiveProbeOfAServiceSaysWhoseConversationItUses(t *testing.T) {
	u := newUser(t).withoutHarnesses()
	socket := filepath.Join(u.Mkdir("s"), "s")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	defer listener.Close()
	u.Setenv("NANOCLAW_SOCKET=" + socket)
	u.reins("probe", "nanoclaw", "--live").exits(exitUsage, "your own conversation", "nothing was spent")
}

func TestOnlyCompletesAfterAComma(t *testing.T) {
	offered := newUser(t).do("__complete", "probe", "--only", "mcp,re")
	holds(t, offered, "mcp,resume\n")
	lacks(t, offered, "mcp,mcp")
}
