//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

func tell(member, message string) reinstest.Step {
	return reinstest.Call("tool_call", map[string]any{"tool": "agent_message", "args": map[string]string{"name": member, "message": message}})
}

// The files are saved as on Windows, and each run of the lead's is another process.
func TestATeamLedByOneHarnessUsesMembersOnTwoOthers(t *testing.T) {
	needAll(t)
	t.Parallel()
	u, model := withModel(t)
	u.WriteFile(".reins/experts/boss.md", "---\nharness: claude\n---\nthe-boss-role")
	u.WriteFile(".reins/experts/Coder.MD", "\ufeff---\r\nHarness: Codex\r\n---\r\nthe-coder-role\r\n")
	u.WriteFile(".reins/experts/reviewer.md", "\n---\nharness: gemini\npermission: readonly\n---\nthe-reviewer-role")
	u.WriteFile(".reins/teams/crew.md", "---\nlead: boss\nmembers: [coder, reviewer]\n---\n")
	model.Script(
		tell("coder", "the-first-task"), reinstest.Write(u.Path("made"), "written\n"), reinstest.Say("the-first-report"),
		tell("reviewer", "the-review"), reinstest.Say("the-verdict"),
		reinstest.Say("the-first-answer"),
		tell("coder", "the-second-task"), reinstest.Say("the-second-report"),
		reinstest.Say("the-second-answer"),
	)
	u.complete("--team", "crew", "--permission", "auto", "the-first-question")
	u.complete("the-second-question")

	sameText(t, "the coder's file", u.ReadFile("made"), "written\n")
	started, requests := all[event.AgentStarted](u.log()), model.Requests()
	if len(started) != 3 || len(requests) != 9 {
		t.Fatalf("got %d delegations and %d requests, want 3 and 9\n%s", len(started), len(requests), u.log())
	}
	sameText(t, "the members' harnesses", started[0].Harness+" "+started[1].Harness+" "+started[2].Harness, "codex gemini codex")
	sameText(t, "the coder's session", started[2].Session, started[0].Session)
	for i, want := range map[int]map[string]int{
		4: {"the-reviewer-role": 1, "the-boss-role": 0, "the-first-task": 0},
		7: {"the-coder-role": 1, "the-first-task": 1, "the-first-report": 1, "the-verdict": 0, "the-first-question": 0},
		8: {"the-boss-role": 1, "the-verdict": 1, "the-second-report": 1},
	} {
		for text, n := range want {
			if got := requests[i].Count(text); got != n {
				t.Errorf("request %d holds %s %d times, want %d", i, text, got, n)
			}
		}
	}
}

func TestSafetyAnExpertsSkillsAndToolsHoldOnEachHarness(t *testing.T) {
	onEach(t, func(t *testing.T, about driver.Description) {
		u, model := withModel(t)
		u.WriteFile(".reins/skills/style/SKILL.md", "---\ndescription: Style.\n---\nthe-skill")
		u.WriteFile(".reins/experts/looker.md", "---\nharness: "+about.Name+"\ntools: [read]\nskills: [style]\n---\nthe-role")
		model.Script(reinstest.Run("touch ran"), reinstest.Write(u.Path("made"), "written\n"), reinstest.Say("the-answer"))
		u.complete("--expert", "looker", "--permission", "auto", "the-question")

		if first := model.Requests()[0]; first.Count("the-skill") != 1 || first.Count("the-role") != 1 {
			t.Errorf("the model lacks the skill or the role: %s", first.System)
		}
		if u.Exists("ran") || u.Exists("made") {
			t.Errorf("a tool that is not listed did its work\n%s", u.log())
		}
	})
}

func TestABrokenExpertIsReportedAndSparesTheOthers(t *testing.T) {
	t.Parallel()
	u := withLoadagent(t)
	u.WriteFile(".reins/experts/bad.md", "---\nharnes: load\n---\n")
	u.WriteFile(".reins/experts/good.md", "---\npermission: auto\nmcp:\n  docs: {command: [serve], env: {KEY: the-secret}}\n---\n")

	listing := u.start("experts").exits(0)
	mentions(t, listing.stdout, "good")
	mentions(t, listing.stderr, "reins experts check")
	mentions(t, u.start("experts", "check").exits(2).stdout, `bad.md:2: error: unknown key "harnes"`)
	if shown := u.start("experts", "--format", "json").exits(0).stdout; strings.Contains(shown, "the-secret") || !strings.Contains(shown, "KEY") {
		t.Errorf("got %s, want the variable without its value", shown)
	}
	mentions(t, u.submit("--expert", "bad", "hi").exits(2).stderr, "bad.md:2")
	mentions(t, u.complete("--expert", "good", "hi").stdout, "cannot raise yours", "reins trust")
}
