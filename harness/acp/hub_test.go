package acp

import (
	"bytes"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

func TestOnlyTheHubsCallsSkipTheGateAndTheLog(t *testing.T) {
	geminiCall := func(name, server, tool string) string {
		return `{"toolCallId":"` + name + `__1","_meta":{"gemini-cli":{"mcp":{"server_name":"` + server + `","tool_name":"` + tool + `"}}}}`
	}
	for _, test := range []struct {
		driver driver.Driver
		call   string
		ours   bool
	}{
		{New(), `{"name":"mcp__reins__tool_call","title":"Calling","kind":"read"}`, true},
		{New(), `{"title":"mcp.reins.tool_call","kind":"other"}`, true},
		{New(), `{"title":"reins/tool_call"}`, true},
		{New(), `{"title":"reins-tool_call"}`, true},
		{New(), `{"name":"tool_call"}`, false},
		{New(), `{"name":"reins_tool_call"}`, false},
		{New(), `{"name":"mcp__reins__tool_call_more"}`, false},
		{New(), `{"name":"mcp__other__reins__tool_call"}`, false},
		{New(), `{"name":"bash","title":"reins/tool_call"}`, false},
		{New(), `{"title":"reins/tool_call","kind":"execute"}`, false},
		{New(), `{"title":"reins/tool_call","kind":"think"}`, false},
		{New(), `{"title":"reins/tool_call","locations":[{"path":"/a"}]}`, false},
		{Gemini(), geminiCall("mcp_reins_tool_call", "reins", "tool_call"), true},
		{Gemini(), geminiCall("mcp_reins_tool_call", "reins_tool", "call"), false},
		{Gemini(), geminiCall("mcp_reins_tool_call", "mcp_reins", "tool_call"), false},
		{Gemini(), geminiCall("mcp__reins_tool_call", "reins", "tool_call"), false}, // " reins", trimmed
		{Gemini(), geminiCall("mcp_reins_mark", "reins", "mark"), false},
		{Gemini(), `{"toolCallId":"mcp_reins_tool_call__1","status":"in_progress"}`, false}, // it ran unasked
	} {
		c := idleConn(test.driver)
		c.UseHub(driver.Hub{Name: "reins", Tools: []string{"tool_call"}})
		c.agent.Can.MCP.HTTP = true
		var patch toolCall
		if err := wire.Unmarshal([]byte(test.call), &patch); err != nil {
			t.Fatal(err)
		}
		log := &transcript{Buffer: new(bytes.Buffer)}
		if sure := c.begin(t.Context(), log).events.tool(&patch).hub.sure; sure != test.ours || (log.Len() == 0) != test.ours {
			t.Errorf("%s: skips the gate = %v, want %v; events: %s", test.call, sure, test.ours, log)
		}
	}
}
