//go:build unix

package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/harness"
)

func TestSessionsCommands(t *testing.T) {
	u := newUser(t)
	names := func(args ...string) string {
		var names []string
		for _, info := range get[[]reins.SessionInfo](u, append([]string{"sessions"}, args...)...) {
			names = append(names, info.Name)
		}
		return strings.Join(names, " ")
	}
	u.reins("sessions").exits(0, "no sessions yet")
	u.do("run", "-s", "fruit", "echo apples and pears")
	u.do("run", "-s", "trees", "-C", u.Mkdir("wood"), "echo oaks and pears")

	holds(t, u.do("sessions"), "SESSION", "fruit", "idle", "echo oaks and pears")
	equal(t, names("list"), "trees fruit")
	equal(t, names("-n", "1"), "trees")
	equal(t, names("list", "--dir", "."), "fruit")
	equal(t, names("search", "PEARS", "apples"), "fruit")
	u.reins("sessions", "search", "%").exits(0, "No session matches")
	u.reins("sessions", "show", "friut").exits(exitUsage, `did you mean "fruit"?`)

	fork := strings.TrimSpace(u.do("sessions", "fork", "fruit", "salad"))
	equal(t, u.info(fork).ForkedFrom, u.info("fruit").ID)
	u.reins("sessions", "fork", "fruit", "salad").exits(exitUsage, "choose another name")
	u.reins("sessions", "rename", "trees", "salad").exits(exitUsage, "choose another name")
	u.reins("sessions", "rename", "trees", "").exits(exitUsage, "NAME is empty")
	u.do("sessions", "rename", "trees", "forest")
	equal(t, names("search", "forest"), "forest")
	u.do("sessions", "rename", "forest", "trees")
	u.reins("sessions", "compact", "salad").exits(0, "Compacted")
	holds(t, u.do("sessions", "export", "salad"), "# `salad`", "> echo apples and pears", "> apples and pears")
	exported := get[struct{ Messages []reins.Message }](u, "sessions", "export", "salad")
	if len(exported.Messages) != 2 || exported.Messages[1].Text != "apples and pears" {
		t.Errorf("exported %+v, want the prompt and its answer", exported.Messages)
	}

	u.reins("sessions", "delete", "fruit", "absent").exits(exitUsage)
	equal(t, names(), "salad trees fruit")
	u.do("sessions", "delete", "fruit", "salad", fork)
	equal(t, names(), "trees")
}

func TestShowLeavesOutEarlierTurns(t *testing.T) {
	u := newUser(t)
	u.do("run", "-s", "a", "echo apples")
	u.do("run", "-s", "a", "echo pears")
	u.reins("sessions", "show", "a", "--limit", "1").exits(0, "--limit 0")
	latest := u.do("sessions", "show", "a", "--limit", "1")
	holds(t, latest, "\npears\n")
	lacks(t, latest, "apples")
	equal(t, u.do("sessions", "show", "a"), u.do("sessions", "show", "a", "--limit", "0"))
}

func TestContinuePassesOverAnUnusedSession(t *testing.T) {
	u := newUser(t)
	u.do("run", "-s", "used", "echo 1")
	rt, err := reins.Open(t.Context(), reins.Options{Home: u.ReinsHome, Env: u.Env, Drivers: harness.All()})
	if err != nil {
		t.Fatal(err)
	}
	_, err = rt.NewSession(t.Context(), reins.SessionOptions{Dir: u.Dir})
	if err := errors.Join(err, rt.Close()); err != nil {
		t.Fatal(err)
	}
	u.reins("run", "-c", "echo 2").exits(0, "-s used")
}

func TestFullEventsHoldWhatWasPreviewed(t *testing.T) {
	u := newUser(t)
	u.do("run", "-s", "a", "big 300000")
	whole := strings.Repeat("x", 300_000)
	equal(t, strings.Contains(u.do("events", "a"), whole), false)
	equal(t, strings.Contains(u.do("events", "a", "--full"), whole), true)
}

func TestHarnessesSayHowToFixThem(t *testing.T) {
	u := newUser(t)
	u.Setenv("PATH=" + u.Mkdir("bare"))
	holds(t, u.do("harnesses", "load", "codex"), "ready", "not installed", "reins install codex")
	equal(t, get[[]reins.HarnessStatus](u, "harnesses", "codex")[0].Fix, "reins install codex")
	equal(t, u.do("models", "load", "-f", "json"), "[]\n")
	u.reins("models", "codex").exits(exitNoHarness, "reins install codex")
	u.reins("install", "codex").exits(exitFailed, "Node.js")
	u.reins("demo").exits(exitNoHarness, "Node.js")
}

func TestTrustLastsUntilRevoked(t *testing.T) {
	u := newUser(t)
	const warning = "project's own hooks"
	u.WriteFile("sub/file", "")
	u.reins("trust", "sub").exits(0, "Trusted "+u.Dir+":")
	lacks(t, u.reins("run", "echo hi").exits(0).stderr.String(), warning)
	u.do("trust", "--revoke")
	u.reins("run", "echo hi").exits(0, warning)
}

func TestCompletions(t *testing.T) {
	u := newUser(t)
	u.do("run", "-s", "fix", "echo hi")
	for line, want := range map[string]string{
		"":                "sessions\t",
		"events":          "fix\techo hi\n",
		"sessions delete": "fix\t",
		"answer fix":      "once\n",
		"install":         "codex\n",
		"run -s":          "fix\t",
		"run -H":          "asker\n",
		"run -p":          "no-shell\n",
		"run --allow":     "shell\n",
		"run --attach":    ":0\n", // files
		"run --timeout":   ":4\n", // nothing
	} {
		holds(t, u.do(append(strings.Fields("__complete "+line), "")...), want)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		holds(t, u.do("completion", shell), "__complete")
	}
}
