package drivertest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
	"github.com/reins/reins/tool"
)

const (
	echoTool        = "trial_echo"
	echoDescription = "Repeat a parcel of quinces."
	meetTool        = "trial_meet"
	// party is how many calls of meetTool wait for each other.
	party = 3
)

// tools returns the suite's own, for a harness on the hub.
func (s *suite) tools() []tool.Tool {
	if !s.has(driver.MCP) {
		return nil
	}
	echo := tool.Tool{
		Name: echoTool, Description: echoDescription, Schema: json.RawMessage(`{"type":"object"}`),
		Handler: func(_ context.Context, c tool.Call) (tool.Result, error) {
			return tool.Result{Text: c.Run + " " + string(c.Args)}, nil
		},
	}
	return []tool.Tool{echo, meeting(s.opts.Limits.Grace)}
}

// A seat tells calls apart, as a harness may merge those that are alike.
type seat struct {
	Number int `json:"number"`
}

// meeting returns a tool that waits, within a limit, until its whole party has called.
func meeting(limit time.Duration) tool.Tool {
	var arrived atomic.Int32
	complete := make(chan struct{})
	meet := tool.NewReadOnly(meetTool, "Wait for the others.", func(ctx context.Context, _ tool.Call, in seat) (seat, error) {
		if arrived.Add(1) == party {
			close(complete)
		}
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		select {
		case <-complete:
			return in, nil
		case <-ctx.Done():
			return in, errors.New("the others never came")
		}
	})
	return meet
}

// dispatch calls a tool through one of the hub's two dispatchers.
func dispatch(dispatcher, name string, args any) reinstest.Step {
	return reinstest.Call(dispatcher, map[string]any{"tool": name, "args": args})
}

// checkMCP sends arguments of which the dispatcher's schema says nothing.
func checkMCP(t *trial) {
	args := map[string]any{
		"text": "one \"two\"\n€", "none": nil, "empty": map[string]any{},
		"deep": map[string]any{"list": []any{1.5, true, map[string]any{"type": []any{"a", []any{}}}}},
	}
	x := t.say(t.mainChat(), dispatch("tool_call", echoTool, args))
	run, echoed, _ := strings.Cut(t.requireCalls(x, echoTool)[0].Output, " ")
	var got map[string]any
	t.must(json.Unmarshal([]byte(echoed), &got))
	t.require(reflect.DeepEqual(got, args), "the tool got %v, want %v", got, args)
	t.require(run == x.ID(), "the tool was called for the run %s, want %s", run, x.ID())
	t.requireTold(t.lastRequest(x), run)
}

// checkParallelTools makes calls of which none ends until all have begun.
func checkParallelTools(t *trial) {
	if !t.has(driver.MCP) {
		t.inconclusive()
	}
	var calls []reinstest.Step
	for n := range party {
		calls = append(calls, dispatch("tool_call_readonly", meetTool, seat{n}))
	}
	x := t.say(t.mainChat(), reinstest.Together(calls...))
	t.require(len(all[event.ToolFailed](x)) == 0, "%d read-only calls did not run at once", party)
	t.requireCalls(x, slices.Repeat([]string{meetTool}, party)...)
}

func checkToolSearch(t *trial) {
	t.needHub()
	x := t.say(t.mainChat(), reinstest.Call("tool_find", map[string]string{"query": "repeating parcels"}))
	t.requireCalls(x, "tool_find")
	t.requireTold(t.lastRequest(x), echoDescription)
	t.require(x.requests[0].Count(echoDescription) == 0, "the model had the tool's description before it searched")
}

// skillIndex is a source of instructions, so that each check of those covers it.
const skillIndex = "the index of skills"

// installSkill puts one where the harness would find it too, if it keeps any.
func (s *suite) installSkill() error {
	if s.claims[driver.Skills].Reach != driver.Runtime {
		return nil
	}
	dirs := append(s.spy.SkillDirs(driver.Harness{Name: subject, Env: s.opts.Env}), filepath.Join(s.root, "reins", "skills"))
	inRoot := func(dir string) bool { return strings.HasPrefix(dir, s.root+string(filepath.Separator)) }
	s.skill, s.instructions[skillIndex] = s.word(), s.word()
	dir := filepath.Join(dirs[slices.IndexFunc(dirs, inRoot)], s.skill)
	text := "---\nname: " + s.skill + "\ndescription: " + s.instructions[skillIndex] + "\n---\n" + s.skillBody() + "\n"
	return errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte(text), 0o600))
}

func (s *suite) skillBody() string { return "The steps of " + s.skill }

func checkSkills(t *trial) {
	t.needHub()
	x := t.say(t.mainChat(), reinstest.Call("skill_load", map[string]string{"name": t.skill}))
	t.requireCalls(x, "skill_load")
	t.requireTold(t.lastRequest(x), t.skillBody())
	listed := x.requests[0].Count(t.instructions[skillIndex])
	t.require(listed == 1, "the skill is listed %d times, want once", listed)
	t.require(x.requests[0].Count(t.skillBody()) == 0, "the model had the skill before it loaded it")
}

// requireCalls requires that a run shows exactly these calls, all completed.
func (t *trial) requireCalls(x *exchange, names ...string) []event.ToolCompleted {
	var started []string
	for _, call := range all[event.ToolStarted](x) {
		started = append(started, call.Name)
	}
	t.require(slices.Equal(started, names), "the calls are shown as %q, want %q; the model was told %v", started, names, t.lastRequest(x).Results())
	failed := all[event.ToolFailed](x)
	t.require(len(failed) == 0, "calls failed: %+v", failed)
	return all[event.ToolCompleted](x)
}

// requireTold requires that a request brings the model a result with that text.
func (t *trial) requireTold(r reinstest.Request, text string) {
	results := r.Results()
	told := slices.ContainsFunc(results, func(result reinstest.ToolResult) bool { return strings.Contains(result.Text, text) })
	t.require(told, "the model got the results %v, want one with %q", results, text)
}
