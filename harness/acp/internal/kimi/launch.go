// Package kimi prepares a Kimi Code process, and reads what it does not say over ACP.
package kimi

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/acp/internal/shadow"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/textfile"
)

type table = map[string]any

// A Setup is what Kimi Code is launched for.
type Setup struct {
	driver.Config
	// Hub may be nil.
	Hub          *driver.Hub
	Instructions string
	// Hook is the command to run before each call, for up to HookSeconds.
	Hook        string
	HookSeconds int
}

// A Launch is how to start Kimi Code.
type Launch struct {
	Command driver.Command
	// Auth names what pays for a turn.
	Auth string
	// DefaultModel is empty if its settings name none.
	DefaultModel string
}

// Home returns the folder of the user's settings, login and sessions.
func Home(h driver.Harness) string {
	return vet.Folder(h, "KIMI_CODE_HOME", ".kimi-code")
}

// Prepare makes a home for the process, as Kimi Code takes settings from nowhere else.
func (s Setup) Prepare() (Launch, error) {
	h := s.Harness
	if err := cmp.Or(vet.Args(h, "login"), vet.Options(h, "default_permission_mode", "default_plan_mode", "yolo")); err != nil {
		return Launch{}, err
	}
	config, err := s.config()
	if err != nil {
		return Launch{}, err
	}
	files, err := s.files(config)
	if err != nil {
		return Launch{}, err
	}
	home, err := shadow.Home{
		Real: Home(h), Files: files, Shows: s.shows,
		State: []string{"sessions", "credentials", "oauth", "blobs", "store", "file-history", "logs"},
	}.Make(s.Config)

	l := Launch{Auth: s.auth(config), DefaultModel: config.Text("default_model")}
	// Its index of sessions would be built anew in each home.
	env := []string{"KIMI_CODE_HOME=" + home, "KIMI_CODE_NO_AUTO_UPDATE=1", "KIMI_CODE_PERSISTENCE_MINIDB_READMODEL=0"}
	if h.Getenv("NODE_COMPILE_CACHE") == "" { // it is one script of 22 MB
		env = append(env, "NODE_COMPILE_CACHE="+filepath.Join(h.DataDir, "compiled"))
	}
	if h.Endpoint.URL != "" {
		env = append(env, "KIMI_MODEL_NAME", "KIMI_SECONDARY_MODEL", "KIMI_CODE_CUSTOM_HEADERS")
	} else if h.Getenv("KIMI_MODEL_NAME") != "" {
		l.DefaultModel = "__kimi_env_model__"
	}
	l.Command = driver.Command{Args: append([]string{"acp"}, h.Args...), Env: env, Dir: s.Dir}
	return l, err
}

// shows hides the indexes, which would come to name paths in our home, and the
// folders that Kimi Code itself trusts.
func (s Setup) shows(name string) bool {
	if s.NoUserConfig {
		return name == "device_id" || name == "region"
	}
	return !slices.Contains([]string{"session_index.jsonl", "cache", trustFolder}, name)
}

func (s Setup) config() (conf.Table, error) {
	config, err := conf.ReadTOML(filepath.Join(Home(s.Harness), "config.toml"))
	if err != nil {
		return nil, err
	}
	for key := range config {
		isLogin := slices.Contains([]string{"providers", "models", "default_model", "services"}, key)
		isModel := slices.Contains([]string{"providers", "models", "default_provider", "secondary_model"}, key)
		if s.NoUserConfig && !isLogin || s.Harness.Endpoint.URL != "" && isModel {
			delete(config, key)
		}
	}
	if e := s.Harness.Endpoint; e.URL != "" {
		model := cmp.Or(s.Model, "kimi-for-coding")
		config.Merge(table{
			"default_model": model,
			// Without a key, it would send one from the environment.
			"providers": table{"endpoint": table{"type": "openai", "base_url": e.URL + "/v1", "api_key": cmp.Or(e.APIKey, "none")}},
			"models": table{model: table{
				"provider": "endpoint", "model": model, "max_context_size": 262_144,
				"capabilities": []string{"image_in", "thinking", "tool_use"}, "support_efforts": []string{"low", "medium", "high"},
			}},
		})
	}
	config.Merge(s.Harness.Options)

	// It drops a section in which it finds a fault, and our hook must not go with it.
	hooks, err := checkHooks(config["hooks"])
	delete(config, "yolo")
	config.Merge(table{
		"default_permission_mode": "manual", "default_plan_mode": false,
		"hooks": append(hooks, table{"event": "PreToolUse", "command": s.Hook, "timeout": s.HookSeconds}),
		"tools": table{"disabled": append(config.Texts("tools.disabled"), s.disabledTools()...)},
	})
	return config, err
}

func checkHooks(section any) ([]any, error) {
	hooks, isList := section.([]any)
	events := strings.Fields(`PreToolUse PostToolUse PostToolUseFailure PermissionRequest PermissionResult
		UserPromptSubmit UserPromptQueued TurnStarted Stop StopFailure Interrupt SessionStart SessionEnd
		SessionHeartbeat SubagentStart SubagentStop TaskStarted PreCompact PostCompact Notification`)
	faulty := func(item any) bool {
		hook, _ := item.(table)
		for key, value := range hook {
			_, isText := value.(string)
			seconds, _ := value.(int64)
			valid := isText && slices.Contains([]string{"event", "matcher", "command"}, key) || key == "timeout" && 0 < seconds && seconds <= 600
			if !valid {
				return true
			}
		}
		return conf.Table(hook).Text("command") == "" || !slices.Contains(events, conf.Table(hook).Text("event"))
	}
	if i := slices.IndexFunc(hooks, faulty); i >= 0 || section != nil && !isList {
		return nil, &driver.Error{
			Code: event.CodeUnsupported,
			Err:  fmt.Errorf("would drop every hook, and with them the gate, over [[hooks]] number %d in its config.toml", max(i, 0)+1),
			Fix:  "Give that hook a known event and a command, and nothing else but a matcher and a timeout of 1 to 600.",
		}
	}
	return slices.Clip(hooks), nil
}

func (s Setup) disabledTools() []string {
	// These would start turns that nobody has submitted.
	tools := []string{"CronCreate", "CronDelete", "CronList", "CreateGoal", "GetGoal", "SetGoalBudget", "UpdateGoal"}
	if s.Hub != nil && !s.Hub.KeepNative {
		tools = append(tools, "Agent", "AgentSwarm", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "TodoList", "Skill")
	}
	switch s.Policy.Permission {
	case driver.ReadOnly:
		return append(tools, "Bash", "Write", "Edit")
	case driver.NoShell:
		return append(tools, "Bash")
	default:
		return tools
	}
}

func (s Setup) files(config conf.Table) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	if files["config.toml"], err = toml.Marshal(config); err != nil {
		return nil, fmt.Errorf("options: %w", err)
	}
	if !s.NoUserConfig {
		own, err := textfile.Read(filepath.Join(Home(s.Harness), "AGENTS.md"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		s.Instructions = own + "\n\n" + s.Instructions
		if files["mcp.json"], err = s.otherServers(); err != nil {
			return nil, err
		}
	}
	files["AGENTS.md"] = []byte(s.Instructions)

	if s.Trusted {
		files[trustFolder+"/"+folderKey(s.Dir)], err = json.Marshal(table{"root": s.Dir, "trustedAt": 0})
	} else if off := vet.ProjectFiles(s.Config, ".mcp.json", ".kimi-code/mcp.json"); off != nil {
		s.Host.Notify(event.Notice{
			Topic: "trust",
			Text:  fmt.Sprintf("The MCP servers in %s are off until `reins trust` or --trust.", strings.Join(off, ", ")),
		})
	}
	return files, err
}

const trustFolder = "workspace-trust"

// folderKey is Kimi Code's name for a workspace.
func folderKey(dir string) string {
	root := strings.TrimRight(strings.ReplaceAll(dir, `\`, "/"), "/")
	if filepath.VolumeName(dir) != "" {
		root = strings.ToLower(root)
	}
	slug := regexp.MustCompile(`[^a-z0-9._-]+`).ReplaceAllString(strings.ToLower(root[strings.LastIndex(root, "/")+1:]), "-")
	slug = strings.Trim(slug, "-")
	slug = strings.Trim(slug[:min(len(slug), 40)], "-")
	sum := sha256.Sum256([]byte(root))
	return fmt.Sprintf("wd_%s_%x", cmp.Or(slug, "workspace"), sum[:6])
}

func (s Setup) auth(config conf.Table) string {
	provider := config.Sub("providers").Named(config.Sub("models").Named(config.Text("default_model")).Text("provider"))
	switch {
	case s.Harness.Endpoint.URL != "":
		return "endpoint"
	case s.Harness.Getenv("KIMI_MODEL_NAME") != "":
		return "KIMI_MODEL_API_KEY"
	case provider.Sub("oauth") != nil:
		return "subscription"
	}
	return cmp.Or(provider.Text("api_key_env"), "API key in config.toml")
}
