package openclaw

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/fspath"
)

// A gateway is all that decides the private gateway's config.
type gateway struct {
	driver.Config
	// hub is nil if none was offered.
	hub      *driver.Hub
	user     *user
	profiles []profile
	session  session
	port     int
	token    string
}

var (
	// loginSections are those of the user's config that say which models there are.
	loginSections = []string{"env", "secrets", "proxy", "models"}
	// agentSections say how an agent works. The rest, such as channels, bindings
	// and cron, belong to the user's own gateway.
	agentSections = []string{"agents", "tools", "skills", "mcp", "plugins", "hooks", "browser"}
)

// config lays the endpoint, the options and our own settings on the user's, in that order.
func (g *gateway) config() (conf.Table, error) {
	c := g.inherit()
	if err := g.chooseModels(c); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(g.Harness.Options)) {
		if section, _, _ := strings.Cut(path, "."); !slices.Contains(slices.Concat(loginSections, agentSections), section) {
			return nil, vet.Unsupported("Remove it from options.", "cannot take the option %s, as Reins sets up the gateway", path)
		}
		value := clone(g.Harness.Options[path])
		if asTable(value) != nil {
			value = merge(c.Get(path), value)
		}
		c.Set(path, value)
	}
	g.keepPrivate(c)
	g.keepRuntime(c)
	g.chooseTools(c)
	g.choosePlugins(c)
	g.connectHub(c)
	return c, nil
}

// inherit returns what is kept of the user's config. Their default agent becomes the only one.
func (g *gateway) inherit() conf.Table {
	c, sections := conf.Table{}, loginSections
	if !g.NoUserConfig {
		sections = slices.Concat(sections, agentSections)
	}
	for _, name := range sections {
		if section := g.user.config[name]; section != nil {
			c[name] = clone(section)
		}
	}
	agent, workspace := table{}, filepath.Join(g.session.state(), "workspace")
	if !g.NoUserConfig {
		_, own := g.user.agent()
		maps.Copy(agent, asTable(clone(own)))
		if fspath.Exists(g.user.workspace()) {
			workspace = g.user.workspace()
		}
	} else if model := g.user.setting("model"); model != nil {
		agent["model"] = clone(model)
	}
	for _, key := range []string{"default", "agentDir", "workspace", "cwd", "heartbeat", "runtime"} {
		delete(agent, key)
	}
	c["agents"] = table{"defaults": merge(table{}, clone(asTable(c.Get("agents.defaults")))), "entries": table{"main": agent}}
	drop(c, "agents.defaults", "systemAgent", "authInheritance", "sessionStore") // they name other agents
	c.Set("agents.defaults.workspace", literal(workspace))
	return c
}

// keepPrivate leaves a gateway that nobody else reaches, and that starts nothing by itself.
func (g *gateway) keepPrivate(c conf.Table) {
	c["gateway"] = table{
		"mode": "local", "bind": "loopback", "port": g.port, "auth": table{"mode": "token", "token": g.token},
		"controlUi": table{"enabled": false}, "reload": table{"mode": "off"},
	}
	c["logging"] = table{"file": literal(filepath.Join(g.session.state(), "gateway.log")), "consoleLevel": "error"}
	c["diagnostics"] = table{"enabled": false} // its watchdog ends a run that waits for a person
	c["update"] = table{"checkOnStart": false}
	c["commands"] = table{"restart": false}
	c.Set("models.catalogRefresh.enabled", false)

	// The project is only where tools run, so none of its config is loaded.
	c.Set("agents.defaults.cwd", literal(g.Dir))
	c.Set("agents.defaults.skipBootstrap", true)
	c.Set("agents.defaults.heartbeat", table{"every": "0m"})
	c.Set("agents.defaults.compaction.memoryFlush.enabled", false)
	c.Set("skills.workshop.autonomous.mode", "off")
	c.Set("tools.exec.notifyOnExit", false)

	internal := asTable(c.Get("hooks.internal"))
	delete(c, "hooks") // the rest are webhooks
	if internal != nil {
		c["hooks"] = table{"internal": internal}
		c.Set("hooks.internal.entries.boot-md.enabled", false)
		if dir := filepath.Join(g.user.state, "hooks"); fspath.Exists(dir) {
			c.Add("hooks.internal.load.extraDirs", literal(dir))
		}
	}
}

// keepRuntime has OpenClaw run each model itself, and on this machine.
func (g *gateway) keepRuntime(c conf.Table) {
	c["acp"] = table{"enabled": false}
	if dropRuntimes(c["agents"], c["models"]) {
		g.notify("runs every model itself here, as Reins cannot gate the tools of an agentRuntime")
	}
	if g.Harness.Endpoint.URL == "" {
		// Left to choose, it wants Codex for OpenAI's models, its default among them.
		c.Set("models.providers.openai.agentRuntime", table{"id": "openclaw"})
	}
	for _, path := range []string{"agents.defaults", "agents.entries.main"} {
		if mode := c.Text(path + ".sandbox.mode"); mode != "" && mode != "off" {
			g.notify("runs without its sandbox here, which cannot reach the workspace")
		}
		drop(c, path, "sandbox")
	}
}

// dropRuntimes leaves only OpenClaw's own, and reports whether another was named.
func dropRuntimes(values ...any) (found bool) {
	for _, value := range values {
		t := asTable(value)
		if id := conf.Table(t).Text("agentRuntime.id"); !slices.Contains([]string{"", "openclaw", "pi"}, id) {
			found = found || id != "auto"
			delete(t, "agentRuntime")
		}
		list, _ := value.([]any)
		found = dropRuntimes(slices.AppendSeq(slices.Clip(list), maps.Values(t))...) || found
	}
	return found
}

func (g *gateway) notify(text string) {
	g.Host.Notify(event.Notice{Topic: "user_config", Text: g.Harness.Name + " " + text + "."})
}

// HubPatience is how long the gateway is sure to wait for a call of the hub's.
const HubPatience = 9 * time.Minute

func (g *gateway) connectHub(c conf.Table) {
	if g.hub == nil {
		return
	}
	servers := table{}
	for name, server := range c.Sub("mcp.servers") {
		if !slices.Contains(g.hub.Replaces, name) && !strings.EqualFold(strings.TrimSpace(name), g.hub.Name) {
			servers[name] = server
		}
	}
	servers[g.hub.Name] = table{
		"url": g.hub.URL, "transport": "streamable-http", "headers": table{"Authorization": "Bearer " + g.hub.Token},
		"requestTimeoutMs": (2 * HubPatience).Milliseconds(), "supportsParallelToolCalls": true,
	}
	c.Set("mcp.servers", servers)
}
