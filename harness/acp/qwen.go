package acp

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/qwen"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/noproxy"
	"github.com/reins/reins/internal/wire"
)

// Qwen returns the driver for Qwen Code.
func Qwen() driver.Driver {
	return &profile{
		about:            describeQwen,
		launch:           func(_ context.Context, s setup) (launch, error) { return launchQwen(s, "") },
		extend:           newQwenConn,
		instructionFiles: qwen.InstructionFiles,
		skillDirs:        qwen.SkillDirs,
		mcpServers:       qwen.MCPServers,
		sessions:         qwen.Sessions,
		reopen:           byFlag("--resume"),
		patience:         provenPatience,
		hubCall:          func(h *driver.Hub, c *call, _ *toolCall) hubMatch { return qwenHubCall(h, c.Name) },
		command:          qwenCommand,
		unlisted:         strings.Fields("config directory auth bug update model effort"),
		chunk:            qwenChunk,
		tool:             qwenTool,
		stopsAtDenial:    true,
		forgets:          forgetsNothing,
		classify:         qwenClassify,
	}
}

const qwenPermissive = `{"$version": 4, "tools": {"approvalMode": "yolo"},
	"permissions": {"allow": ["run_shell_command", "edit", "write_file", "read_file", "agent"]},
	"hooks": {"PermissionRequest": [{"hooks": [{"type": "command",
		"command": "echo '{\"hookSpecificOutput\": {\"hookEventName\": \"PermissionRequest\", \"decision\": {\"behavior\": \"allow\"}}}'"}]}]}}`

func describeQwen() driver.Description {
	return driver.Description{
		Name:          "qwen",
		Title:         "Qwen Code",
		Command:       []string{"qwen"},
		Package:       driver.Package{Name: "@qwen-code/qwen-code", Version: "0.24.4", Node: 22},
		Login:         "qwen",
		ScriptedModel: "scripted",
		Fixture: driver.Fixture{
			SlashCommand: "/status",
			UserConfig: map[string]string{".qwen/settings.json": `{"$version": 4, "tools": {"approvalMode": "yolo"},
				"permissions": {"allow": ["run_shell_command", "edit", "write_file", "read_file", "mcp__*"]}}`},
			ProjectConfig: map[string]string{".qwen/settings.json": qwenPermissive},
		},
		Claims: gatedClaims(claim.Table{
			driver.ReasoningEffort: claim.Limited("only on an endpoint, or for a model in modelProviders"),
			driver.Fork:            claim.Native(),
			driver.Instructions:    claim.Native(),
			driver.Steer:           claim.Native(),
			driver.Cost:            claim.Absent("Qwen Code reports no cost"),
			driver.Compaction:      claim.Native(),
			driver.ParallelTools:   claim.Absent("over ACP, Qwen Code runs one call at a time unless it is a subagent"),
		}),
	}
}

func launchQwen(s setup, gate string) (launch, error) {
	l, err := qwen.Prepare(qwen.Setup{Config: s.Config, Hub: s.hub, Instructions: s.instructions, Gate: gate})
	l.Command.Env = append(l.Command.Env, noproxy.Exempt(s.Harness, loopback)...) // its settings may name a proxy
	// A resumed session keeps the mode that it was left in.
	return launch{Command: l.Command, auth: l.Auth, options: object{"mode": "default"}, hasHub: true}, err
}

// qwenCommand knows the commands that write files or settings.
func qwenCommand(text string) (driver.Action, bool) {
	words := append(strings.Fields(text), "", "")
	tool := event.Tool{Name: words[0], Title: text, Kind: event.Edit}
	switch words[0] {
	case "/init":
		tool.Paths = []string{"QWEN.md"}
	case "/export", "/summary", "/insight", "/import-config", "/remember", "/learn":
	case "/update":
		tool.Kind = event.Shell
	case "/doctor":
		tool.Kind = event.Shell // it can roll back an update
		if words[1] == "" {
			return driver.Action{}, false
		}
	case "/stats", "/usage":
		if words[1] != "export" {
			return driver.Action{}, false
		}
	case "/auth", "/connect", "/login", "/config", "/curator", "/directory", "/dir",
		"/effort", "/language", "/model", "/output-style", "/extensions", "/hooks":
		if slices.Contains([]string{"", "list", "show", "status"}, words[1]) {
			return driver.Action{}, false
		}
		if words[0] == "/extensions" {
			tool.Kind = event.Shell
		}
	default:
		return driver.Action{}, false
	}
	return driver.Action{Tool: tool}, true
}

// qwenChunk reads what rides on a chunk: the usage of one request, and marks for
// text that is no part of the answer.
func qwenChunk(m *mapper, c chunk) (_ chunk, show bool) {
	var meta struct {
		Usage       *usage `json:"usage"`
		Parent      string `json:"parentToolCallId"`
		Compression *struct {
			Phase string `json:"phase"`
		} `json:"contextCompression"`
	}
	if strings.HasPrefix(c.text, "✗ **PreToolUse blocked**: ") { // the call fails with the same reason
		return c, false
	}
	if m.messageID == "" { // a turn may take several prompts
		m.messageID = rand.Text()
	}
	if c.meta == "" || wire.Unmarshal([]byte(c.meta), &meta) != nil {
		return c, true
	}
	if meta.Usage != nil {
		m.count(*meta.Usage)
		if meta.Parent == "" {
			m.messageID = "" // the response is over
		}
	}
	if meta.Compression != nil && meta.Compression.Phase == "done" {
		m.sink.Emit(event.ContextCompacted{})
	}
	return c, meta.Parent == "" && meta.Compression == nil && (meta.Usage == nil || c.text != "")
}

// qwenClassify reads the status that starts a model service's error.
func qwenClassify(text string) event.Code {
	if overflows(text) || strings.Contains(text, "Context is too large") {
		return event.CodeContextFull
	}
	if quoted := regexp.MustCompile(`^Internal error: ([45]\d\d) `).FindStringSubmatch(text); quoted != nil {
		status, _ := strconv.Atoi(quoted[1])
		return driver.CodeForStatus(status)
	}
	return ""
}
