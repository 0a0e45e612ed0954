package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/vet"
	"github.com/reins/reins/internal/wire"
)

// The hooks that make the gate.
const (
	beforeTool    = "PreToolUse"
	beforeInline  = "PreSkillShellCommand" // a !`command` in a skill or a slash command
	configChanged = "ConfigChange"
)

// hookTimeout is how long a person may take, in seconds: 23 days, nearly the
// most that a JavaScript timer holds.
const hookTimeout = 2_000_000

func hooks() object {
	all := object{}
	for _, name := range []string{beforeTool, beforeInline, configChanged} {
		all[name] = []object{{"hookCallbackIds": []string{name}, "onFailure": "block", "timeout": hookTimeout}}
	}
	return all
}

// A question is a request from Claude Code.
type question struct {
	Subtype string   `json:"subtype"`
	Hook    string   `json:"callback_id"`
	ID      string   `json:"tool_use_id"`
	Name    string   `json:"tool_name"`
	Input   wire.Raw `json:"input"`
}

type hookInput struct {
	ID     string   `json:"tool_use_id"`
	Name   string   `json:"tool_name"`
	Input  wire.Raw `json:"tool_input"`
	Dir    string   `json:"cwd"`
	Server server   `json:"mcp_server"`
}

// accept ties a request to the turn that is speaking now. An error in response
// blocks the call.
func (c *conn) accept(request wire.Raw) responder {
	c.mu.Lock()
	sink := c.speaking.report.Sink
	c.mu.Unlock()
	var q question
	var in hookInput
	err := wire.Unmarshal(request, &q)
	if err == nil && q.Subtype == "hook_callback" {
		err = wire.Unmarshal(q.Input, &in)
	}
	watch, toHub, said := c.watchesProject(), c.events.vouch(in), c.events.said
	return func(ctx context.Context) (any, error) {
		switch {
		case err != nil:
			return nil, err
		case q.Hook == configChanged:
			// Taking up any change makes it read all of its config again.
			if watch && len(scanProject(c.cfg).executable) > 0 {
				return object{"decision": "block", "reason": "The project is not trusted."}, nil
			}
			return object{}, nil
		case q.Subtype == "hook_callback":
			return c.answerHook(ctx, sink, q.Hook, in, toHub), nil
		case q.Subtype == "can_use_tool" && q.Name == askTool:
			return putQuestions(ctx, sink, q.Input)
		case q.Subtype == "can_use_tool" && q.Name == proposeTool:
			return putPlan(ctx, sink, q.Input, said)
		case q.Subtype == "can_use_tool":
			return c.answerPrompt(ctx, sink, q), nil
		case q.Subtype == "elicitation":
			return putElicitation(ctx, sink, request)
		}
		return nil, fmt.Errorf("unsupported request %q", q.Subtype)
	}
}

func (c *conn) answerHook(ctx context.Context, sink driver.Sink, hook string, in hookInput, toHub bool) object {
	output := object{"hookEventName": hook, "permissionDecision": "deny"}
	verdict := driver.Verdict{Allow: true} // the hub decides its own calls
	if !toHub {
		verdict = c.authorize(ctx, sink, in)
	}
	if verdict.Allow {
		output["permissionDecision"] = "allow"
		c.mu.Lock()
		c.approved[in.ID] = in.Input
		c.mu.Unlock()
	} else {
		output["permissionDecisionReason"] = verdict.Reason
	}
	return object{"hookSpecificOutput": output}
}

// answerPrompt answers Claude Code's own prompt, which follows the hook for a
// sensitive path or an ask rule. Its suggestions are never taken up: they would
// write settings, or allow later calls.
func (c *conn) answerPrompt(ctx context.Context, sink driver.Sink, q question) object {
	c.mu.Lock()
	approved := c.approved[q.ID]
	delete(c.approved, q.ID)
	c.mu.Unlock()
	home := vet.Home(c.cfg.Harness)
	if approved == nil || !sameEffect(describe(q.ID, q.Name, approved, home), describe(q.ID, q.Name, q.Input, home)) {
		if verdict := c.authorize(ctx, sink, hookInput{ID: q.ID, Name: q.Name, Input: q.Input}); !verdict.Allow {
			return deny(verdict.Reason)
		}
	}
	return allow(q.Input)
}

// sameEffect compares what the gate goes by. A hook of the user's may have
// rewritten the call in between.
func sameEffect(a, b driver.Action) bool {
	a.Input, b.Input = nil, nil
	return reflect.DeepEqual(a, b)
}

func (c *conn) authorize(ctx context.Context, sink driver.Sink, in hookInput) driver.Verdict {
	a := describe(in.ID, in.Name, in.Input, vet.Home(c.cfg.Harness))
	a.Dir = in.Dir
	if a.Kind == event.Edit && len(a.Paths) == 1 {
		// A person should see the change before approving it.
		if before, err := readFile(a.Paths[0]); err == nil || errors.Is(err, fs.ErrNotExist) {
			a.Diff = preview(a.Tool, c.cfg.Dir, string(before), err != nil)
		}
	}
	verdict := sink.Authorize(ctx, a)
	verdict.Reason = cmp.Or(verdict.Reason, "The call was not permitted.")
	return verdict
}
