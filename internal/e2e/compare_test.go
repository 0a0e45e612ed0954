//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/harness/codex"
	"github.com/reins/reins/harness/pi"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

func TestComparisonRanksRealHarnessesAndLeavesTheCheckoutAlone(t *testing.T) {
	// Codex fails the check in both rounds, and Claude Code in one.
	answers := map[string][]string{"codex": {"41", "43"}, "claude": {"42", "24"}, "pi": {"42", "42"}}
	u := newUser(t)
	var config strings.Builder
	for _, d := range []driver.Driver{codex.New(), claude.New(), pi.New()} {
		testbed.Real(t, d)
		about, model := d.Describe(), reinstest.NewServer()
		t.Cleanup(model.Close)
		for _, answer := range answers[about.Name] {
			model.Script(reinstest.Write("answer.txt", answer+"\n"), reinstest.Say("It is "+answer+"."))
		}
		fmt.Fprintf(&config, "[harness.%s]\nendpoint = { url = %q }\nmodel = %q\n", about.Name, model.URL, about.ScriptedModel)
	}
	t.Parallel()
	u.configure(config.String())

	git := func(args ...string) string {
		out, err := u.Command("git", args...).CombinedOutput()
		must(t, err)
		return string(out)
	}
	u.WriteFile("expected.txt", "0\n")
	git("add", ".")
	git("commit", "--message=Begin")
	u.WriteFile("staged.txt", "staged\n")
	git("add", ".")
	u.WriteFile("expected.txt", "42\n") // the check needs what is not committed
	u.WriteFile("notes.txt", "untracked\n")
	checkout := func() map[string]string {
		return testbed.Snapshot(t, u.Dir, u.Path(".git/index"), u.Path(".git/HEAD"), u.Path(".git/refs/heads/main"), u.Path(".git/config"))
	}
	before, refs := checkout(), git("for-each-ref")

	// One at a time, so that each round takes its own steps of the script.
	o := u.start("compare", "-H", "codex,claude,pi", "--repeat", "2", "--parallel", "1", "--format", "json",
		"--check", "touch built && cmp answer.txt expected.txt", "Work out the answer.").exits(0)
	u.AwaitNoProcesses()
	var c compare.Comparison
	must(t, json.Unmarshal([]byte(o.stdout), &c))
	var ranking []string
	for _, s := range c.Ranking {
		ranking = append(ranking, fmt.Sprintf("%d. %s %d/%d", s.Rank, s.Entrant, s.Passed, s.Attempts))
		const tokens = 2 * (reinstest.InputTokens + reinstest.CacheReadTokens + reinstest.OutputTokens)
		if m := s.Mean; s.Broken > 0 || m.Seconds <= 0 || *m.Tokens != tokens || m.Changes != (compare.DiffSize{Files: 1, Added: 1}) {
			t.Errorf("the figures of %s are wrong\n%s", s.Entrant, o)
		}
	}
	if want := []string{"1. pi 2/2", "2. claude 1/2", "3. codex 0/2"}; !slices.Equal(ranking, want) {
		t.Errorf("got the ranking %q, want %q\n%s", ranking, want, o)
	}
	if diff := cmp.Diff(before, checkout()); diff != "" {
		t.Errorf("the checkout has changed:\n%s", diff)
	}

	mentions(t, u.start("compare", "apply", c.ID, "codex").exits(2).stderr, "no attempt of codex passed")
	mentions(t, u.start("compare", "apply", c.ID).exits(0).stderr, "(pi)")
	u.start("compare", "discard", c.ID, "--force").exits(0)
	if got, want := git("status", "--short")+u.ReadFile("answer.txt"), " M expected.txt\nA  staged.txt\n?? answer.txt\n?? notes.txt\n42\n"; got != want {
		t.Errorf("after applying the winner, got %q, want %q", got, want)
	}
	if got := git("for-each-ref"); got != refs {
		t.Errorf("got the refs %q, want %q", got, refs)
	}
}
