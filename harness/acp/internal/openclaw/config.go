package openclaw

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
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
func (g *gateway) config() (table, error) {
	c := g.inherit()
	if err := g.chooseModels(c); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(g.Harness.Options)) {
		if section, _, _ := strings.Cut(path, "."); !slices.Contains(slices.Concat(loginSections, agentSections), section) {
			return nil, unsupported("cannot take the option "+path+", as Reins sets up the gateway", "Remove it from options.")
		}
		value := clone(g.Harness.Options[path])
		if asTable(value) != nil {
			value = merge(get(c, path), value)
		}
		set(c, path, value)
	}
	g.keepPrivate(c)
	g.keepRuntime(c)
	g.chooseTools(c)
	g.choosePlugins(c)
	g.connectHub(c)
	return c, nil
}

// inherit returns what is kept of the user's config. Their default agent becomes the only one.
func (g *gateway) inherit() table {
	c, sections := table{}, loginSections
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
	c["agents"] = table{"defaults": merge(table{}, clone(asTable(get(c, "agents.defaults")))), "entries": table{"main": agent}}
	drop(c, "agents.defaults", "systemAgent", "authInheritance", "sessionStore") // they name other agents
	set(c, "agents.defaults.workspace", literal(workspace))
	return c
}

// keepPrivate leaves a gateway that nobody else reaches, and that starts nothing by itself.
func (g *gateway) keepPrivate(c table) {
	c["gateway"] = table{
		"mode": "local", "bind": "loopback", "port": g.port, "auth": table{"mode": "token", "token": g.token},
		"controlUi": table{"enabled": false}, "reload": table{"mode": "off"},
	}
	c["logging"] = table{"file": literal(filepath.Join(g.session.state(), "gateway.log")), "consoleLevel": "error"}
	c["diagnostics"] = table{"enabled": false} // its watchdog ends a run that waits for a person
	c["update"] = table{"checkOnStart": false}
	c["commands"] = table{"restart": false}
	set(c, "models.catalogRefresh.enabled", false)

	// The project is only where tools run, so none of its config is loaded.
	set(c, "agents.defaults.cwd", literal(g.Dir))
	set(c, "agents.defaults.skipBootstrap", true)
	set(c, "agents.defaults.heartbeat", table{"every": "0m"})
	set(c, "agents.defaults.compaction.memoryFlush.enabled", false)
	set(c, "skills.workshop.autonomous.mode", "off")
	set(c, "tools.exec.notifyOnExit", false)

	internal := asTable(get(c, "hooks.internal"))
	delete(c, "hooks") // the rest are webhooks
	if internal != nil {
		c["hooks"] = table{"internal": internal}
		set(internal, "entries.boot-md.enabled", false)
		if dir := filepath.Join(g.user.state, "hooks"); fspath.Exists(dir) {
			extend(internal, "load.extraDirs", literal(dir))
		}
	}
}

// keepRuntime has OpenClaw run each model itself, and on this machine.
func (g *gateway) keepRuntime(c table) {
	c["acp"] = table{"enabled": false}
	if dropRuntimes(c["agents"], c["models"]) {
		g.notify("runs every model itself here, as Reins cannot gate the tools of an agentRuntime")
	}
	for _, path := range []string{"agents.defaults", "agents.entries.main"} {
		if mode := text(get(c, path+".sandbox.mode")); mode != "" && mode != "off" {
			g.notify("runs without its sandbox here, which cannot reach the workspace")
		}
		drop(c, path, "sandbox")
	}
}

// dropRuntimes reports whether any was another than OpenClaw's own.
func dropRuntimes(values ...any) (found bool) {
	for _, value := range values {
		t := asTable(value)
		if id := text(get(t, "agentRuntime.id")); !slices.Contains([]string{"", "auto", "openclaw", "pi"}, id) {
			found = true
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

func (g *gateway) connectHub(c table) {
	if g.hub == nil {
		return
	}
	servers := table{}
	for name, server := range asTable(get(c, "mcp.servers")) {
		if !slices.Contains(g.hub.Replaces, name) && !strings.EqualFold(strings.TrimSpace(name), g.hub.Name) {
			servers[name] = server
		}
	}
	servers[g.hub.Name] = table{
		"url": g.hub.URL, "transport": "streamable-http", "headers": table{"Authorization": "Bearer " + g.hub.Token},
		"requestTimeoutMs": (2 * HubPatience).Milliseconds(), "supportsParallelToolCalls": true,
	}
	set(c, "mcp.servers", servers)
}
