package openclaw

import (
	"path/filepath"
	"slices"

	"github.com/reins/reins/driver"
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
func (g *gateway) chooseTools(c table) {
	extend(c, "tools.deny", assistantTools...)
	switch g.Policy.Permission {
	case driver.ReadOnly:
		extend(c, "tools.deny", slices.Concat(shellTools, editTools)...)
	case driver.NoShell:
		extend(c, "tools.deny", shellTools...)
	}
	if g.hub != nil && !g.hub.KeepNative {
		extend(c, "tools.deny", replacedTools...)
		set(c, "agents.entries.main.skills", []any{})
	} else if !g.NoUserConfig { // it looks in these only from the user's state folder
		extend(c, "skills.load.extraDirs",
			literal(filepath.Join(g.user.state, "skills")), literal(filepath.Join(vet.Home(g.Harness), ".agents", "skills")))
	}

	// Each would put the other tools behind one of its own.
	set(c, "tools.toolSearch", false)
	set(c, "tools.codeMode", false)
	drop(c, "agents.entries.main.tools", "codeMode")

	for _, path := range []string{"tools", "agents.entries.main.tools"} {
		// The gate takes the place of its own approvals, which nobody would answer.
		exec := asTable(get(c, path+".exec"))
		if exec["mode"] == "deny" || exec["security"] == "deny" {
			extend(c, "tools.deny", shellTools...)
		}
		drop(c, path+".exec", "mode", "security", "ask", "host", "node", "strictInlineEval")

		// The user's choice of tools must not keep the hub out.
		switch {
		case g.hub == nil:
		case len(texts(get(c, path+".allow"))) > 0:
			extend(c, path+".allow", g.hub.Name+"__*")
		case get(c, path+".profile") != nil:
			extend(c, path+".alsoAllow", g.hub.Name+"__*")
		}
	}
	set(c, "tools.exec.mode", "full")
	set(c, "tools.exec.host", "gateway")
}
