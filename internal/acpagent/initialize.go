package acpagent

import (
	"context"
	"errors"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

const (
	protocolVersion = 1
	loginMethod     = "harness-login"
)

// The error codes of JSON-RPC, and those that ACP adds.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603

	codeAuthRequired = -32000
	codeNotFound     = -32002
	codeCancelled    = -32800
)

// An object is a message that we send and never read.
type object = map[string]any

// A capability is nil unless the editor has it.
type capability = *struct{}

type clientCapabilities struct {
	Session struct {
		Notices    capability `json:"notices"`
		Compaction capability `json:"compaction"`
	} `json:"session"`
	Elicitation struct {
		Form capability `json:"form"`
	} `json:"elicitation"`
	Subagents capability `json:"subagents"`
}

type initializeRequest struct {
	Version *int               `json:"protocolVersion"`
	Client  clientCapabilities `json:"clientCapabilities"`
}

// initialize answers any version with ours. An editor that lacks it then hangs up.
func (a *agent) initialize(_ context.Context, r initializeRequest) (any, error) {
	if r.Version == nil {
		return nil, invalid("protocolVersion is missing; Reins speaks version %d", protocolVersion)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.client = &r.Client
	has := object{}
	return object{
		"protocolVersion": protocolVersion,
		"agentInfo":       object{"name": "reins", "title": "Reins", "version": a.Version},
		"agentCapabilities": object{
			"loadSession":        true,
			"promptCapabilities": object{"image": true, "embeddedContext": true},
			"mcpCapabilities":    object{"http": true, "sse": true},
			"sessionCapabilities": object{
				"list": has, "resume": has, "fork": has, "close": has, "delete": has,
				"additionalDirectories": has, "systemPrompt": has,
			},
		},
		"authMethods": []object{{
			"id": loginMethod, "name": "I have logged in",
			"description": "Reins uses each harness's own login. Log in from a terminal; `reins harnesses` shows how.",
		}},
	}, nil
}

type authenticateRequest struct {
	Method string `json:"methodId"`
}

// authenticate logs nobody in: it looks again at the harness that was logged out.
func (a *agent) authenticate(ctx context.Context, r authenticateRequest) (any, error) {
	if r.Method != loginMethod {
		return nil, invalid("there is no login method %q; use %s", r.Method, loginMethod)
	}
	a.mu.Lock()
	harness := a.loggedOut
	a.mu.Unlock()
	if harness == "" {
		return object{}, nil
	}
	statuses, err := a.catalog.probe(ctx, harness)
	if err == nil && statuses[0].State == driver.NeedsLogin {
		err = &reins.Error{Code: event.CodeNeedsLogin, Message: harness + ": " + trouble(statuses[0])}
	}
	return object{}, err
}

// noteLogout remembers the harness if err says that it has no login.
func (a *agent) noteLogout(harness string, err error) {
	if failure, ok := errors.AsType[*reins.Error](err); ok && failure.Code == event.CodeNeedsLogin {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.loggedOut = harness
	}
}

// trouble says what keeps a harness from running, if anything does, and how to mend it.
func trouble(h reins.HarnessStatus) string {
	switch {
	case h.Fix == "":
		return h.Problem
	case h.State == driver.NotInstalled: // its problem lists the whole PATH
		h.Problem = "Not installed"
	}
	return strings.TrimRight(h.Problem, ".") + "; run `" + h.Fix + "`"
}
