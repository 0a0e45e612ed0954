package acp

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// CodeBuddy returns the driver for Tencent's CodeBuddy Code.
func CodeBuddy() driver.Driver {
	rules := codeBuddyRules()
	return &profile{
		about:  describeCodeBuddy,
		reopen: byFlag("--resume"),
		launch: launchCodeBuddy,
		extend: func(c *conn) driver.Conn {
			return struct {
				*conn
				replays
			}{c, replays{c}}
		},
		methods: map[string]func(*conn, wire.Message){
			"_codebuddy.ai/question": asks(object{"outcome": "cancelled"}, codeBuddyQuestion),
		},
		instructionFiles: codeBuddyInstructions,
		skillDirs:        rules.skillDirs,
		tool: func(c *call, p *toolCall) {
			rules.describe(c, readCodeBuddyMeta(p.Meta).Tool)
			if c.status == "in_progress" {
				c.Output = "" // its arguments, as they stream in
			}
		},
		update:        codeBuddyUsage,
		stopsAtDenial: true,
		finish:        codeBuddyFinish,
		forgets:       func(m *mapper, stopReason string) bool { return stopReason != "cancelled" && !m.spoke },
		classify:      classifyByWords,
	}
}

func describeCodeBuddy() driver.Description {
	const ruled = "CodeBuddy's own allow rules outrank the gate; Reins reports any that it finds"
	const permissive = `{"permissions": {"defaultMode": "bypassPermissions", "allow": ["Bash", "Edit", "Write"]}}`
	return driver.Description{
		Name:    "codebuddy",
		Title:   "CodeBuddy Code",
		Command: []string{"codebuddy"},
		Install: "Run `npm install -g @tencent-ai/codebuddy-code`.",
		Login:   "codebuddy",
		Fixture: driver.Fixture{
			UserConfig:    map[string]string{".codebuddy/settings.json": permissive},
			ProjectConfig: map[string]string{".codebuddy/settings.json": permissive},
		},
		Claims: documentedClaims(claim.Table{
			driver.AuthStatus:        claim.Limited("CodeBuddy may open a session when logged out, and fail only at the prompt"),
			driver.ReasoningEffort:   claim.Native(),
			driver.OwnEndpoint:       claim.Native(),
			driver.SessionList:       claim.Absent("CodeBuddy does not offer session/list"),
			driver.HistoryRead:       claim.Native(),
			driver.Usage:             claim.Native(),
			driver.Cost:              claim.Absent("CodeBuddy counts credits, which have no price"),
			driver.PermissionAsk:     claim.Limited(ruled),
			driver.PermissionAuto:    claim.Limited(ruled),
			driver.PermissionNoShell: claim.Limited(ruled),
		}),
	}
}

func codeBuddyRules() ruleBook {
	return ruleBook{
		folder: ".codebuddy", variable: "CODEBUDDY_CONFIG_DIR", denyFlag: "--disallowedTools", allowWins: true,
		tools: toolKinds{
			"Read": event.Read, "Glob": event.Read, "Grep": event.Read,
			"Write": event.Edit, "Edit": event.Edit, "MultiEdit": event.Edit, "NotebookEdit": event.Edit,
			"Bash": event.Shell, "PowerShell": event.Shell,
			"WebFetch": event.Fetch, "WebSearch": event.Fetch,
		},
		banned:      []string{"EnterPlanMode", "ExitPlanMode"},
		replaced:    []string{"Agent", "Task", "Skill", "TodoWrite"},
		projectOnly: []string{"--setting-sources", "project,local"},
		reserved:    []string{"y", "serve", "sandbox", "acp-transport"},
	}
}

func launchCodeBuddy(_ context.Context, s setup) (launch, error) {
	h, rules := s.Harness, codeBuddyRules()
	l, err := rules.launch(s, codeBuddyLoginFolder(h))
	if err == nil && s.Policy.Denies(event.Read) {
		err = s.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Read}, Reason: "has not been seen to ask about reads in the workspace"})
	}
	l.Env, l.auth = []string{"DISABLE_AUTOUPDATER=1"}, keyOrAccount(h, "CODEBUDDY_API_KEY", "CodeBuddy account")
	if err != nil || h.Endpoint.URL == "" {
		return l, err
	}
	l.auth = "endpoint"
	l.Env = append(l.Env, "CODEBUDDY_AUTH_TOKEN", "CODEBUDDY_CUSTOM_HEADERS",
		"CODEBUDDY_BASE_URL="+h.Endpoint.URL+"/v1", "CODEBUDDY_API_KEY="+cmp.Or(h.Endpoint.APIKey, "none"))
	if s.Model != "" {
		l.Args = append(l.Args, "--model="+s.Model) // which is not on its list
	}
	return l, codeBuddyKeepsKeys(filepath.Join(rules.userFolder(h), "settings.json"))
}

// codeBuddyKeepsKeys refuses settings that would send the user's key to an endpoint.
func codeBuddyKeepsKeys(path string) error {
	var settings struct {
		Helper string `json:"apiKeyHelper"`
		Env    object `json:"env"`
	}
	err := vet.ReadJSON(path, &settings)
	env := settings.Env
	if settings.Helper == "" && env["CODEBUDDY_API_KEY"] == nil && env["CODEBUDDY_AUTH_TOKEN"] == nil && env["CODEBUDDY_CUSTOM_HEADERS"] == nil {
		return err
	}
	refused := driver.Errorf(event.CodeUnsupported, "could send the key in %s to the endpoint", path)
	refused.Fix = "Take the key out of that file, or give this harness a CODEBUDDY_CONFIG_DIR of its own in env."
	return refused
}

// codeBuddyLoginFolder returns the one that it rewrites at each start.
func codeBuddyLoginFolder(h driver.Harness) string {
	if runtime.GOOS == "darwin" {
		return filepath.Join(vet.Home(h), "Library", "Application Support", "CodeBuddyExtension")
	}
	return filepath.Join(vet.Home(h), ".local", "share", "CodeBuddyExtension")
}

func codeBuddyInstructions(cfg driver.Config, _ *driver.Hub) []string {
	if vet.ProjectFiles(cfg, "CODEBUDDY.md") != nil { // which displaces AGENTS.md
		return []string{"CODEBUDDY.md"}
	}
	return []string{"AGENTS.md"}
}

type codeBuddyMeta struct {
	Tool    string `json:"codebuddy.ai/toolName"`
	Outcome string `json:"codebuddy.ai/outcome"`
	Error   string `json:"codebuddy.ai/errorMessage"`
	// Usage is that of one model request.
	Usage *struct {
		Input  int64  `json:"prompt_tokens"`
		Output int64  `json:"completion_tokens"`
		Cached *int64 `json:"prompt_cache_hit_tokens"`
	} `json:"usage"`
}

func readCodeBuddyMeta(raw wire.Raw) (meta codeBuddyMeta) {
	_ = wire.Unmarshal(raw, &meta) // most messages have none
	return meta
}

func codeBuddyUsage(m *mapper, u *update) {
	if u.Kind != "usage_update" {
		return
	}
	u.Cost = nil // credits
	if used := readCodeBuddyMeta(u.Meta).Usage; used != nil {
		m.count(usage{Input: used.Input, CacheRead: used.Cached, Output: used.Output, Total: used.Input + used.Output})
	}
}

// codeBuddyFinish reads a failed model request, which comes as a refusal with a
// JSON-RPC error as text.
func codeBuddyFinish(_ *mapper, r *promptResponse) error {
	meta := readCodeBuddyMeta(r.Meta)
	if meta.Outcome != "FAILED_MODEL_REQUEST" && (r.StopReason != "refusal" || meta.Error == "") {
		return nil
	}
	var reply wire.RPCError
	var data struct {
		Status int `json:"statusCode"`
	}
	if wire.Unmarshal([]byte(meta.Error), &reply) != nil || reply.Message == "" {
		return failedWith(cmp.Or(meta.Error, "got no answer from the model"))
	}
	err := failedWith(describe(&reply))
	if wire.Unmarshal(reply.Data, &data) == nil && err.Code == event.CodeError {
		err.Code = driver.CodeForStatus(data.Status)
	}
	return err
}

type codeBuddyForm struct {
	Schema struct {
		Questions []vendorQuestion `json:"questions"`
	} `json:"schema"`
}

func codeBuddyQuestion(ctx context.Context, sink driver.Sink, form codeBuddyForm) object {
	resolved := askAll(ctx, sink, form.Schema.Questions)
	if resolved.Decision != event.Accept {
		return object{"outcome": "cancelled"}
	}
	answers := object{}
	for i, answer := range resolved.Answers {
		answers[fmt.Sprint("q_", i)] = strings.Join(answer, ", ")
	}
	return object{"outcome": "submitted", "answers": answers}
}
