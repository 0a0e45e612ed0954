//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/testbed"
)

func TestFlowCheckReportsEveryFaultAndRunsNothing(t *testing.T) {
	u := newUser(t)
	u.reins("flow", "check").exits(exitUsage, "reins init")
	u.WriteFile(".reins/flows/bad.yaml", `inputs: {task: string}
steps:
  first: {command: [touch, ran]}
  key: {prompt: x, retrys: 1}
  cycle: {prompt: x, needs: [cycle]}
  expert: {prompt: x, expert: nobody}
  team: {prompt: x, team: nobody}
  harness: {prompt: x, harness: nobody}
  flow: {flow: nobody}
  reference: {prompt: "${{ steps.first.text }}"}
  type: {prompt: x, if: inputs.task}
`)
	for _, args := range [][]string{{"check"}, {"check", "bad"}, {"check", ".reins/flows/bad.yaml", "bad"}} {
		var places []string
		for line := range strings.Lines(u.reins(append([]string{"flow"}, args...)...).exits(exitUsage, "8 problems").stdout.String()) {
			places = append(places, strings.TrimPrefix(strings.Fields(line)[0], ".reins/flows/bad.yaml"))
		}
		equal(t, strings.Join(places, " "), ":4: :5: :6: :7: :8: :9: :10: :11:")
	}
	var problems spec.Problems
	must(t, json.Unmarshal([]byte(u.reins("flow", "check", "--format", "json").exits(exitUsage).stdout.String()), &problems))
	equal(t, problems[0], spec.Problem{Path: ".reins/flows/bad.yaml", Line: 4, Message: `unknown key "retrys" in step key; did you mean retries?`})
	u.reins("flow", "check", "absent.yaml").exits(exitUsage, "absent.yaml")
	u.reins("flow", "run", "bad", "--trust", "-i", "task=x").exits(exitUsage, "bad.yaml:4:")
	equal(t, u.Exists("ran"), false)
}

func TestInitOverwritesNothing(t *testing.T) {
	u := newUser(t)
	u.WriteFile("go.mod", "module example\n")
	u.WriteFile(".reins/flows/Review.yml", "steps: {mine: {prompt: x}}")
	u.reins("init", "--harness", "nobody").exits(exitUsage, "nobody")
	first := u.reins("init").exits(0, "load implements", "reins schedule add").stdout.String()
	equal(t, strings.Count(first, "wrote "), 7)
	equal(t, u.Exists(".reins/flows/review.yaml"), false)
	equal(t, strings.Contains(u.ReadFile(".reins/flows/implement.yaml"), "[go, test, ./...]"), true)
	equal(t, u.ReadFile(".reins/flow.schema.json"), u.do("flow", "schema"))
	u.reins("flow", "check").exits(0, "3 flows")

	u.WriteFile(".reins/experts/reviewer.md", "Mine.")
	equal(t, strings.Count(u.do("init"), "kept "), 8)
	equal(t, u.ReadFile(".reins/experts/reviewer.md"), "Mine.")
}

// colleague is an ACP agent that plays every part in the examples of init.
var colleague = testbed.Fake("colleague", func(p *testbed.Peer) {
	p.Reply(p.Expect("initialize"), `{"protocolVersion":1}`)
	p.Reply(p.Expect("session/new"), `{"sessionId":"s"}`)
	for {
		prompt := p.Expect("session/prompt")
		var m struct {
			Params struct{ Prompt []struct{ Text string } }
		}
		if prompt.Decode(&m) != nil {
			p.Exit(1)
		}
		text, answer := fmt.Sprint(m.Params.Prompt), "Done."
		for _, part := range [][2]string{
			{"asks for changes:\n\nName it better", "Renamed."},
			{"author says: Done.", `{"approved": false, "feedback": "Name it better"}`},
			{"author says: Renamed.", `{"approved": true, "feedback": ""}`},
			{"+changed", `{"approved": false, "findings": ["odd"]}`},
			{`{"angle":"tests","review":{"approved":false,"findings":["odd"]}}`, `{"approved": false, "findings": ["one", "two"]}`},
			{"The tests pass.\n\nThe commits", "All is well."},
		} {
			if strings.Contains(text, part[0]) {
				answer = part[1]
			}
		}
		said, _ := json.Marshal(answer)
		p.Notify("session/update", fmt.Sprintf(`{"sessionId":"s","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%s}}}`, said))
		p.Reply(prompt, `{"stopReason":"end_turn"}`)
	}
})

func TestTheExamplesOfInitRun(t *testing.T) {
	u := newUser(t)
	u.configure(fmt.Sprintf(`harness.colleague = { driver = "acp", command = [%q, %q] }`, colleague[0], colleague[1]))
	u.do("init", "--harness", "colleague")
	for _, name := range []string{".reins/flows/implement.yaml", ".reins/flows/triage.yaml"} {
		// The tests fail the first time that they run in a folder.
		u.WriteFile(name, strings.Replace(u.ReadFile(name), "[make, test]", `[sh, -c, "test -e tried || { touch tried; false; }"]`, 1))
	}
	u.WriteFile("file", "first\n")
	must(t, u.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm First").Run())
	u.do("trust")
	run := func(args ...string) string {
		return strings.TrimSpace(u.do(append([]string{"flow", "run", "--best-effort"}, args...)...))
	}
	equal(t, run("review"), "There is nothing to review.")
	equal(t, run("implement", "-i", "task=Add a flag"), "Approved in round 3. Renamed.")
	equal(t, u.Exists("tried"), false)
	u.WriteFile("file", "changed\n")
	equal(t, run("review"), "Changes are needed.\n- one\n- two")
	u.WriteFile("tried", "")
	equal(t, run("triage"), "All is well.")
}
