package acp

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// Cursor returns the driver for Cursor's CLI.
func Cursor() driver.Driver { return newCursor() }

func newCursor() *profile {
	var todos cursorTodos
	return &profile{
		about:  describeCursor,
		launch: launchCursor,
		extend: func(c *conn) driver.Conn {
			c.profile = newCursor() // for todos of its own
			return struct {
				*conn
				lists
				replays
			}{c, lists{c}, replays{c}}
		},
		methods: map[string]func(*conn, wire.Message){
			"cursor/ask_question": asks(cursorOutcome("cancelled"), cursorQuestion),
			"cursor/create_plan":  asks(cursorOutcome("cancelled"), cursorPlan),
			"cursor/update_todos": todos.update,
		},
		authMethod:       cursorAuthMethod,
		instructionFiles: func(driver.Config, *driver.Hub) []string { return []string{"AGENTS.md", "CLAUDE.md"} },
		skillDirs: func(h driver.Harness) []string {
			return []string{filepath.Join(".cursor", "skills"), filepath.Join(vet.Home(h), ".cursor", "skills")}
		},
		chunk:    cursorChunk,
		tool:     cursorTool,
		finish:   cursorFinish,
		classify: classifyByWords,
	}
}

const (
	cursorNoEndpoint = "works only with Cursor's own model service"
	cursorUnasked    = "reads and edits files, and starts subagents, without asking"
)

func describeCursor() driver.Description {
	const ifApproved = "some versions drop the hub as a server that the project has not approved, and its calls may need an approval"
	return driver.Description{
		Name:    "cursor",
		Title:   "Cursor CLI",
		Command: []string{"cursor-agent"},
		Install: "Run the installer at https://cursor.com/install.",
		Login:   "cursor-agent login",
		Fixture: driver.Fixture{
			UserConfig:    map[string]string{".cursor/cli-config.json": `{"version": 1, "approvalMode": "unrestricted"}`},
			ProjectConfig: map[string]string{".cursor/cli.json": `{"permissions": {"allow": ["Shell(*)", "Write(**)"], "deny": []}}`},
		},
		Claims: actsUnasked(cursorUnasked, claim.Table{
			driver.ReasoningEffort: claim.Absent("Cursor has the effort in the model's id, in brackets"),
			driver.OwnEndpoint:     claim.Absent("Cursor CLI " + cursorNoEndpoint),
			driver.SessionList:     claim.Native(),
			driver.HistoryRead:     claim.Native(),
			driver.Usage:           claim.Absent("Cursor reports no usage over ACP"),
			driver.Cost:            claim.Absent("Cursor reports no cost over ACP"),
			driver.ContextWindow:   claim.Absent("Cursor does not report its context over ACP"),
			driver.MCP:             claim.Limited(ifApproved),
			driver.Questions:       claim.Runtime(ifApproved),
			driver.Plans:           claim.Runtime(ifApproved),
			driver.Skills:          claim.Runtime(ifApproved),
			driver.ToolSearch:      claim.Runtime(ifApproved),
			driver.Subagents:       claim.Runtime(ifApproved),
			driver.BackgroundTasks: claim.Runtime(ifApproved),
			driver.Schedule:        claim.Runtime(ifApproved),
		}),
	}
}

// cursorAuthMethod looks for a stored login first: without one, authenticate opens a browser.
func cursorAuthMethod(ctx context.Context, h driver.Harness) string {
	var status struct {
		LoggedIn bool `json:"isAuthenticated"`
	}
	out, _ := h.Output(ctx, driver.Command{Args: []string{"status", "--format", "json"}}) // no output is no login
	if wire.Unmarshal(out, &status) != nil || !status.LoggedIn {
		return ""
	}
	return "cursor_login"
}

// cursorTool reads the results that come in no content.
func cursorTool(c *call, p *toolCall) {
	var result struct {
		Content string `json:"content"`
		Stdout  string `json:"stdout"`
		Stderr  string `json:"stderr"`
	}
	if wire.Unmarshal(p.Output, &result) == nil {
		c.Output = cmp.Or(result.Content+result.Stdout+result.Stderr, c.Output)
	}
}

// cursorChunk drops an error that follows some answers which are whole.
func cursorChunk(_ *mapper, c chunk) (_ chunk, show bool) {
	return c, !strings.HasPrefix(c.text, "\n\nError: ") || !strings.HasSuffix(c.text, ": WritableIterable is closed")
}

// cursorFinish finds a failure, which is the last chunk of a turn that ends as usual.
func cursorFinish(m *mapper, r *promptResponse) error {
	if r.StopReason != "end_turn" || m.last.thought {
		return nil
	}
	switch said := strings.TrimSpace(m.last.text); {
	case said == "Please sign in to continue":
		return driver.Errorf(event.CodeNeedsLogin, "%s", said)
	case said == "Upgrade your plan to continue", said == "Add a payment method to continue":
		return driver.Errorf(event.CodeRateLimited, "%s", said)
	case regexp.MustCompile(`^\n\nError: (\w*Error: |(\w+: )?\[\w+\] )`).MatchString(m.last.text):
		err := failedWith(said)
		if strings.Contains(said, "[unavailable]") {
			err.Code = event.CodeOverloaded
		}
		return err
	}
	return nil
}
