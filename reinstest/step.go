package reinstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A Step is one response of the model. After a step that calls a tool the
// harness sends the result, and the next step answers that.
type Step struct {
	thought, text string
	answer        string // structured, as JSON
	intents       []intent
	subagents     []subagent
	failure       *failure
	repeats       bool
	alone         bool
	sequel        *sequel // of a failure that is alone, if a prompt asked for it
	quota         *quota
	hangs         bool
	side          bool
	input         int // tokens, if not InputTokens
	delivery      delivery
}

// A failure is an HTTP error, which each dialect words in its own way.
type failure struct {
	status      int
	message     string
	contextFull bool
	usageLimit  bool
	wait        time.Duration // until it is over, if it says
}

// Say answers with text.
func Say(text string) Step { return Step{text: text} }

// Think reasons, then answers with text.
func Think(thought, text string) Step { return Step{thought: thought, text: text} }

// Answer gives v as the structured answer: through the harness's tool for that
// if it declares one, else as text. A string is taken as JSON already encoded.
// Answer panics if v cannot be encoded.
func Answer(v any) Step { return Step{answer: encode(v)} }

// Run runs a shell command.
func Run(command string) Step { return calling(shell(command)) }

// Write creates or replaces a file. Where the harness writes by patch, the
// content gets a final newline if it has none.
func Write(path, content string) Step { return calling(writeFile(path, content)) }

// Edit replaces the lines before with after in a file. Some harnesses demand
// a [Read] first.
func Edit(path, before, after string) Step { return calling(editFile(path, before, after)) }

// Read reads a file, through the shell if the harness has no tool for it.
func Read(path string) Step { return calling(readFile(path)) }

// Fetch fetches a URL, through the shell if the harness has no tool for it.
func Fetch(url string) Step { return calling(fetch(url)) }

// Call calls a tool by name. An MCP tool is found under whatever prefix or
// namespace the harness gave it, and one in the hub's index, such as your own Go
// tool, is called through the hub's tool_call. A string as args is taken as already
// encoded, and nil as no arguments. Call panics if args cannot be encoded.
func Call(tool string, args any) Step {
	if args == nil {
		args = object{}
	}
	return calling(named(tool, encode(args)))
}

// Subagent starts one of the harness's own subagents on prompt. Its requests
// are known by that prompt and answered with steps, never from its parent's
// script; when those run out it follows the prompt.
func Subagent(prompt string, steps ...Step) Step {
	step := calling(delegate(prompt))
	step.subagents = []subagent{{prompt, slices.Clone(steps)}}
	return step
}

// A Task is what [Delegate] gives a subagent.
type Task struct {
	Prompt string `json:"prompt"`
	// Harness is the parent's if empty.
	Harness    string `json:"harness,omitzero"`
	Background bool   `json:"background,omitzero"`
}

// Delegate is like [Subagent], for a subagent of the hub's.
func Delegate(task Task, steps ...Step) Step {
	step := calling(dispatch(hubStarter, encode(task)))
	step.subagents = []subagent{{task.Prompt, slices.Clone(steps)}}
	return step
}

func calling(i intent) Step { return Step{intents: []intent{i}} }

// Together makes one response of the reasoning, text and calls of steps.
// Modifiers go on the result. It panics if given a failure or [Hang].
func Together(steps ...Step) Step {
	var all Step
	for _, s := range steps {
		if s.failure != nil || s.hangs {
			panic("reinstest: a failure or Hang is a whole response: script it outside Together")
		}
		all.thought += s.thought
		all.text += s.text
		all.answer += s.answer
		all.quota = cmp.Or(s.quota, all.quota)
		all.intents = append(all.intents, s.intents...)
		all.subagents = append(all.subagents, s.subagents...)
	}
	return all
}

// Fail answers with an HTTP error, and so every later request until
// [Server.Reset], since harnesses retry. See [Step.Once]. It panics if status
// is not from 400 to 599.
func Fail(status int) Step {
	if !isErrorStatus(status) {
		panic(fmt.Sprintf("reinstest: Fail(%d): the status must be from 400 to 599", status))
	}
	message := fmt.Sprintf("scripted failure: %d %s", status, http.StatusText(status))
	return Step{failure: &failure{status: status, message: message}, repeats: true}
}

func isErrorStatus(status int) bool { return 400 <= status && status <= 599 }

// ContextFull is like [Fail], with the API's error for a conversation that
// exceeds the context window.
func ContextFull() Step {
	return Step{failure: &failure{status: http.StatusBadRequest, contextFull: true}, repeats: true}
}

// Hang accepts a request and sends nothing until the client goes away.
func Hang() Step { return Step{hangs: true} }

// Once makes a failure answer one request only.
func (s Step) Once() Step {
	s.repeats, s.alone = false, false
	return s
}

// Paced streams reasoning and text word by word, pausing between the words.
// Otherwise each is one delta.
func (s Step) Paced(pause time.Duration) Step {
	s.delivery.byWord, s.delivery.pause = true, pause
	return s
}

// HoldUntil streams the first word and holds back the rest until release is
// closed or the client goes away; a nil channel never releases. A response
// without words to stream is held back whole.
func (s Step) HoldUntil(release <-chan struct{}) Step {
	s.delivery.byWord, s.delivery.held, s.delivery.release = true, true, release
	return s
}

// WithInput reports this many input tokens in place of [InputTokens], to make
// a harness believe that its context is filling up.
func (s Step) WithInput(tokens int) Step {
	s.input = tokens
	return s
}

type object = map[string]any

// encode returns v as JSON, or v itself if it is a string.
func encode(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return marshal(v)
}

func marshal(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Errorf("reinstest: %w", err))
	}
	return string(b)
}
