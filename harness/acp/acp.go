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
		Claims: claims(map[driver.Feature]driver.Claim{
			driver.AuthStatus:         limited("says whether the agent is logged in, but not as whom"),
			driver.ModelList:          limited(ifOffered),
			driver.ModelSelect:        limited(ifOffered),
			driver.ReasoningEffort:    limited(ifOffered),
			driver.OwnEndpoint:        absent("ACP cannot name an endpoint; set the agent's own variables in env"),
			driver.Resume:             limited(ifOffered + "; otherwise a new session gets a handover"),
			driver.ReasoningStream:    limited(ifOffered),
			driver.ImageInput:         limited(ifOffered + "; otherwise it gets a link to the file"),
			driver.SlashCommands:      limited(ifOffered),
			driver.Usage:              limited(ifOffered),
			driver.Cost:               limited(ifOffered),
			driver.ContextWindow:      limited(ifOffered),
			driver.PermissionAsk:      limited(ungated),
			driver.PermissionAuto:     limited("deny rules hold only for the calls that the agent asks about"),
			driver.PermissionNoShell:  absent(ungated),
			driver.PermissionReadOnly: limited("needs an OS sandbox, and the agent's state folders in writable"),
			driver.ParallelTools:      limited(ifOffered),
			driver.MCP:                limited(ifHTTP),
			driver.Questions:          viaHub(ifHTTP),
			driver.Plans:              viaHub(ifHTTP),
			driver.Skills:             viaHub(ifHTTP),
			driver.ToolSearch:         viaHub(ifHTTP),
			driver.Subagents:          viaHub(ifHTTP),
			driver.BackgroundTasks:    viaHub(ifHTTP),
			driver.Schedule:           viaHub(ifHTTP),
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
