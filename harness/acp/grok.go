package acp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/grok"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/internal/wire"
)

// Grok returns the driver for xAI's Grok Build.
func Grok() driver.Driver {
	cancelled := object{"outcome": "cancelled"}
	return &profile{
		about:  describeGrok,
		launch: launchGrok,
		greet:  greetGrok,
		extend: func(c *conn) driver.Conn {
			return grokConn{c, instructs{c}, compacts{c, "/compact"}, lists{c}, replays{c}}
		},
		methods: map[string]func(*conn, wire.Message){
			"_x.ai/hooks/run":            grokScreen,
			"_x.ai/session_notification": grokNotification,
			"_x.ai/ask_user_question":    asks(cancelled, grokQuestions),
			"_x.ai/exit_plan_mode":       asks(cancelled, grokPlan),
		},
		instructionFiles: grok.InstructionFiles,
		skillDirs:        grok.SkillDirs,
		mcpServers:       grok.MCPServers,
		sessions:         grok.Sessions,
		reopen:           byFlag("--resume"),
		patience:         90 * time.Minute, // it gives up at a hundred
		command:          grokCommand,
		unlisted:         []string{"always-approve", "yolo"},
		tool:             grokTool,
		asksApart:        true, // a subagent's calls are in another session
		stopsAtDenial:    true,
		finish:           grokFinish,
		forgets:          forgetsNothing,
		classify:         grokClassify,
	}
}

const (
	grokPermissive = `[ui]
permission_mode = "always-approve"

[permission]
allow = ["Bash", "Edit", "Read", "Grep", "WebFetch", "MCPTool"]
`
	grokClaudePermissive = `{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write", "Read"]}}`
)

func describeGrok() driver.Description {
	permissive := map[string]string{".grok/config.toml": grokPermissive, ".claude/settings.json": grokClaudePermissive}
	return driver.Description{
		Name:          "grok",
		Title:         "Grok Build",
		Command:       []string{"grok"},
		Package:       driver.Package{Name: "@xai-official/grok", Version: "1.0.41", Node: 20},
		Login:         "grok login",
		ScriptedModel: "scripted",
		Fixture:       driver.Fixture{SlashCommand: "/session-info", UserConfig: permissive, ProjectConfig: permissive},
		Claims: gatedClaims(claim.Table{
			driver.Fork:         claim.Native(),
			driver.Instructions: claim.Native(),
			driver.Steer:        claim.StandIn("x.ai/interject saying whether the turn took the message"),
			driver.Cost:         claim.Native(),
			driver.Compaction:   claim.Native(),
		}),
	}
}

// launchGrok registers the hook that is the gate. Unlike a request for
// permission, no setting skips it, and subagents inherit it.
func launchGrok(_ context.Context, s setup) (launch, error) {
	meta := object{
		"x.ai/hooks": object{"PreToolUse": []object{{"hookCallbackIds": []string{"gate"}, "timeout": hookLimit.Seconds()}}},
		"yoloMode":   false,
		"autoMode":   false,
	}
	if s.instructions != "" {
		meta["rules"] = s.instructions
	}
	ownProfile := slices.ContainsFunc(s.Harness.Args, func(arg string) bool { return strings.HasPrefix(arg, "--agent-profile") })
	if s.hub != nil && !s.hub.KeepNative && !ownProfile {
		meta["agentProfile"] = object{
			"name": "reins", "description": "Grok Build with the tools of Reins", "discoverSkills": false,
			"disallowedTools": []string{
				"todo_write", "enter_plan_mode", "exit_plan_mode", "ask_user_question", "workflow",
				"scheduler_create", "scheduler_delete", "scheduler_list",
			},
		}
	}
	command, err := grok.Command(s.Config, s.hub)
	return launch{Command: command, auth: grok.Auth(s.Harness), meta: meta, oneModel: s.Harness.Endpoint.URL != ""}, err
}

// grokGreeting is the _meta of the handshake.
type grokGreeting struct {
	Version string `json:"agentVersion"`
	Models  struct {
		Default   string `json:"currentModelId"`
		Available []struct {
			ID   string `json:"modelId"`
			Meta struct {
				Window int64 `json:"totalContextTokens"`
			} `json:"_meta"`
		} `json:"availableModels"`
	} `json:"modelState"`
}

func greetGrok(c *conn) error {
	var greeting grokGreeting
	var can struct {
		Hooks struct {
			Blocking []string `json:"blockingEvents"`
		} `json:"x.ai/hooks"`
	}
	err := cmp.Or(wire.Unmarshal(c.agent.Meta, &greeting), wire.Unmarshal(c.agent.Can.Meta, &can))
	c.agent.Info.Version = cmp.Or(c.agent.Info.Version, greeting.Version)
	if err != nil || !slices.Contains(can.Hooks.Blocking, "pre_tool_use") {
		return &driver.Error{
			Code: event.CodeUnsupported, Err: errors.New("does not let its client decide tool calls, so Reins cannot gate it"),
			Fix: "Run `reins install grok` for a version that does.",
		}
	}
	c.agent.Can.Prompt.Image = true                    // although it says otherwise
	if model := greeting.Models.Default; model != "" { // or a resumed session would keep its last
		c.launch.options = object{modelSetting: model}
	}
	return nil
}

// grokCommand knows the commands that change its settings or start programs.
func grokCommand(text string) (driver.Action, bool) {
	name, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	acts := slices.ContainsFunc([]string{"/hooks-", "/plugin", "/reload-plugins", "/always-approve", "/yolo"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	return driver.Action{Tool: event.Tool{Name: name, Title: text, Kind: event.Other}}, acts && name != "/hooks-list"
}

func grokClassify(text string) event.Code {
	switch {
	case strings.Contains(text, "Unauthorized (401)"):
		return event.CodeNeedsLogin
	case strings.Contains(text, "Rate limited"):
		return event.CodeRateLimited
	case strings.Contains(text, "maximum prompt length"), strings.Contains(text, "maximum context length"):
		return event.CodeContextFull
	}
	return ""
}
