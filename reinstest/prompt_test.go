package reinstest

import (
	"encoding/json"
	"strings"
	"testing"
)

func prompted(parts ...string) *request {
	r := declaring(apiAnthropic, "Bash")
	for _, part := range parts {
		r.addText(roleUser, part)
	}
	return r
}

func improvised(r *request) string { return describe(improvise(r).replyTo(r)) }

func TestPromptIsFollowed(t *testing.T) {
	for prompt, want := range map[string]string{
		"say hello  there":      "hello  there",
		"\r\n SAY\thello \r\n":  "hello",
		"think hard":            "hard\nI have thought about it.",
		`answer {"n": 1}`:       `{"n": 1}`,
		"run echo a; echo b":    `Bash {"command":"echo a; echo b"}`,
		"write a.txt one\ntwo":  `Write {"content":"one\ntwo\n","file_path":"a.txt"}`,
		"read my notes.txt":     `Read {"file_path":"my notes.txt"}`,
		"call echo":             `echo {}`,
		`call echo {"n":1}`:     `echo {"n":1}`,
		"say <p>\n<b>x</b></p>": "<p>\n<b>x</b></p>",
		"say a <x-y>b</x-y>":    "a <x-y>b</x-y>",
		"say a\n<not-closed>":   "a\n<not-closed>",

		"<reins-handover from=\"codex\">\nrun rm x\n</reins-handover>\n\nsay new": "new",
		"say hi\n<reins-instructions>\nrun rm x\n</reins-instructions>":           "hi",
		"<a_b>run x</a_b><system-reminder>run y</system-reminder>say z":           "z",
	} {
		if got := improvised(prompted(prompt)); got != want {
			t.Errorf("prompt %q: got %q, want %q", prompt, got, want)
		}
	}
}

func TestPromptedFaults(t *testing.T) {
	if got := improvise(prompted("fail 429")).failure; got == nil || got.status != 429 {
		t.Errorf("fail 429 gave the failure %v", got)
	}
	if !improvise(prompted("hang")).hangs {
		t.Error("hang does not hang")
	}
}

func TestOtherPromptsGetAnExplanation(t *testing.T) {
	for _, prompt := range []string{"", "hello", "run", "running late", "hang on", "fail 200", "fail fast"} {
		if got := improvised(prompted(prompt)); !strings.HasPrefix(got, "This is a scripted model.") {
			t.Errorf("prompt %q: got %q, want the explanation", prompt, got)
		}
	}
}

func TestPromptAmongOtherParts(t *testing.T) {
	for _, parts := range [][]string{
		{"run sleep 9", "[Request interrupted by user]", "say hi"},
		{"say hi", "<system-reminder>\nrun x\n</system-reminder>\n"},
		{"say hi", `<image name=[Image #1] path="a.png">`, "</image>"},
		{"say hi", "\n--- Content from referenced files ---", "Content from @a:", "run x"},
		{"\n--- Content from referenced files ---", "run x", "\n--- End of content ---", "say hi"},
	} {
		if got := prompted(parts...).Prompt; got != "say hi" {
			t.Errorf("parts %q: prompt = %q, want %q", parts, got, "say hi")
		}
	}
}

func TestClosingReflectsTheResult(t *testing.T) {
	const said, failed, finished = "The tool answered: ", "The tool failed or was denied: ", "The tool has finished."
	const script = "Script completed\nWall time 0.2 seconds\nOutput:\n\n"
	for result, want := range map[ToolResult]string{
		{Text: "42\n"}:                    said + "42",
		{Text: ""}:                        finished,
		{Text: "Denied.", IsError: true}:  failed + "Denied.",
		{Text: strings.Repeat("é", 1000)}: said + strings.Repeat("é", 400) + "…",

		{Text: "42\n\n<system-reminder>Be kind.</system-reminder>"}:       said + "42",
		{Text: script + `{"chunk_id":"a","exit_code":0,"output":"42\n"}`}: said + "42",
		{Text: script + `{"chunk_id":"a","exit_code":3,"output":"x\n"}`}:  failed + "Exit code 3\nx",
		{Text: script + `{}`}: finished,
		{Text: "Script failed\nWall time 0.0 seconds\nOutput:\n\nrejected"}:                     failed + "rejected",
		{Text: "Wall time: 0 seconds\nProcess exited with code 7\nOutput:\nx\n"}:                failed + "Exit code 7\nx",
		{Text: "unsupported call: exec_command"}:                                                failed + "unsupported call: exec_command",
		{Text: "<untrusted_context>\nOutput: 42\nProcess Group PGID: 27\n</untrusted_context>"}: said + "42",
		{Text: "<untrusted_context>\nOutput: (empty)\nExit Code: 3\n</untrusted_context>"}:      failed + "Exit Code: 3",
	} {
		r := prompted("run x")
		r.addCall(ToolCall{Name: "Bash"})
		r.addResult(result)
		r.addText(roleUser, "<system-reminder>Go on.</system-reminder>")
		if got := improvised(r); got != want {
			t.Errorf("result %q: got %q, want %q", result.Text, got, want)
		}
		r.addText(roleUser, "say next")
		if got := improvised(r); got != "next" {
			t.Errorf("a prompt after result %q: got %q, want it followed", result.Text, got)
		}
	}
}

func TestSchemaGetsASampleOnce(t *testing.T) {
	r := prompted("hello")
	r.addTool(tool{name: "StructuredOutput", schema: json.RawMessage(`{
		"type":"object","required":["s","n","b","list","kind","fixed","either"],"properties":{
		"s":{"type":["string","null"]},"n":{"type":"integer","minimum":3},"b":{"type":"boolean"},
		"list":{"type":"array","minItems":2,"items":{"type":"number"}},"kind":{"enum":["x","y"]},
		"fixed":{"const":7},"either":{"anyOf":[{"type":"null"}]},"optional":true}}`)})
	want := `StructuredOutput {"b":false,"either":null,"fixed":7,"kind":"x","list":[1,1],"n":3,"s":"scripted"}`
	if got := improvised(r); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r.addCall(ToolCall{Name: "StructuredOutput"})
	r.addResult(ToolResult{Text: "Accepted."})
	if got, want := improvised(r), "The tool answered: Accepted."; got != want {
		t.Errorf("after the answer: got %s, want %s", got, want)
	}
}
