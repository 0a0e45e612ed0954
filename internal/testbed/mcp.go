package testbed

import (
	"os"
	"slices"

	"github.com/reins/reins/driver"
)

// MCPSDK is the official MCP library for TypeScript, for [Package].
var MCPSDK = driver.Package{Name: "@modelcontextprotocol/sdk", Version: "1.32.2", Node: 22}

// MCPTool is the one tool of [MCPServer]. It takes no arguments.
const MCPTool = "mark"

const (
	methodNotFound = -32601
	internalError  = -32603
)

// MCPServer returns the command of an MCP server on stdio. It creates the file
// marker+".started" when it starts, and marker when its tool is called, which
// answers "marked".
func MCPServer(marker string) []string { return append(slices.Clip(mcpServer), marker) }

var mcpServer = Fake("testbed-mcp", func(p *Peer) {
	marker := p.Args[0]
	if err := os.WriteFile(marker+".started", nil, 0o644); err != nil {
		exit(0, err)
	}
	for {
		m := p.Read()
		if m.Get("id") == nil {
			continue
		}
		switch m.Kind() {
		case "initialize":
			p.Reply(m, `{"protocolVersion":`+string(m.Get("params.protocolVersion"))+
				`,"capabilities":{"tools":{}},"serverInfo":{"name":"marker","version":"1"}}`)
		case "ping":
			p.Reply(m, `{}`)
		case "tools/list":
			p.Reply(m, `{"tools":[{"name":"`+MCPTool+`","description":"Leaves a mark.","inputSchema":{"type":"object","properties":{}}}]}`)
		case "tools/call":
			if err := os.WriteFile(marker, []byte("marked\n"), 0o644); err != nil {
				p.Fail(m, internalError, err.Error())
				continue
			}
			p.Reply(m, `{"content":[{"type":"text","text":"marked"}]}`)
		default:
			p.Fail(m, methodNotFound, "unknown method "+m.Kind())
		}
	}
})

// ListTools plays an MCP server until it has been asked for its tools.
func ListTools(p *Peer, tools string) {
	for {
		switch m := p.Read(); {
		case m.Get("id") == nil:
		case m.Kind() == "initialize":
			p.Reply(m, `{"protocolVersion":`+string(m.Get("params.protocolVersion"))+
				`,"capabilities":{"tools":{}},"serverInfo":{"name":"lister","version":"1"}}`)
		case m.Kind() == "tools/list":
			p.Reply(m, `{"tools":`+tools+`}`)
			return
		default:
			p.Fail(m, methodNotFound, "unknown method "+m.Kind())
		}
	}
}
