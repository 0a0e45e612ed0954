package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// hubTimeout is how long a call to the hub may last. Progress does not extend it.
const hubTimeout = hookTimeout * time.Second

// UseHub implements [driver.HubClient].
func (c *conn) UseHub(h driver.Hub) { c.hub = hub{h} }

// HubTerms implements [driver.HubClient].
func (c *conn) HubTerms() driver.HubTerms {
	return driver.HubTerms{Unreachable: !c.hub.on(), Patience: hubTimeout - time.Hour}
}

// A hub is the hub as Claude Code knows it. The zero value is none.
type hub struct{ driver.Hub }

// A server identifies one of Claude Code's MCP servers.
type server struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

func (h hub) on() bool { return h.URL != "" }

// config is for "initialize", which keeps the token out of arguments and files,
// and outranks a server of the same name in any config file.
func (h hub) config() object {
	return object{h.Name: object{
		"type": "http", "url": h.URL, "headers": object{"Authorization": "Bearer " + h.Token},
		"alwaysLoad": true, "timeout": hubTimeout.Milliseconds(),
	}}
}

// is reports whether s is the hub, and no namesake from a config file.
func (h hub) is(s server) bool { return h.on() && s == server{h.Name, "dynamic"} }

func (h hub) prefix() string { return "mcp__" + h.Name + "__" }

// tool returns our name for one of Claude Code's tools, if it is the hub's.
func (h hub) tool(native string) (name string, ok bool) {
	name, ok = strings.CutPrefix(native, h.prefix())
	return name, ok && slices.Contains(h.Tools, name)
}

// unproxied returns the variable that keeps the hub's traffic from a proxy, which
// Claude Code would use even for loopback.
func (h hub) unproxied(env driver.Harness) []string {
	name := "NO_PROXY"
	if env.Getenv("no_proxy") != "" {
		name = "no_proxy"
	}
	u, err := url.Parse(h.URL)
	if err != nil || !h.on() || env.Getenv(name) == "*" {
		return nil
	}
	return []string{name + "=" + strings.TrimPrefix(env.Getenv(name)+","+u.Host, ",")}
}

// vouch reports whether a call is bound for the hub. The tool's name is no
// proof: a subagent can bring a server of its own that is named like ours.
func (t *translator) vouch(in hookInput) bool {
	_, listed := t.hub.tool(in.Name)
	if listed && !t.hub.is(in.Server) {
		t.namesakes[in.ID] = true
		return false
	}
	return listed
}

// checkHubTools tells, once, of the hub's tools that the model is not offered.
func (t *translator) checkHubTools(offered []string, r *report) {
	missing := slices.DeleteFunc(slices.Clone(t.hub.Tools), func(name string) bool {
		return slices.Contains(offered, t.hub.prefix()+name)
	})
	if len(missing) > 0 && !t.warned {
		t.warned = true
		r.Emit(event.Notice{
			Topic: "hub",
			Text: fmt.Sprintf("Claude Code hides the hub's %s from the model. Remove any deny rule or --disallowedTools that covers %s*.",
				strings.Join(missing, ", "), t.hub.prefix()),
		})
	}
}

type serverStatus struct {
	server
	Status string `json:"status"`
	Error  string `json:"error"`
	Config struct {
		URL string `json:"url"`
	} `json:"config"`
}

var errNoHub = errors.New("did not connect to the hub")

// awaitHub waits until Claude Code has connected to the hub, or says why it has not.
func (c *conn) awaitHub(ctx context.Context) error {
	for {
		var reply struct {
			Servers []serverStatus `json:"mcpServers"`
		}
		if err := c.control.call(ctx, object{"subtype": "mcp_status"}, &reply); err != nil {
			return err
		}
		i := slices.IndexFunc(reply.Servers, func(s serverStatus) bool {
			return c.hub.is(s.server) && s.Config.URL == c.hub.URL
		})
		if i < 0 {
			return fmt.Errorf("%w: its settings forbid that MCP server, or --mcp-config has taken the name", errNoHub)
		}
		switch s := reply.Servers[i]; s.Status {
		case "connected":
			return nil
		case "pending":
			time.Sleep(10 * time.Millisecond) // it announces no change
		default:
			return fmt.Errorf("%w: %.200s", errNoHub, strings.Join(strings.Fields(cmp.Or(s.Error, s.Status)), " "))
		}
	}
}

// dropHub stops a Claude Code that could not connect, so that it can be started
// again with its own tools and servers.
func (c *conn) dropHub(cause error) {
	c.stop()
	c.hub = hub{}
	c.cfg.Host.Notify(event.Notice{
		Topic: "hub",
		Text: fmt.Sprintf("Claude Code %v. It keeps its own tools. Check allowedMcpServers, "+
			"deniedMcpServers and any proxy in its settings.", cause),
	})
}
