package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/event"
	"github.com/reins/reins/tool"
)

// A Task is a prompt for a subagent.
type Task struct {
	// Call is the id of the tool call that gives it.
	Call string
	// FollowUp is set if the subagent exists. Otherwise Name is only a wish.
	FollowUp                       bool
	Name, Prompt                   string
	Harness, Model, Effort         string
	ReadOnly, Background, Worktree bool
	Schema                         json.RawMessage
	// Expert or Team is what a new subagent is to be. Member is set if the run's team has it, under Name.
	Expert, Team string
	Member       bool
}

// A Delegation is a task that a subagent has been given.
type Delegation struct {
	Name string
	// Await returns the answer, and must be called once. If its context ends, it
	// cancels the subagent. It is nil if the task joined a run in progress.
	Await func(context.Context) (string, error)
}

type startArgs struct {
	Prompt     string         `json:"prompt" jsonschema:"the whole task, and what to report"`
	Name       string         `json:"name,omitzero" jsonschema:"a short name to know it by"`
	Expert     string         `json:"expert,omitzero" jsonschema:"one of the experts listed in your instructions, to do the task"`
	Team       string         `json:"team,omitzero" jsonschema:"one of the teams listed there, instead"`
	Harness    string         `json:"harness,omitzero" jsonschema:"the agent CLI to run; yours if left out"`
	Model      string         `json:"model,omitzero"`
	Effort     string         `json:"effort,omitzero"`
	ReadOnly   bool           `json:"readonly,omitzero" jsonschema:"keep it from changing anything"`
	Worktree   bool           `json:"worktree,omitzero" jsonschema:"give it its own copy of the git repository; take its changes with agent_merge"`
	Background bool           `json:"background,omitzero" jsonschema:"return at once; the answer comes by agent_wait, or after your turn"`
	Schema     map[string]any `json:"schema,omitzero" jsonschema:"a JSON Schema for the answer"`
}

func agentStart(ctx context.Context, c *call, in startArgs) (_ tool.Result, err error) {
	task := Task{
		Name: in.Name, Prompt: in.Prompt, Harness: in.Harness, Model: in.Model, Effort: in.Effort,
		Expert: in.Expert, Team: in.Team, ReadOnly: in.ReadOnly, Background: in.Background, Worktree: in.Worktree,
	}
	if len(in.Schema) > 0 {
		if task.Schema, err = json.Marshal(in.Schema); err != nil {
			return tool.Result{}, err
		}
	}
	return c.delegate(ctx, task)
}

type messageArgs struct {
	Name       string `json:"name"`
	Message    string `json:"message"`
	Background bool   `json:"background,omitzero" jsonschema:"return at once"`
}

func agentMessage(ctx context.Context, c *call, in messageArgs) (tool.Result, error) {
	return c.delegate(ctx, Task{FollowUp: true, Name: in.Name, Prompt: in.Message, Background: in.Background})
}

func (c *call) delegate(ctx context.Context, task Task) (tool.Result, error) {
	task.Call = c.ID
	given, err := c.Host.Delegate(ctx, task)
	if err != nil {
		return tool.Result{}, err
	}
	if given.Await == nil {
		return say(fmt.Sprintf("Subagent %s has the message, and is still working.", given.Name))
	}
	e := c.start(given.Name, agentErrand, func(ctx context.Context) (result tool.Result, err error) {
		result.Text, err = given.Await(ctx)
		return result, err
	})
	switch {
	case task.Background:
		c.letLoose(e)
	case !c.hold(ctx, e, c.Terms.Patience):
		if err := ctx.Err(); err != nil {
			return tool.Result{}, err
		}
	case e.err != nil:
		return tool.Result{}, errors.New(e.report())
	default:
		return say(e.report())
	}
	return say(fmt.Sprintf("Subagent %s is working. Get its answer with agent_wait, or else it comes after your turn.", given.Name))
}

type agentWaitArgs struct {
	Names []string `json:"names,omitzero" jsonschema:"all of them if left out"`
	Any   bool     `json:"any,omitzero" jsonschema:"return as soon as one has finished"`
}

func agentWait(ctx context.Context, c *call, in agentWaitArgs) (tool.Result, error) {
	ctx, cancel := c.withinPatience(ctx)
	defer cancel()
	finished, going := c.collect(ctx, agentsNamed(in.Names...), !in.Any)
	text := reports(finished)
	if len(going) > 0 {
		text += "\n\nStill working: " + strings.Join(going, ", ")
	}
	return say(cmp.Or(strings.TrimSpace(text), "No such subagent has an answer to come."))
}

type agentArgs struct {
	Name string `json:"name"`
}

func agentCancel(ctx context.Context, c *call, in agentArgs) (tool.Result, error) {
	found := c.find(agentsNamed(in.Name))
	if len(found) == 0 {
		return tool.Result{}, fmt.Errorf("no subagent named %q is working", in.Name)
	}
	for _, e := range found {
		e.cancel()
	}
	finished, _ := c.collect(ctx, agentsNamed(in.Name), true)
	return say(cmp.Or(reports(finished), "It has been told to stop."))
}

func agentMerge(ctx context.Context, c *call, in agentArgs) (tool.Result, error) {
	text, err := c.Host.Merge(ctx, event.Tool{ID: c.ID, Name: "agent_merge", Input: c.Args}, in.Name)
	return tool.Result{Text: text}, err
}

func agentsNamed(names ...string) func(*errand) bool {
	return func(e *errand) bool {
		return e.kind == agentErrand && (len(names) == 0 || slices.Contains(names, e.name))
	}
}
