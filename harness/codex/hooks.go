package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

var (
	errBlocked     = errors.New("a hook blocked the prompt")
	errCallBlocked = errors.New("a hook blocked the call")
)

type hook struct {
	Key    string `json:"key"`
	Hash   string `json:"currentHash"`
	Source string `json:"source"`
	Path   string `json:"sourcePath"`
	Server string `json:"server"`
}

// A hookRun is the outcome of one hook.
type hookRun struct {
	ID      string `json:"id"`
	Event   string `json:"eventName"`
	Status  string `json:"status"`
	Entries []struct {
		Text string `json:"text"`
	} `json:"entries"`
}

// refusal returns an error if the hook kept a prompt from the model.
func (r hookRun) refusal() error {
	if r.Event != "userPromptSubmit" || r.Status != "blocked" && r.Status != "stopped" {
		return nil
	}
	return &driver.Error{Code: event.CodeError, Err: r.explain(errBlocked), Fix: "Change the prompt, or the hook in Codex's config."}
}

// explain adds what the hook said to cause.
func (r hookRun) explain(cause error) error {
	for _, entry := range r.Entries {
		cause = fmt.Errorf("%w: %s", cause, entry.Text)
	}
	return cause
}

// call returns the id of the tool call that the hook ran for, which ends its own.
func (r hookRun) call() string { return r.ID[strings.LastIndex(r.ID, ":")+1:] }

// hookState says which hooks run. Codex skips a hook until its hash is trusted:
// we vouch for the gate and for a trusted project, and leave the user's alone.
func (c *conn) hookState(ctx context.Context, layers []layer) (table, error) {
	var list struct {
		Data []struct {
			Hooks []hook `json:"hooks"`
		} `json:"data"`
	}
	if err := c.server.Call(ctx, "hooks/list", table{"cwds": []string{c.cfg.Dir}}, &list); err != nil {
		return nil, err
	}
	var hooks []hook
	for _, entry := range list.Data {
		hooks = append(hooks, entry.Hooks...)
	}
	if path := activeProjectConfig(layers, hooks); path != "" && !c.cfg.Trusted {
		return nil, &driver.Error{
			Code: event.CodeUnsupported,
			Err:  fmt.Errorf("would load %s, which could start a program", path),
			Fix:  "Run `reins trust` or pass --trust to allow it.",
		}
	}

	state, gated := table{}, false
	for _, h := range hooks {
		isGate := h.Source == "sessionFlags" && h.Server == gateServer
		gated = gated || isGate
		switch {
		case !isGate && slices.ContainsFunc(layers, layer.stopsHooks): // until the gate switched them on
			state[h.Key] = table{"enabled": false}
		case isGate, h.Source == "project":
			state[h.Key] = table{"enabled": true, "trusted_hash": h.Hash}
		}
	}
	if !gated {
		return state, c.cfg.Host.Disclose(noHookLeak())
	}
	return state, nil
}

// activeProjectConfig finds executable config that Codex took from further
// afield than [projectOf] looks, such as the main checkout of a worktree.
func activeProjectConfig(layers []layer, hooks []hook) string {
	for _, l := range layers {
		if l.Name.Type == "project" && l.Disabled == "" && !inert(l.Config) {
			return l.Name.Folder
		}
	}
	for _, h := range hooks {
		if h.Source == "project" {
			return h.Path
		}
	}
	return ""
}

func (l layer) stopsHooks() bool {
	features, _ := l.Config["features"].(table)
	return l.Name.Type == "user" && features["hooks"] == false
}
