package reinstest

import (
	"encoding/json"
	"strings"
	"testing"
)

// declaring returns a request with tools given as "[NAMESPACE/]NAME PARAM...".
func declaring(api string, tools ...string) *request {
	r := &request{Request: Request{API: api}}
	for _, spec := range tools {
		words := strings.Fields(spec)
		t := tool{name: words[0]}
		if namespace, name, ok := strings.Cut(t.name, "/"); ok {
			t = tool{namespace: namespace, name: name}
		}
		properties := object{}
		for _, param := range words[1:] {
			properties[param] = object{}
		}
		t.schema = json.RawMessage(marshal(object{"properties": properties, "required": words[1:]}))
		r.addTool(t)
	}
	return r
}

func withSystem(r *request, text string) *request {
	r.addText("system", text)
	return r
}

// describe returns a reply's text and calls.
func describe(re reply) string {
	text := joinLines(re.thought, re.text)
	for _, c := range re.calls {
		text = joinLines(text, c.fullName()+" "+c.input)
	}
	return text
}

func TestStepsFitTheDeclaredTools(t *testing.T) {
	const primer = "The MCP server \"reins\" has tools.\n\nTools:\n- a_b, a_c\n\nSkills:\n- a_skill"
	const deferred = "Deferred tool namespaces:\n- multi_agent_v1: Agents.\n- mcp__a\n- mcp__b: Tools.\n"
	edit := Edit("f", "a", "b")
	for _, c := range []struct {
		step Step
		r    *request
		want string
	}{
		// With nothing declared, the usual call.
		{Run("ls"), declaring(apiAnthropic), `Bash {"command":"ls"}`},
		{Run("ls"), declaring(apiResponses), `exec_command {"cmd":"ls","yield_time_ms":30000}`},
		{Run("ls"), declaring(apiChat), `bash {"command":"ls"}`},
		{Run("ls"), declaring(apiGemini), `run_shell_command {"command":"ls"}`},
		{Write("f", "x"), declaring(apiAnthropic, "Read"), `Write {"content":"x","file_path":"f"}`},
		{Write("f", "x\n\ny"), declaring(apiResponses), "apply_patch *** Begin Patch\n*** Add File: f\n+x\n+\n+y\n*** End Patch\n"},
		{edit, declaring(apiResponses), "apply_patch *** Begin Patch\n*** Update File: f\n@@\n-a\n+b\n*** End Patch\n"},
		{Read("-it's"), declaring(apiResponses), `exec_command {"cmd":"cat './-it'\\''s'","yield_time_ms":30000}`},
		{Fetch("http://h"), declaring(apiResponses), `exec_command {"cmd":"curl -sS 'http://h'","yield_time_ms":30000}`},
		{Fetch("http://h"), declaring(apiAnthropic), `WebFetch {"prompt":"Summarise the page","url":"http://h"}`},
		{Fetch("http://h"), declaring(apiGemini), `web_fetch {"prompt":"Summarise http://h"}`},
		{Subagent("p"), declaring(apiGemini), `invoke_agent {"agent_name":"generalist","prompt":"p"}`},
		{Call("echo", nil), declaring(apiChat), `echo {}`},

		// Names and parameters follow the declaration, whatever the API.
		{Run("ls"), declaring(apiChat, "run_shell_command command"), `run_shell_command {"command":"ls"}`},
		{Run("ls"), declaring(apiAnthropic, "bash command description"), `bash {"command":"ls","description":"Run a scripted command"}`},
		{Write("f", "x"), declaring(apiChat, "write filePath content"), `write {"content":"x","filePath":"f"}`},
		{Write("f", "x"), declaring(apiChat, "apply_patch patchText"), `apply_patch {"patchText":"*** Begin Patch\n*** Add File: f\n+x\n*** End Patch\n"}`},
		{Read("f"), declaring(apiResponses, "read path"), `read {"path":"f"}`},
		{edit, declaring(apiChat, "edit path edits"), `edit {"edits":[{"newText":"b","oldText":"a"}],"path":"f"}`},
		{edit, declaring(apiChat, "edit filePath oldString newString"), `edit {"filePath":"f","newString":"b","oldString":"a"}`},
		{edit, declaring(apiGemini, "replace instruction"), `replace {"file_path":"f","instruction":"Make a scripted edit","new_string":"b","old_string":"a"}`},
		{Subagent("p"), declaring(apiAnthropic, "Agent run_in_background"), `Agent {"description":"Scripted subagent","prompt":"p","run_in_background":false,"subagent_type":"general-purpose"}`},
		{Say("done"), declaring(apiGemini, "complete_task"), "done\n" + `complete_task {"result":{"response":"done"}}`},
		{Answer(`{"n":1}`), declaring(apiAnthropic, "StructuredOutput"), `StructuredOutput {"n":1}`},
		{Answer([]int{1}), declaring(apiResponses), `[1]`},

		// MCP tools.
		{Call("echo", object{"n": 1}), declaring(apiAnthropic, "mcp__hub__re_echo", "mcp__hub__echo"), `mcp__hub__echo {"n":1}`},
		{Call("echo", nil), declaring(apiGemini, "mcp_hub_preecho", "mcp_hub_echo"), `mcp_hub_echo {}`},
		{Call("echo", nil), declaring(apiResponses, "mcp__hub/echo"), `mcp__hub__echo {}`},
		{Call("echo", nil), declaring(apiChat, "hub_echo", "echo"), `echo {}`},

		// Tools behind the hub's tool_call.
		{Call("a_b", object{"n": 1}), withSystem(declaring(apiChat, "reins_tool_call"), primer), `reins_tool_call {"args":{"n":1},"tool":"a_b"}`},
		{Call("a_c", "{"), withSystem(declaring(apiChat, "reins_tool_call"), primer), `reins_tool_call {"args":"{","tool":"a_c"}`},
		{Call("a_skill", nil), withSystem(declaring(apiChat, "reins_tool_call"), primer), `a_skill {}`},

		// Tools behind a search.
		{Call("echo", nil), withSystem(declaring(apiAnthropic), "WebFetch\nmcp__hub__echo\n"), `mcp__hub__echo {}`},
		{Call("echo", nil), withSystem(declaring(apiResponses), deferred), `mcp__a__echo {}`},
		{Call("mcp__b__echo", nil), withSystem(declaring(apiResponses), deferred), `mcp__b__echo {}`},
		{Subagent("p"), withSystem(declaring(apiResponses), deferred), `multi_agent_v1__spawn_agent {"message":"p"}`},
	} {
		if got := describe(c.step.replyTo(c.r)); got != c.want {
			t.Errorf("%s with %q:\n got %s\nwant %s", c.r.API, c.r.Tools, got, c.want)
		}
	}
}

func TestCodeMode(t *testing.T) {
	r := declaring(apiResponses)
	responses{}.addTools(r, "", []responsesTool{{Type: "custom", Name: "exec", Description: "Run JavaScript.\n" +
		"declare const tools: { apply_patch(input: string): Promise<unknown>; };\n" +
		"declare const tools: { exec_command(args: {\n"}})
	calls := Together(Run(`echo "a"`), Write("f", "x")).replyTo(r).calls
	for i, want := range []string{
		`text(await tools.exec_command({"cmd":"echo \"a\"","yield_time_ms":30000}))`,
		`text(await tools.apply_patch("*** Begin Patch\n*** Add File: f\n+x\n*** End Patch\n"))`,
	} {
		item := responses{}.call(calls[i])
		_, got, _ := strings.Cut(encode(item["input"]), "\n")
		if item["type"] != "custom_tool_call" || item["name"] != "exec" || got != want {
			t.Errorf("call = %v, want exec of %s", item, want)
		}
	}
}
