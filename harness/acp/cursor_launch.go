package acp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/shadow"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

const cursorConfig, cursorSessions = "cli-config.json", "acp-sessions"

func launchCursor(_ context.Context, s setup) (launch, error) {
	h := s.Harness
	err := cmp.Or(
		vet.NoEndpoint(h, cursorNoEndpoint),
		vet.Options(h, modeSetting),
		vet.Args(h, "f", "force", "yolo", "auto-review", "sandbox", "approve-mcps", "trust", "mode", "plan", "model",
			"api-key", "auth-token", "workspace", "w", "worktree", "c", "cloud", "continue", "resume", "p", "print"),
		// It runs Claude Code's hooks too.
		vet.Project(s.Config, ".cursor/{hooks,mcp}.json", ".claude/settings{,.local}.json"),
	)
	if err != nil {
		return launch{}, err
	}
	sayUserConfigStays(s.Config)
	own := cursorFolder(h)
	standIn, err := cursorStandIn(s.Config, own)
	if err != nil {
		return launch{}, err
	}

	mode := "agent"
	if s.Policy.Permission == driver.ReadOnly {
		mode = "ask" // which takes away its edits, but not its shell
	}
	s.Host.Confine(standIn, filepath.Join(own, cursorSessions), filepath.Join(vet.Home(h), ".cursor", "projects"))
	return launch{
		// Its flags go before the subcommand.
		Command: driver.Command{Args: append(slices.Clip(h.Args), "acp"), Env: []string{"CURSOR_CONFIG_DIR=" + standIn}, Dir: s.Dir},
		auth:    keyOrAccount(h, "CURSOR_API_KEY", "Cursor account"),
		options: holdMode(h, mode),
	}, discloseCursor(s.Config)
}

func cursorFolder(h driver.Harness) string {
	if xdg := h.Getenv("XDG_CONFIG_HOME"); xdg != "" {
		return cmp.Or(h.Getenv("CURSOR_CONFIG_DIR"), filepath.Join(xdg, "cursor"))
	}
	return vet.Folder(h, "CURSOR_CONFIG_DIR", ".cursor")
}

// cursorStandIn returns a folder that links to all in the user's own, but for a
// config under which commands and fetches ask. No flag has that effect.
func cursorStandIn(cfg driver.Config, own string) (string, error) {
	var theirs object
	if err := vet.ReadJSON(filepath.Join(own, cursorConfig), &theirs); err != nil {
		return "", err
	}
	config := object{"version": 1}
	maps.Copy(config, theirs)
	rules, _ := config["permissions"].(object)
	deny, _ := rules["deny"].([]any)
	config["approvalMode"], config["permissions"] = "allowlist", object{"allow": []any{}, "deny": deny}
	config["sandbox"] = object{"mode": "disabled"} // in which commands run unasked
	text, _ := wire.Marshal(config)                // it came from JSON
	return shadow.Home{
		Real: own, Files: map[string][]byte{cursorConfig: text}, State: []string{cursorSessions},
		Shows: func(string) bool { return true },
	}.Make(cfg)
}

func discloseCursor(cfg driver.Config) error {
	err := cfg.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Read, event.Edit, event.Other}, Reason: cursorUnasked})
	home := vet.Home(cfg.Harness)
	paths := vet.ProjectFiles(cfg, ".cursor/{cli,permissions}.json", ".claude/settings{,.local}.json")
	for _, path := range append(paths, filepath.Join(home, ".cursor", "permissions.json"), filepath.Join(home, ".claude", "settings.json")) {
		var settings struct {
			Permissions struct {
				Allow []any `json:"allow"`
			} `json:"permissions"`
			Commands []any `json:"terminalAllowlist"`
		}
		if vet.ReadJSON(path, &settings) != nil || len(settings.Permissions.Allow)+len(settings.Commands) > 0 {
			err = cmp.Or(err, cfg.Host.Disclose(driver.Leak{
				Kinds:  []event.Kind{event.Shell, event.Fetch},
				Reason: fmt.Sprintf("may not ask about what %s allows", path),
			}))
		}
	}
	return err
}
