package gemini

import (
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/conf"
)

// ToolPrefix returns what Gemini CLI puts before the name of a server's tool.
func ToolPrefix(server string) string {
	return "mcp_" + strings.TrimPrefix(strings.Map(func(r rune) rune {
		if !strings.ContainsRune("-.:0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", r) {
			return '_'
		}
		return r
	}, server)+"_", "mcp_")
}

// admitHub clears the hub's way, and sets s.hub to nil if there is none.
func (s *setup) admitHub() {
	if s.hub == nil {
		return
	}
	if obstacle := s.obstacle(); obstacle != "" || !s.trusted {
		if obstacle != "" {
			s.notices = append(s.notices, event.Notice{Topic: "hub", Text: "Gemini CLI runs without Reins's tools, as " + obstacle + "."})
		}
		s.hub = nil
		return
	}
	own, _ := s.user["mcpServers"].(map[string]any)
	for _, name := range append([]string{s.hub.Name}, s.hub.Replaces...) {
		if _, ok := own[name]; ok {
			delete(own, name)
			s.changed = true
		}
	}
	s.chooseServers()
	s.changed = s.changed || s.disabledServers()[s.hub.Name]
	if !s.hub.KeepNative {
		// A tool that the policy hides is still described in the system prompt.
		s.override("skills.enabled", false)
		s.override("experimental.enableAgents", false)
	}
}

// obstacle names what keeps the hub out and is not Reins's to overrule.
func (s *setup) obstacle() string {
	allowed := s.system.Texts("mcp.allowed")
	switch name := s.hub.Name; {
	case s.distrustedByUser():
		return "GEMINI_CLI_TRUST_WORKSPACE or GEMINI_RESTRICTED_MODE turns off every MCP server"
	case allowed != nil && !slices.Contains(allowed, name), slices.Contains(s.system.Texts("mcp.excluded"), name):
		return "the machine's settings do not allow the MCP server " + name
	}
	return ""
}

// chooseServers keeps the hub off the list of excluded servers and on that of
// allowed ones, and does the opposite for its rivals.
func (s *setup) chooseServers() {
	name := s.hub.Name
	if s.muzzled {
		s.servers = []string{name}
		return
	}
	var configured, rivals []string
	for _, layer := range []conf.Table{s.system, s.project, s.user} {
		servers, _ := layer["mcpServers"].(map[string]any)
		configured = slices.AppendSeq(configured, maps.Keys(servers))
	}
	for _, server := range slices.Compact(slices.Sorted(slices.Values(configured))) {
		if s.rivalsHub(server) {
			rivals = append(rivals, server)
			s.notices = append(s.notices, event.Notice{
				Topic: "mcp", Text: "The MCP server " + server + " is off, as its tools could take the names of Reins's own. Rename it.",
			})
		}
	}
	allowed, excluded := conf.Texts(s.effective("mcp.allowed")), conf.Texts(s.effective("mcp.excluded"))
	unwanted := slices.DeleteFunc(slices.Concat(excluded, rivals), func(server string) bool { return server == name })
	switch {
	case namesServers(s.cfg.Harness.Args): // ours adds to that list, which outranks settings
		s.servers = []string{name}
		return
	case allowed != nil:
	case slices.Equal(unwanted, excluded):
		return
	case s.project.Get("mcp.excluded") == nil && s.system.Get("mcp.excluded") == nil:
		s.override("mcp.excluded", unwanted)
		return
	default:
		allowed = configured
	}
	s.servers = slices.DeleteFunc(append(allowed, name), func(server string) bool { return slices.Contains(unwanted, server) })
}

// rivalsHub reports whether a tool of that server could get the same name as one
// of the hub's. A server with the hub's very name is replaced by it.
func (s *setup) rivalsHub(server string) bool {
	rest, ok := strings.CutPrefix(ToolPrefix(server), ToolPrefix(s.hub.Name))
	return ok && server != s.hub.Name && slices.ContainsFunc(s.hub.Tools, func(tool string) bool { return strings.HasPrefix(tool, rest) })
}

func namesServers(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(flagsIn(arg), "allowedmcpservernames") })
}

// replacedTools are those that the hub stands in for.
func (s *setup) replacedTools() []string {
	if s.hub == nil || s.hub.KeepNative {
		return nil
	}
	return []string{
		"write_todos", "invoke_agent", "activate_skill",
		"tracker_create_task", "tracker_update_task", "tracker_get_task",
		"tracker_list_tasks", "tracker_add_dependency", "tracker_visualize",
	}
}
