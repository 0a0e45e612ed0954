package antigravity_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/antigravity"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const skip = "--dangerously-skip-permissions"

// agy takes its version as its first argument. The last word of a prompt says
// what it does.
var agy = testbed.Fake("agy", func(p *testbed.Peer) {
	switch p.Args[1] {
	case "--version":
		p.Send(p.Args[0])
	case "models":
		if os.Getenv("LOGGED_OUT") != "" {
			if os.Getenv("SSH_CONNECTION") == "" {
				p.Hang() // in a browser
			}
			p.Read()
			fmt.Fprintln(os.Stderr, "error: authentication failed or timed out")
			p.Exit(1)
		}
		p.Send("neon-high\tNeon (High)")
	case "acp":
		serveACP(p)
	default:
		serveHeadless(p)
	}
	p.Exit(0)
})

func flagValue(args []string, flag string) string {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, flag+"="); ok {
			return value
		}
	}
	return ""
}

func serveHeadless(p *testbed.Peer) {
	prompt := p.Args[len(p.Args)-1]
	if !slices.Contains(p.Args, "-p") {
		prompt = p.Read().Text("message.content")
	}
	id := flagValue(p.Args, "--conversation")
	if id != "" && os.Getenv("LOST") == "exit" {
		fmt.Fprintf(os.Stderr, "conversation %s not found\n", id)
		p.Exit(1)
	}
	if id == "" || os.Getenv("LOST") != "" {
		id = fmt.Sprint("c", p.Start)
	}
	index := p.Start * 10
	step := func(format string, args ...any) {
		p.Sendf(`{"event":"step_update","step_update":{"step_index":%d,%s}}`, index, fmt.Sprintf(format, args...))
	}
	end := func(fields string) { p.Sendf(`{"event":"result","result":{%s}}`, fields) }
	total := fmt.Sprintf(`"usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}`, 1000*p.Start, 100*p.Start, 1100*p.Start)
	say := func(text string) {
		index++
		step(`"state":"ACTIVE","step_type":"agent_response","text_delta":%q`, text[:1])
		step(`"state":"DONE","step_type":"agent_response","text_delta":%q,`+
			`"usage":{"input_tokens":100,"cache_read_tokens":30,"output_tokens":10,"total_tokens":110}`, text[1:])
		end(fmt.Sprintf(`"status":"SUCCESS","response":%q,%s`, text, total))
	}
	run := func(command string) {
		index++
		const tool = `"state":%q,"step_type":"tool","tool_name":"run_command","tool_info":{"parameters":{"CommandLine":%q}%s}`
		step(tool, "ACTIVE", command, "")
		if !slices.Contains(p.Args, skip) {
			step(tool, "ERROR", command, `,"error":{"type":"TOOL_ERROR","message":"permission check failed for command"}`)
			end(`"status":"SUCCESS","response":"","denied_actions":[{"action":"command","display_name":"RunCommand"}]`)
			return
		}
		step(tool, "DONE", command, `,"output":"built"`)
		say(fmt.Sprint("wrote: ", os.WriteFile("made", nil, 0o644) == nil))
	}

	words := strings.Fields(prompt)
	verb := words[len(words)-1]
	if verb == "logged-out" {
		end(`"status":"ERROR","error":"authentication failed or timed out"`)
		p.Exit(1)
	}
	p.Send("A newer version is available")
	p.Sendf(`{"event":"init","conversation_id":%q,"init":{"model":"neon"}}`, id)
	step(`"state":"DONE","step_type":"user_input"`)
	switch {
	case verb == "make", strings.Contains(prompt, "now allowed"), os.Getenv("STUBBORN") != "":
		run("make")
	case strings.Contains(prompt, "stays denied"):
		say("did without")
	case verb == "write": // which wants no permission
		say(fmt.Sprint("wrote: ", os.WriteFile("made", nil, 0o644) == nil))
	case verb == "429", verb == "503", verb == "401":
		fmt.Fprintf(os.Stderr, `AGY_ERROR: {"short_error":"the service said no","error_code":%s,"code_kind":"http"}`+"\n", verb)
		end(`"status":"ERROR"`)
		p.Exit(3)
	case verb == "slow":
		end(`"status":"SUCCESS","response":"half","finished_reason":"print_timeout"`)
	case verb == "mute":
		end(`"status":"SUCCESS","response":""`)
	case verb == "crash":
		p.Exit(2)
	case verb == "hang":
		step(`"state":"ACTIVE","step_type":"agent_response","text_delta":"thinking"`)
		p.Hang()
	default:
		say("heard " + verb)
	}
}

func serveACP(p *testbed.Peer) {
	mode := "accept-edits" // as the user's settings have it
	update := func(fields string) { p.Notify("session/update", `{"sessionId":"s","update":{`+fields+`}}`) }
	for {
		switch m := p.Read(); m.Kind() {
		case "initialize":
			p.Reply(m, `{"protocolVersion":1,"agentCapabilities":{"loadSession":true,"mcpCapabilities":{"http":true}}}`)
		case "session/new":
			p.Reply(m, `{"sessionId":"s","modes":{"currentModeId":"accept-edits","availableModes":[{"id":"default"}]}}`)
		case "session/set_mode":
			mode = m.Text("params.modeId")
			p.Reply(m, `{}`)
		case "session/prompt":
			call := `"toolCallId":"t","name":"run_command","kind":"execute","rawInput":{"CommandLine":"make"}`
			if strings.HasSuffix(m.Text("params.prompt.0.text"), "hub") {
				call = `"toolCallId":"t","name":"mcp_reins_tool_call","kind":"other"`
			}
			chosen := p.Call("session/request_permission", `{"sessionId":"s","toolCall":{`+call+`},"options":[`+
				`{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]}`).Text("result.outcome.optionId")
			update(`"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed"`)
			update(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"` + mode + " " + chosen + `"}`)
			p.Reply(m, `{"stopReason":"end_turn"}`)
		}
	}
}

// A desk is a runtime on the fake, with a person who gives those answers and then denies.
type desk struct {
	*rig.Rig
	session *reins.Session
}

func open(t *testing.T, bed *testbed.Bed, version string, answers ...event.Decision) desk {
	r := rig.Open(t, bed, reins.Options{
		Drivers:   []driver.Driver{antigravity.New()},
		Harnesses: map[string]reins.Harness{"agy": {Driver: "antigravity", Command: append(slices.Clip(agy), version)}},
		Approve: func(context.Context, event.RequestOpened) (d event.Decision) {
			if len(answers) == 0 {
				return event.Deny
			}
			d, answers = answers[0], answers[1:]
			return d
		},
	})
	return desk{r, r.Begin(reins.Settings{Harness: "agy"})}
}

func (d desk) do(text string, settings reins.Settings) rig.Outcome {
	return d.Do(d.session, reins.Prompt{Text: text, Settings: settings})
}

// prompted returns the headless processes so far.
func (d desk) prompted() []testbed.Transcript {
	return slices.DeleteFunc(d.Bed.Transcripts(), func(t testbed.Transcript) bool { return len(t.Args) < 3 })
}

func asked(o rig.Outcome) (subjects []string) {
	for _, r := range rig.All[event.RequestOpened](o) {
		subjects = append(subjects, strings.TrimSpace(r.Tool.Name+" "+r.Tool.Command))
	}
	return subjects
}
