package openclaw

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
)

const (
	pluginID = "reins"
	manifest = "openclaw.plugin.json"
)

var (
	// assistantPlugins come with OpenClaw. They serve devices, listen for mail and
	// calls, or work in the background, as the user's own gateway does already.
	assistantPlugins = []string{
		"a2a", "active-memory", "admin-http-rpc", "bonjour", "canvas", "cua-computer", "device-pair", "file-transfer",
		"geolocation", "github", "imap", "linux-node", "logbook", "memory-wiki", "reef", "talk-voice", "telegram",
		"webhooks", "workboard",
	}
	// modelPlugins slow the start, and an endpoint needs none of them.
	modelPlugins = []string{"anthropic", "ollama", "openai"}
	// runtimePlugins hand a turn to another agent, whose tools Reins cannot gate.
	runtimePlugins = []string{"acpx", "codex", "copilot"}
)

func (g *gateway) pluginDir() string { return filepath.Join(g.session.launch(), "plugin") }

// choosePlugins adds ours to those of the user's that work within a turn.
func (g *gateway) choosePlugins(c conf.Table) {
	if c.Get("plugins.enabled") == false {
		c["plugins"] = table{"allow": []any{pluginID}}
	}
	unwanted := slices.Clone(runtimePlugins)
	for channel := range asTable(g.user.config["channels"]) {
		unwanted = append(unwanted, channel)
	}
	// It would install one that the config names and that it cannot find.
	drop(c, "plugins.entries", unwanted...)
	drop(c, "plugins", "installs")
	if !g.NoUserConfig {
		c.Add("plugins.load.paths", g.user.installedPlugins(unwanted)...)
	}

	allowed, denied := c.Texts("plugins.allow"), c.Texts("plugins.deny")
	drop(c, "plugins", "allow", "deny")
	if len(allowed) > 0 {
		allowed = slices.DeleteFunc(allowed, func(id string) bool { return slices.Contains(unwanted, id) })
		c.Add("plugins.allow", append(allowed, pluginID)...)
	}
	denied = slices.DeleteFunc(denied, func(id string) bool { return id == pluginID })
	c.Add("plugins.deny", slices.Concat(denied, assistantPlugins)...)
	// Each session would build an index of its own.
	c.Set("plugins.slots.memory", "none")

	settings := table{"record": literal(g.session.record())}
	if g.Harness.Endpoint.URL != "" {
		settings["provider"] = endpointProvider
		c.Add("plugins.deny", modelPlugins...)
	}
	c.Add("plugins.load.paths", literal(g.pluginDir()))
	c.Set("plugins.enabled", true)
	c.Set("plugins.entries."+pluginID, table{"enabled": true, "hooks": table{"allowConversationAccess": true}, "config": settings})
}

// installedPlugins returns the folders of those in the user's state folder, but for channels.
func (u *user) installedPlugins(except []string) (dirs []string) {
	for _, pattern := range []string{"extensions/*", "npm/projects/*/node_modules/*", "npm/projects/*/node_modules/@*/*"} {
		matches, _ := fs.Glob(os.DirFS(u.state), pattern+"/"+manifest) // the pattern is valid
		for _, match := range matches {
			var about struct {
				ID       string   `json:"id"`
				Channels []string `json:"channels"`
			}
			path := filepath.Join(u.state, filepath.FromSlash(match))
			if vet.ReadJSON(path, &about) == nil && len(about.Channels) == 0 && about.ID != pluginID && !slices.Contains(except, about.ID) {
				dirs = append(dirs, literal(filepath.Dir(path)))
			}
		}
	}
	return dirs
}
