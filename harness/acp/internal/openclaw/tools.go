package openclaw

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

var (
	// assistantTools need the user's own gateway, with its channels, devices and screens.
	assistantTools = []string{
		"group:automation", "group:messaging", "group:nodes", "conversations_*", "mobile_ui", "screen", "theme",
		"dashboard", "terminal", "portal", "canvas", "show_widget", "secrets", "sessions", "transcripts", "tts",
		"ask_user", "skill_workshop", "github_identity_status",
	}
	// replacedTools are those for subagents and plans, which the hub has.
	replacedTools = []string{"sessions_*", "subagents", "agents_*", "*_goal", "progress_card"}
	shellTools    = []string{"exec", "process"}
	editTools     = []string{"write", "edit", "apply_patch"}
)

// chooseTools hides the tools that could not be used. The gate decides the rest.
func (g *gateway) chooseTools(c conf.Table) {
	c.Add("tools.deny", assistantTools...)
	switch g.Policy.Permission {
	case driver.ReadOnly:
		c.Add("tools.deny", slices.Concat(shellTools, editTools)...)
	case driver.NoShell:
		c.Add("tools.deny", shellTools...)
	}
	if g.hub != nil && !g.hub.KeepNative {
		c.Add("tools.deny", replacedTools...)
		c.Set("agents.entries.main.skills", []any{})
	} else if !g.NoUserConfig { // it looks in these only from the user's state folder
		c.Add("skills.load.extraDirs",
			literal(filepath.Join(g.user.state, "skills")), literal(filepath.Join(vet.Home(g.Harness), ".agents", "skills")))
	}

	if g.Harness.Endpoint.URL == "" {
		denyHostedSearch(c)
	}

	// Each would put the other tools behind one of its own.
	c.Set("tools.toolSearch", false)
	c.Set("tools.codeMode", false)
	drop(c, "agents.entries.main.tools", "codeMode")

	for _, path := range []string{"tools", "agents.entries.main.tools"} {
		// The gate takes the place of its own approvals, which nobody would answer.
		exec := c.Sub(path + ".exec")
		if exec["mode"] == "deny" || exec["security"] == "deny" {
			c.Add("tools.deny", shellTools...)
		}
		drop(c, path+".exec", "mode", "security", "ask", "host", "node", "strictInlineEval")

		// The user's choice of tools must not keep the hub out.
		switch {
		case g.hub == nil:
		case len(c.Texts(path+".allow")) > 0:
			c.Add(path+".allow", g.hub.Name+"__*")
		case c.Get(path+".profile") != nil:
			c.Add(path+".alsoAllow", g.hub.Name+"__*")
		}
	}
	c.Set("tools.exec.mode", "full")
	c.Set("tools.exec.host", "gateway")
}

// denyHostedSearch keeps OpenAI's models from searching at their service, past the
// gate, as they do unless the user has chosen who searches.
func denyHostedSearch(c conf.Table) {
	plain := func(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
	if !slices.Contains([]string{"", "auto", "openai"}, plain(c.Text("tools.web.search.provider"))) {
		return
	}
	// The policy for a model takes the place of its provider's.
	policies := c.Sub("tools.byProvider")
	for _, key := range slices.AppendSeq([]string{"openai"}, maps.Keys(policies)) {
		if provider, _, _ := strings.Cut(key, "/"); plain(provider) == "openai" {
			c.SetPath([]string{"tools", "byProvider", key, "deny"}, append(policies.Named(key).Texts("deny"), "web_search"))
		}
	}
}
