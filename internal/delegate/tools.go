package delegate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/tool"
)

func (s *server) tools() []tool.Tool {
	list := define(s, "harness_list", "List the agent CLIs that agent_start can run.", s.harnessList)
	wait := define(s, "agent_wait", "Wait for subagents that are still working, and get their answers.", s.agentWait)
	list.ReadOnly, wait.ReadOnly = true, true
	return []tool.Tool{
		list, wait,
		define(s, "agent_start", "Delegate a task to a subagent on another coding agent, and get its answer. "+
			"It works in "+s.Dir+", and sees nothing of this conversation.", s.agentStart),
		define(s, "agent_message", "Send a subagent a follow-up message, or more instructions while it runs.", s.agentMessage),
		define(s, "agent_cancel", "Stop a running subagent.", s.agentCancel),
	}
}

// define returns a tool that checks its arguments, and gives up when the server closes.
func define[In any](s *server, name, description string, do func(context.Context, In) (string, error)) tool.Tool {
	t := tool.New(name, description, func(ctx context.Context, _ tool.Call, in In) (string, error) { return do(ctx, in) })
	handler := t.Handler
	t.Handler = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if err := fit(t.Schema, call.Args); err != nil {
			return tool.Result{}, fmt.Errorf("the arguments do not fit: %w\nThe schema of %s: %s", err, name, t.Schema)
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.open, cancel)()
		return handler(ctx, call)
	}
	return t
}

func fit(schema, args json.RawMessage) error {
	var values map[string]any
	if json.Unmarshal(args, &values) != nil {
		return errors.New("they are not a JSON object")
	}
	maps.DeleteFunc(values, func(_ string, value any) bool { return value == nil }) // models write null for "not given"
	compiled, err := shape.Compile(schema)
	if err != nil {
		return err
	}
	return compiled.Check(values)
}

func (s *server) harnessList(ctx context.Context, _ struct{}) (string, error) {
	statuses, err := s.rt.Probe(ctx, s.Harnesses...)
	var ready, others []string
	for _, h := range statuses {
		if h.Anonymous { // a model must not be the one to choose a stranger's service
			h.State = driver.NeedsLogin
		}
		if h.State == driver.Ready {
			ready = append(ready, fmt.Sprintf("%s (%s)", h.Name, strings.TrimSpace(h.Title+" "+h.Version)))
		} else {
			others = append(others, fmt.Sprintf("%s (%s)", h.Name, strings.ReplaceAll(string(h.State), "_", " ")))
		}
	}
	text := "Ready: " + cmp.Or(strings.Join(ready, ", "), "none")
	if len(others) > 0 {
		text += "\nNot ready: " + strings.Join(others, ", ") + ". `reins harnesses` tells the user what to do."
	}
	return text, err
}

type startArgs struct {
	Prompt     string         `json:"prompt" jsonschema:"the whole task, and what to report"`
	Name       string         `json:"name,omitzero" jsonschema:"a short name to know it by"`
	Harness    string         `json:"harness,omitzero" jsonschema:"the agent CLI to run, from harness_list; the user's default if left out"`
	Model      string         `json:"model,omitzero"`
	Effort     string         `json:"effort,omitzero"`
	ReadOnly   bool           `json:"readonly,omitzero" jsonschema:"keep it from changing anything"`
	Background bool           `json:"background,omitzero" jsonschema:"return at once; the answer comes by agent_wait"`
	Schema     map[string]any `json:"schema,omitzero" jsonschema:"a JSON Schema for the answer"`
}

func (s *server) agentStart(ctx context.Context, in startArgs) (_ string, err error) {
	p := reins.Prompt{Text: in.Prompt, Settings: s.Settings}
	p.Settings.Model, p.Settings.Effort = in.Model, in.Effort
	if in.ReadOnly {
		p.Settings.Mode = reins.ModeAnswer // unlike the permission, it cannot give no-shell a shell
	}
	if len(in.Schema) > 0 {
		if p.Schema, err = json.Marshal(in.Schema); err != nil {
			return "", err
		}
	}
	if p.Settings.Harness, err = s.Cast(ctx, cmp.Or(in.Harness, s.Settings.Harness)); err != nil {
		return "", err
	}
	j, err := s.start(ctx, cmp.Or(strings.Join(strings.Fields(in.Name), "-"), in.Harness, "agent"), p)
	if err != nil {
		return "", err
	}
	return s.see(ctx, j, in.Background)
}

type messageArgs struct {
	Name       string `json:"name"`
	Message    string `json:"message"`
	Background bool   `json:"background,omitzero" jsonschema:"return at once"`
}

func (s *server) agentMessage(ctx context.Context, in messageArgs) (string, error) {
	a, err := s.find(in.Name)
	if err != nil {
		return "", err
	}
	j, err := s.message(ctx, a, in.Message)
	switch {
	case err != nil:
		return "", err
	case j == nil:
		return fmt.Sprintf("Subagent %s has the message, and is still working.", a.name), nil
	}
	return s.see(ctx, j, in.Background)
}

// see waits for a new job, unless it is for the background. Withdrawing the call cancels it.
func (s *server) see(ctx context.Context, j *job, background bool) (string, error) {
	if background {
		return fmt.Sprintf("Subagent %s is working. Get its answer with agent_wait.", j.agent.name), nil
	}
	text, failed, err := s.await(ctx, []*job{j}, true)
	switch {
	case err != nil:
		return "", errors.Join(err, j.run.Cancel(s.open))
	case failed:
		return "", errors.New(text)
	}
	return text, nil
}

type waitArgs struct {
	Names []string `json:"names,omitzero" jsonschema:"all of them if left out"`
	Any   bool     `json:"any,omitzero" jsonschema:"return as soon as one has finished"`
}

func (s *server) agentWait(ctx context.Context, in waitArgs) (string, error) {
	for _, name := range in.Names {
		if _, err := s.find(name); err != nil {
			return "", err
		}
	}
	text, _, err := s.await(ctx, s.jobsOf(in.Names...), !in.Any)
	return cmp.Or(text, "No such subagent has an answer to come."), err
}

type cancelArgs struct {
	Name string `json:"name"`
}

func (s *server) agentCancel(ctx context.Context, in cancelArgs) (string, error) {
	jobs := s.jobsOf(in.Name)
	if len(jobs) == 0 {
		return "", fmt.Errorf("no subagent named %q is working", in.Name)
	}
	for _, j := range slices.Backward(jobs) { // so that none starts in the place of another
		if err := j.run.Cancel(ctx); err != nil {
			return "", err
		}
	}
	text, _, err := s.await(ctx, jobs, true)
	return text, err
}
