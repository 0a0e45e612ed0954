// Package acp drives agents that speak version 1 of the Agent Client Protocol.
//
// [New] serves any agent that config names. A built-in harness, such as
// [Gemini], is the same driver with a profile, which knows how to put that
// agent behind the gate and how to read its dialect.
package acp

import (
	"context"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
)

// New returns the driver for an agent of which nothing is known but its
// command. The agent's permission prompts are answered under the session's
// permissions, but nothing can make it ask: only the OS sandbox keeps it read-only.
func New() driver.Driver {
	return &profile{about: describeUnknown, launch: launchUnknown}
}

func describeUnknown() driver.Description {
	const (
		ifOffered = "only if the agent offers it"
		ifHTTP    = "only if the agent takes MCP servers over HTTP"
		ungated   = "an unknown agent can act without asking"
	)
	return driver.Description{
		Name:  "acp",
		Title: "ACP agent",
		Claims: claims(claim.Table{
			driver.AuthStatus:         claim.Limited("says whether the agent is logged in, but not as whom"),
			driver.ModelList:          claim.Limited(ifOffered),
			driver.ModelSelect:        claim.Limited(ifOffered),
			driver.ReasoningEffort:    claim.Limited(ifOffered),
			driver.OwnEndpoint:        claim.Absent("ACP cannot name an endpoint; set the agent's own variables in env"),
			driver.Resume:             claim.Limited(ifOffered + "; otherwise a new session gets a handover"),
			driver.ReasoningStream:    claim.Limited(ifOffered),
			driver.ImageInput:         claim.Limited(ifOffered + "; otherwise it gets a link to the file"),
			driver.SlashCommands:      claim.Limited(ifOffered),
			driver.Usage:              claim.Limited(ifOffered),
			driver.Cost:               claim.Limited(ifOffered),
			driver.ContextWindow:      claim.Limited(ifOffered),
			driver.PermissionAsk:      claim.Limited(ungated),
			driver.PermissionAuto:     claim.Limited("deny rules hold only for the calls that the agent asks about"),
			driver.PermissionNoShell:  claim.Absent(ungated),
			driver.PermissionReadOnly: claim.Limited("needs an OS sandbox, and the agent's state folders in writable"),
			driver.ParallelTools:      claim.Limited(ifOffered),
			driver.MCP:                claim.Limited(ifHTTP),
			driver.Questions:          claim.Runtime(ifHTTP),
			driver.Plans:              claim.Runtime(ifHTTP),
			driver.Skills:             claim.Runtime(ifHTTP),
			driver.ToolSearch:         claim.Runtime(ifHTTP),
			driver.Subagents:          claim.Runtime(ifHTTP),
			driver.BackgroundTasks:    claim.Runtime(ifHTTP),
			driver.Schedule:           claim.Runtime(ifHTTP),
		}),
	}
}

func launchUnknown(_ context.Context, cfg setup) (launch, error) {
	if cfg.Harness.Endpoint.URL != "" {
		err := driver.Errorf(event.CodeUnsupported, "ACP has no way to name an endpoint")
		err.Fix = "Remove endpoint from this harness's config, and set the agent's own variables in env."
		return launch{}, err
	}
	if cfg.NoUserConfig {
		cfg.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  cfg.Harness.Name + " still loads its user's settings: ACP has no way to leave them out.",
		})
	}
	cfg.Host.Confine() // only its config can say where it keeps its state
	reason := "is an unknown agent, which may act without asking"
	if !cfg.Trusted {
		reason += " and may run the project's own hooks"
	}
	err := cfg.Host.Disclose(driver.Leak{Kinds: everyKind(), Reason: reason})
	return launch{
		Command: driver.Command{Args: cfg.Harness.Args, Dir: cfg.Dir},
		options: cfg.Harness.Options,
	}, err
}
