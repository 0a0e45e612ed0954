package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/kimi"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// kimiScreen answers the hook. A command is only noted: Kimi Code asks about it
// and has us run it, and neither has the hook's time limit.
func kimiScreen(ctx context.Context, t *turn, h driver.Harness, q hookQuery) driver.Verdict {
	a := q.action()
	switch describeKimiCall(&a, vet.Home(h)); {
	case t.over():
		return driver.Verdict{Reason: betweenTurns}
	case a.Kind == event.Shell:
		t.events.approvals.note(hookedCall{Action: a})
		return driver.Verdict{Allow: true}
	}
	return t.screenOnce(ctx, a, t.events.isHubTool("mcp__", a.Name), kimi.SessionDir(h, t.session))
}

func kimiShape(tool string) toolShape {
	path := []string{"path"}
	switch tool {
	case "Bash":
		return toolShape{kind: event.Shell, targets: []string{"command"}, dir: "cwd"}
	case "Read", "ReadMediaFile":
		return toolShape{kind: event.Read, targets: path}
	case "Grep":
		return toolShape{kind: event.Read, targets: path, searches: true}
	case "Glob":
		return toolShape{kind: event.Read, targets: path, searches: true, glob: "pattern"}
	case "Write":
		return toolShape{kind: event.Edit, targets: path, after: "content"}
	case "Edit":
		return toolShape{kind: event.Edit, targets: path, before: "old_string", after: "new_string"}
	case "FetchURL":
		return toolShape{kind: event.Fetch, targets: []string{"url"}}
	case "WebSearch":
		return toolShape{kind: event.Fetch}
	case "Agent", "AgentSwarm", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "NotifyUser", "Skill",
		"TaskList", "TaskOutput", "TaskStop", "TodoList", "WaitFor", "select_tools":
		return toolShape{inert: true}
	}
	return toolShape{}
}

// describeKimiCall reads paths as Kimi Code does, before it follows any link.
func describeKimiCall(a *driver.Action, home string) {
	kimiShape(a.Name).describe(a)
	for i, path := range a.Paths {
		a.Paths[i] = filepath.Clean(fspath.Expand(home, path))
	}
}

// kimiTool takes the name from the first title, and the id as the hook has it.
func kimiTool(c *call, p *toolCall) {
	if _, id, ok := strings.Cut(p.ID, ":"); ok {
		c.ID = id
	}
	if c.name == "" && p.Title != "" && !strings.Contains(p.Title, " ") {
		c.name, c.Name = p.Title, p.Title
	}
	if c.name != "" {
		c.Kind = cmp.Or(kimiShape(c.name).kind, event.Other)
		c.readInput()
	}
	if c.name == "Write" && p.Input != nil {
		write := driver.Action{Tool: event.Tool{Input: c.Input}}
		kimiShape(c.name).describe(&write)
		c.Diff = write.Diff
	}
	if c.name == "ExitPlanMode" && len(p.Content) > 1 { // in the request for its review
		c.Title = p.Content[0].Content.Text
	}
	if !c.ended() {
		c.Output = "" // its arguments, as they arrive
	}
}

// kimiQuestion knows the review of a plan, which has several ways to say no.
func kimiQuestion(c *call) string {
	if c.name != "ExitPlanMode" {
		return ""
	}
	return "Go ahead with this plan?\n\n" + c.Title
}
