package acp

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
)

// This file serves the profiles whose agents run no turn without an account, or
// cannot be installed for the tests. They follow documents and published traces.

// documentedClaims lays a profile's own claims over those that all of them make.
func documentedClaims(own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	all := map[driver.Feature]driver.Claim{
		driver.AuthStatus:         native(),
		driver.ModelList:          native(),
		driver.ModelSelect:        native(),
		driver.Resume:             native(),
		driver.ReasoningStream:    native(),
		driver.ImageInput:         native(),
		driver.SlashCommands:      native(),
		driver.ContextWindow:      native(),
		driver.PermissionReadOnly: {Reach: driver.Runtime, Limit: "needs an OS sandbox, in which its own state stays writable"},
		driver.ParallelTools:      absent("its documents do not say that it calls MCP tools in parallel"),
	}
	maps.Copy(all, own)
	return claims(all)
}

// actsUnasked returns the claims of an agent that no lever makes ask about everything.
func actsUnasked(how string, own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	own[driver.PermissionAsk] = limited("it " + how)
	own[driver.PermissionAuto] = limited("deny rules may not hold: it " + how)
	own[driver.PermissionNoShell] = absent("it " + how)
	return documentedClaims(own)
}

// stateFolder returns the folder that a variable names, or else the one in the home.
func stateFolder(h driver.Harness, variable, inHome string) string {
	return cmp.Or(h.Getenv(variable), filepath.Join(vet.Home(h), inHome))
}

// sayUserConfigStays is for an agent with no switch that leaves it out.
func sayUserConfigStays(cfg driver.Config) {
	if cfg.NoUserConfig {
		cfg.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  cfg.Harness.Name + " still loads its user's settings: it has no switch that leaves them out.",
		})
	}
}

// holdMode returns the harness's options, with the mode to be in at each prompt.
func holdMode(h driver.Harness, mode string) map[string]any {
	options := maps.Collect(maps.All(h.Options))
	options[modeSetting] = mode
	return options
}

// keyOrAccount names the variable if it is set, and otherwise the account.
func keyOrAccount(h driver.Harness, variable, account string) string {
	if h.Getenv(variable) != "" {
		return variable
	}
	return account
}

func loadsAgentsFile(driver.Config, *driver.Hub) []string { return []string{"AGENTS.md"} }

// toolKinds gives the effect of an agent's own tools, by name.
type toolKinds map[string]event.Kind

// apply goes by the tool's name, as an agent's own idea of its kind can be a guess.
func (kinds toolKinds) apply(c *call, name string) {
	if c.name = cmp.Or(name, c.name); c.name == "" {
		return
	}
	c.Name, c.Kind = c.name, cmp.Or(kinds[c.name], event.Other)
	if c.readInput(); c.Kind == event.Other {
		c.Command, c.Paths, c.URL = "", nil, ""
	}
}

// classifyByWords knows how model services commonly word a refusal.
func classifyByWords(text string) event.Code {
	lower := strings.ToLower(text)
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(lower, mark) })
	}
	switch {
	case has("authentication required", "unauthenticated", "unauthorized", "invalid api key"):
		return event.CodeNeedsLogin
	case has("rate limit", "quota exceeded", "resource_exhausted", "credits exhausted"):
		return event.CodeRateLimited
	case has("context length", "prompt is too long"):
		return event.CodeContextFull
	}
	if code := classify(0, text); code != event.CodeError {
		return code
	}
	return ""
}

// failedWith returns the error of a turn that an agent ended as if all were well.
func failedWith(text string) *driver.Error {
	text = strings.TrimSpace(text)
	return driver.Errorf(cmp.Or(classifyByWords(text), event.CodeError), "%s", text)
}
