package hub

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/reins/reins/tool"
)

const (
	dispatcher         = "tool_call"
	readOnlyDispatcher = "tool_call_readonly"
)

// coreNames are the tools that the hub lists. It is known without building them.
func coreNames() []string {
	return []string{
		"ask_user", "plan_propose", "plan_update", "skill_find", "skill_load", dispatcher, readOnlyDispatcher, "tool_find",
	}
}

// core returns the tools that the hub lists.
func core() []tool.Tool {
	// Nothing is required, since some harnesses would refuse what we forgive.
	schema := json.RawMessage(`{"type":"object","properties":{` +
		`"tool":{"type":"string","description":"the tool's name"},` +
		`"args":{"type":"object","description":"its arguments","additionalProperties":true}}}`)
	tools := []tool.Tool{
		{Name: dispatcher, Schema: schema, Description: "Call any tool that tool_find knows."},
		{Name: readOnlyDispatcher, Schema: schema, ReadOnly: true,
			Description: "Call a tool that tool_find marks read-only. Several such calls can run at once."},
	}
	for _, e := range builtins() {
		if slices.Contains(coreNames(), e.Name) {
			tools = append(tools, e.Tool)
		}
	}
	return tools
}

// Own returns the hub's own tools, listed or not.
func Own() []tool.Tool {
	tools := core()
	for _, e := range builtins() {
		if !slices.Contains(coreNames(), e.Name) {
			tools = append(tools, e.Tool)
		}
	}
	return tools
}

// Reserved reports whether one of the hub's own tools has that name.
func Reserved(name string) bool {
	return slices.ContainsFunc(Own(), func(t tool.Tool) bool { return t.Name == name })
}

// The traits of a built-in tool.
func readOnly(e *entry)  { e.ReadOnly = true }
func inert(e *entry)     { e.inert = true }
func waits(e *entry)     { e.waits = true }
func readsPath(e *entry) { e.reads = (*call).path }
func standsIn(e *entry)  { e.standsIn = true }

var (
	builtinsOnce sync.Once
	builtinList  []*entry
)

// builtins returns the hub's own tools, but for the dispatchers.
func builtins() []*entry {
	builtinsOnce.Do(func() { builtinList = append(defineBuiltins(), scheduleTools()...) })
	return builtinList
}

func defineBuiltins() []*entry {
	return []*entry{
		define("tool_find", "Search the tools that are not loaded, by what you want done or by name. Returns each one's schema.", toolFind, readOnly),
		define("tool_wait", "Wait on for a tool call that is still going and gave you a handle.", toolWait, readOnly, waits),

		define("skill_find", "Search the skills, which are instructions for particular kinds of task.", skillFind, readOnly),
		define("skill_load", "Load a skill's instructions, or one of its files.", skillLoad, readOnly),

		define("ask_user", "Ask the user, and wait for the answers. For what only they can decide.", askUser, inert),
		define("plan_update", "Show the user your steps and how far you are. Send the whole list each time.", planUpdate, inert),
		define("plan_propose", "Put a plan to the user, and wait for them to accept or reject it.", planPropose, inert),

		define("agent_start", "Delegate a task to a subagent, on this harness or another, and get its answer. "+
			"It shares your workspace and permissions, and sees nothing of this conversation.", agentStart, inert, waits),
		define("agent_message", "Send a subagent a follow-up message, or more instructions while it runs.", agentMessage, inert, waits),
		define("agent_wait", "Wait for background subagents to finish, and get their answers.", agentWait, readOnly, waits),
		// The gate decides on the merge as an edit, once its files are known.
		define("agent_merge", "Merge the changes that a subagent has made in its own worktree into your workspace.", agentMerge, inert),
		define("agent_cancel", "Stop a running subagent.", agentCancel, inert),

		define("history_search", "Search the earlier turns of this conversation, including those left out of your context.", historySearch, readOnly),
		define("history_read", "Read an earlier turn of this conversation whole.", historyRead, readOnly),

		define("artifact_add", "Hand the user a file that you made, such as an image or a report, to keep with this conversation.",
			artifactAdd, readOnly, readsPath),
		define("file_read", "Read a text file, with line numbers.", fileRead, readOnly, readsPath, standsIn),
		define("file_search", "Search the text of files with a regular expression, or list the files in a folder.",
			fileSearch, readOnly, readsPath, standsIn),
	}
}

func define[In any](name, description string, do func(context.Context, *call, In) (tool.Result, error), traits ...func(*entry)) *entry {
	// The handler is there for its type: ours need a desk, which it has not.
	e := newEntry(tool.New(name, description, func(context.Context, tool.Call, In) (string, error) { return "", errNoRun }))
	e.do = func(ctx context.Context, c *call) (tool.Result, error) {
		var in In
		if err := json.Unmarshal(c.Args, &in); err != nil {
			return tool.Result{}, err
		}
		return do(ctx, c, in)
	}
	for _, trait := range traits {
		trait(e)
	}
	return e
}

func say(text string) (tool.Result, error) { return tool.Result{Text: text}, nil }
