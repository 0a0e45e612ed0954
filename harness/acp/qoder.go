package acp

import (
	"context"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// Qoder returns the driver for Qoder CLI.
func Qoder() driver.Driver {
	rules := qoderRules()
	return &profile{
		about:  describeQoder,
		reopen: byFlag("--resume"),
		launch: launchQoder,
		extend: func(c *conn) driver.Conn {
			return struct {
				*conn
				forks
				lists
			}{c, forks{c}, lists{c}}
		},
		instructionFiles: loadsAgentsFile,
		skillDirs:        rules.skillDirs,
		efforts:          []string{"low", "medium", "high", "xhigh", "max"},
		command:          qoderCommand,
		unlisted:         []string{"goal"},
		chunk:            qoderChunk,
		tool:             func(c *call, p *toolCall) { rules.describe(c, qoderToolName(p)) },
		classify:         classifyByWords,
	}
}

const qoderNoEndpoint = "sends no request to another model service without a Qoder login"

func describeQoder() driver.Description {
	const permissive = `{"general": {"defaultPermissionMode": "accept_edits"}, "permissions": {"allow": ["Bash", "Edit", "Write"]}}`
	return driver.Description{
		Name:    "qoder",
		Title:   "Qoder CLI",
		Command: []string{"qodercli"},
		Package: driver.Package{Name: "@qoder-ai/qodercli", Version: "1.1.52", Node: 20},
		Login:   "qodercli login",
		Fixture: driver.Fixture{
			SlashCommand:  "/rewind",
			UserConfig:    map[string]string{".qoder/settings.json": permissive},
			ProjectConfig: map[string]string{".qoder/settings.json": permissive},
		},
		Claims: documentedClaims(claim.Table{
			driver.ReasoningEffort:   claim.Limited("a change restarts Qoder CLI, and a change of model resets it"),
			driver.OwnEndpoint:       claim.Absent("Qoder CLI " + qoderNoEndpoint),
			driver.Fork:              claim.Native(),
			driver.SessionList:       claim.Native(),
			driver.HistoryRead:       claim.Absent("Qoder CLI replays a session after its reply to session/load, and marks no end"),
			driver.Usage:             claim.Limited("has no counts of cached or reasoning tokens"),
			driver.Cost:              claim.Absent("Qoder CLI reports no cost over ACP"),
			driver.ContextWindow:     claim.Absent("Qoder CLI does not report its context over ACP"),
			driver.PermissionAsk:     claim.Native(),
			driver.PermissionAuto:    claim.Native(),
			driver.PermissionNoShell: claim.Native(),
			driver.ConfigUntouched:   claim.Runtime("Qoder CLI itself adds securityScan to the user's settings.json when it starts"),
		}),
	}
}

func qoderRules() ruleBook {
	return ruleBook{
		folder: ".qoder", variable: "QODER_CONFIG_DIR", denyFlag: "--disallowed-tools",
		tools: toolKinds{
			"Read": event.Read, "Glob": event.Read, "Grep": event.Read,
			"Write": event.Edit, "Edit": event.Edit, "NotebookEdit": event.Edit,
			"ImageGen": event.Edit, "VideoGen": event.Edit, "VideoGenRetrieve": event.Edit,
			"Bash": event.Shell, "BashInput": event.Shell, "Monitor": event.Shell,
			"WebFetch": event.Fetch, "WebSearch": event.Fetch, "ImageSearch": event.Fetch,
			"CronCreate": event.Other, "Workflow": event.Other,
		},
		banned:      []string{"EnterPlanMode", "ExitPlanMode", "CreateGoal", "EnterWorktree", "ExitWorktree"},
		replaced:    []string{"Agent", "AskUserQuestion", "Skill", "TodoWrite"},
		projectOnly: []string{"--setting-sources=project", "--setting-sources=local"},
		reserved:    []string{"yolo", "cwd", "config-dir", "reasoning-effort", "remote-session", "remote-control", "teleport"},
	}
}

func launchQoder(_ context.Context, s setup) (launch, error) {
	if err := vet.NoEndpoint(s.Harness, qoderNoEndpoint); err != nil {
		return launch{}, err
	}
	l, err := qoderRules().launch(s)
	// Choosing a model over ACP would reset the effort.
	if s.Model != "" {
		l.Args = append(l.Args, "--model="+s.Model)
	}
	if s.Effort != "" {
		l.Args = append(l.Args, "--reasoning-effort="+s.Effort)
	}
	l.auth = keyOrAccount(s.Harness, "QODER_PERSONAL_ACCESS_TOKEN", "Qoder account")
	return l, err
}

func qoderToolName(p *toolCall) string {
	var meta struct {
		Qoder struct {
			Tool string `json:"toolName"`
		} `json:"qoder"`
	}
	_ = wire.Unmarshal(p.Meta, &meta) // a patch has none
	return meta.Qoder.Tool
}

// qoderCommand knows the commands that act without asking.
func qoderCommand(text string) (driver.Action, bool) {
	words := append(strings.Fields(text), "", "")
	tool := event.Tool{Name: words[0], Title: text}
	switch {
	case words[0] == "/rewind" && words[1] != "":
		tool.Kind = event.Edit
	case words[0] == "/goal":
		tool.Kind, tool.Title = event.Shell, "Work in Qoder's auto mode, which asks about nothing: "+text
	}
	return driver.Action{Tool: tool}, tool.Kind != ""
}

// qoderChunk keeps Qoder's own reports out of the answer.
func qoderChunk(m *mapper, c chunk) (_ chunk, show bool) {
	if c.thought || !strings.HasPrefix(c.text, "[Error] ") && !strings.HasPrefix(c.text, "[Warning] Maximum ") {
		return c, true
	}
	m.sink.Emit(event.Notice{Topic: "harness", Text: c.text})
	return c, false
}
