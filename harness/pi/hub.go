package pi

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
)

// A hub is the hub as Pi knows it. The zero value is none.
type hub struct{ driver.Hub }

// UseHub implements [driver.HubClient]. A server in mcp.json would take the place
// of a hub of the same name, and its calls would pass the gate.
func (c *conn) UseHub(h driver.Hub) {
	var taken []string
	for _, dir := range []string{agentDir(c.cfg.Harness), filepath.Join(c.cfg.Dir, projectFolder)} {
		servers, _ := readServers(dir) // Pi loads none from a file that cannot be read
		for name := range servers {
			taken = append(taken, toolPrefix(name))
		}
	}
	for slices.Contains(taken, toolPrefix(h.Name)) {
		h.Name += "_hub"
	}
	c.hub = hub{h}
}

// HubTerms implements [driver.HubClient]. Progress keeps a call alive for good.
func (c *conn) HubTerms() driver.HubTerms { return driver.HubTerms{Unreachable: !c.hub.on()} }

func (h hub) on() bool { return h.URL != "" }

func toolPrefix(server string) string { return "mcp__" + strings.ReplaceAll(server, "-", "_") + "__" }

// tools returns Pi's names for those of the hub.
func (h hub) tools() (names []string) {
	for _, name := range h.Tools {
		names = append(names, toolPrefix(h.Name)+name)
	}
	return names
}

// replacedTools returns patterns for the tools of the servers that the hub has taken over.
func (h hub) replacedTools() (patterns []string) {
	for _, server := range h.Replaces {
		patterns = append(patterns, toolPrefix(server)+"*")
	}
	return patterns
}

// unproxied returns the variables that keep the hub's traffic from a proxy, which
// Pi would use even for loopback.
func (h hub) unproxied(env driver.Harness) []string {
	exempt := cmp.Or(env.Getenv("no_proxy"), env.Getenv("NO_PROXY"))
	u, err := url.Parse(h.URL)
	if err != nil || !h.on() || exempt == "*" {
		return nil
	}
	return []string{"no_proxy=" + strings.TrimPrefix(exempt+","+u.Host, ",")}
}
