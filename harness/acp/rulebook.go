package acp

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// A ruleBook describes an agent with lists of allow, ask and deny rules in a
// settings.json, as Qoder and CodeBuddy have.
type ruleBook struct {
	// folder holds its settings, in a project and, unless variable is set, in the home.
	folder, variable string
	// denyFlag takes a tool away from the model.
	denyFlag string
	// tools are those that it is made to ask about.
	tools toolKinds
	// banned are the tools that change its mode, and replaced those that the hub has.
	banned, replaced []string
	// projectOnly are the arguments that leave out the user's settings.
	projectOnly []string
	// allowWins is set if an allow rule may outrank both an ask rule and denyFlag.
	allowWins bool
	// reserved are the flags to refuse, besides the usual.
	reserved []string
}

func (b ruleBook) userFolder(h driver.Harness) string { return vet.Folder(h, b.variable, b.folder) }

func (b ruleBook) skillDirs(h driver.Harness) []string {
	return []string{filepath.Join(b.folder, "skills"), filepath.Join(b.userFolder(h), "skills")}
}

// launch makes the agent ask about each of its tools. It keeps further state in writable.
func (b ruleBook) launch(s setup, writable ...string) (launch, error) {
	h := s.Harness
	err := cmp.Or(
		vet.Options(h, modeSetting),
		vet.Args(h, slices.Concat(b.reserved, []string{
			"dangerously-skip-permissions", "permission-mode", "permission-prompt-tool", "allowed-tools", "allowedTools",
			"settings", "setting-sources", "add-dir", "m", "model", "w", "worktree", "p", "print",
			"c", "continue", "r", "resume", "session-id", "no-session-persistence",
		})...),
		vet.Project(s.Config, ".mcp.json", b.folder+"/{settings.json,settings.local.json,.env,plugins/**,{agents,commands,skills}/**/*.md}"),
	)
	if err != nil {
		return launch{}, err
	}

	hidden := b.hidden(s)
	settings, _ := wire.Marshal(object{"permissions": object{"ask": slices.Sorted(maps.Keys(b.tools))}}) // only strings
	args := []string{"--acp", "--permission-mode", "default", "--settings", string(settings)}
	for _, tool := range hidden {
		args = append(args, b.denyFlag, tool)
	}
	if s.NoUserConfig {
		args = append(args, b.projectOnly...)
	}

	if !s.Host.Confine(append(writable, b.userFolder(h))...) && s.Policy.Permission == driver.ReadOnly {
		err = s.Host.Disclose(driver.Leak{Kinds: []event.Kind{event.Edit}, Reason: "has switches for that mode which Reins has not seen work"})
	}
	return launch{
		Command: driver.Command{Args: append(args, h.Args...), Dir: s.Dir},
		options: holdMode(h, "default"),
	}, cmp.Or(err, b.disclose(s, hidden))
}

// hidden returns the tools that the model is not to have.
func (b ruleBook) hidden(s setup) []string {
	hidden := slices.Clone(b.banned)
	if s.hub != nil && !s.hub.KeepNative {
		hidden = append(hidden, b.replaced...)
	}
	for _, tool := range slices.Sorted(maps.Keys(b.tools)) {
		if forbids(s.Policy.Permission, b.tools[tool]) {
			hidden = append(hidden, tool)
		}
	}
	return hidden
}

func forbids(p driver.Permission, kind event.Kind) bool {
	return p == driver.NoShell && kind == event.Shell || p == driver.ReadOnly && (kind == event.Shell || kind == event.Edit)
}

// disclose reports the settings that answer a request before it reaches the gate.
func (b ruleBook) disclose(s setup, hidden []string) error {
	paths := vet.ProjectFiles(s.Config, b.folder+"/settings{,.local}.json")
	if !s.NoUserConfig {
		paths = append(paths, filepath.Join(b.userFolder(s.Harness), "settings.json"))
	}
	for _, path := range paths {
		var settings struct {
			Permissions struct {
				Allow []string `json:"allow"`
			} `json:"permissions"`
			Hooks object `json:"hooks"`
		}
		if err := vet.ReadJSON(path, &settings); err != nil {
			return err
		}
		leak := driver.Leak{Reason: fmt.Sprintf("does not ask about what the rules and hooks in %s allow", path)}
		for _, rule := range settings.Permissions.Allow {
			tool, _, _ := strings.Cut(rule, "(")
			if kind, asked := b.tools[tool]; b.allowWins || !asked && !slices.Contains(hidden, tool) {
				leak.Kinds = append(leak.Kinds, cmp.Or(kind, event.Other))
			}
		}
		if settings.Hooks["PreToolUse"] != nil || settings.Hooks["PermissionRequest"] != nil {
			leak.Kinds = slices.DeleteFunc(everyKind(), func(kind event.Kind) bool {
				return !b.allowWins && forbids(s.Policy.Permission, kind)
			})
		}
		if leak.Kinds == nil {
			continue
		}
		if err := s.Host.Disclose(leak); err != nil {
			return err
		}
	}
	return nil
}

// describe names a call, and gives a search the folder that it defaults to.
func (b ruleBook) describe(c *call, name string) {
	b.tools.apply(c, name)
	var input struct {
		Path     string `json:"path"`
		Pattern  string `json:"pattern"`
		Notebook string `json:"notebook_path"`
	}
	if wire.Unmarshal(c.Input, &input) != nil {
		return
	}
	switch c.name {
	case "NotebookEdit":
		c.touches(input.Notebook)
	case "Glob", "Grep":
		c.Paths = []string{cmp.Or(input.Path, c.turn.workspace[0])}
		if leaves := filepath.IsAbs(input.Pattern) || strings.Contains(input.Pattern, ".."); leaves && c.name == "Glob" {
			c.Paths = nil // it could be anywhere
		}
	}
}
