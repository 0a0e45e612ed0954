package acp

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/acp/internal/gemini"
	"github.com/reins/reins/internal/wire"
)

// geminiTool recovers what Gemini CLI leaves out of a call. Its name starts its
// id, and its arguments show only in the title. Where that is cut short or open
// to doubt, the call gets the widest reading.
func geminiTool(c *call, p *toolCall) {
	if c.announced == nil {
		c.Name, _, _ = strings.Cut(c.ID, "__")
	}
	if server, tool := geminiMCP(p); server != "" {
		c.Name = "mcp_" + server + "_" + tool
	}

	switch c.Name {
	case "run_shell_command":
		c.Command = c.Title
		if len(p.Content) > 0 && !c.ended() {
			c.Dir = geminiShellDir(p.Content[0].Content.Text)
		}
		geminiExit(c)
	case "web_fetch":
		c.URL = geminiURL(c.Title)
	case "google_web_search":
		c.Kind = event.Fetch
	case "list_directory":
		c.Paths = geminiFolder(c.turn.workspace, c.Title)
	case "glob", "grep_search":
		c.Paths = geminiFolder(c.turn.workspace, geminiSearchDir(c.Title))
	case "read_file", "write_file", "replace":
	case "write_todos", "update_topic", "activate_skill", "get_internal_docs",
		"list_background_processes", "read_background_output":
		c.Kind, c.Inert = event.Other, true
	default:
		c.Kind, c.Inert = event.Other, strings.HasPrefix(c.Name, "tracker_")
	}
}

// geminiMCP returns the MCP tool that a permission request is about, if any.
func geminiMCP(p *toolCall) (server, tool string) {
	var meta struct {
		CLI struct {
			MCP struct {
				Server string `json:"server_name"`
				Tool   string `json:"tool_name"`
			} `json:"mcp"`
		} `json:"gemini-cli"`
	}
	_ = wire.Unmarshal(p.Meta, &meta) // most patches have none
	return meta.CLI.MCP.Server, meta.CLI.MCP.Tool
}

// geminiHubCall is sure only once the permission request names the server, as
// the name in the id could be another server's too.
func geminiHubCall(h *driver.Hub, c *call, p *toolCall) hubMatch {
	name, _, _ := strings.Cut(c.ID, "__")
	match := hubMatch{hubToolAfter(h, gemini.ToolPrefix(h.Name), name), c.hub.sure}
	if server, tool := geminiMCP(p); server != "" {
		if match.sure = server == h.Name && tool == match.tool && tool != ""; !match.sure {
			return hubMatch{}
		}
	}
	return match
}

// geminiShellDir reads "[in DIR] (DESCRIPTION) [background]".
func geminiShellDir(details string) string {
	dir, ok := strings.CutPrefix(details, "[in ")
	if !ok {
		return ""
	}
	if dir, _, ok := strings.Cut(dir, "] ("); ok {
		return dir
	}
	return strings.TrimSuffix(strings.TrimSuffix(dir, " [background]"), "]")
}

// geminiExit finds the failures that are reported as completed.
func geminiExit(c *call) {
	if c.status != "completed" {
		return
	}
	if status, ok := strings.CutPrefix(c.Output, "Command exited with code: "); ok {
		if code, err := strconv.Atoi(status); err == nil {
			c.ExitCode = &code
		}
	}
	if strings.HasPrefix(c.Output, "Command cancelled by user.") || strings.HasPrefix(c.Output, "Command terminated by signal: ") {
		c.status = "failed"
	}
}

// geminiURL returns what a fetch asks for, if that is known to be one URL.
func geminiURL(title string) string {
	if url, ok := strings.CutPrefix(title, "Fetching content from: "); ok {
		return url
	}
	prompt, ok := strings.CutPrefix(title, `Processing URLs and instructions from prompt: "`)
	if prompt = strings.TrimSuffix(prompt, `"`); !ok || strings.HasSuffix(prompt, "...") || strings.Count(prompt, "://") != 1 {
		return ""
	}
	words := strings.Fields(prompt)
	return words[slices.IndexFunc(words, func(word string) bool { return strings.Contains(word, "://") })]
}

// geminiSearchDir reads "'PATTERN' within DIR", unless the pattern could have
// forged that form or could lead out of the folder.
func geminiSearchDir(title string) string {
	pattern, dir, _ := strings.Cut(title, "' within ")
	if strings.Count(title, "'") != 2 || strings.Contains(pattern, "..") || strings.HasPrefix(pattern, "'/") {
		return ""
	}
	return dir
}

// geminiFolder widens a folder that is unknown or abridged to the workspace,
// which Gemini CLI does not let these tools leave.
func geminiFolder(workspace []string, dir string) []string {
	if dir == "" || strings.Contains(dir, "...") {
		return workspace
	}
	return []string{dir}
}
