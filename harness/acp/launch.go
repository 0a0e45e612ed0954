package acp

import (
	"maps"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A setup is what an agent is launched for.
type setup struct {
	driver.Config
	// hub is nil if none was offered.
	hub *driver.Hub
	// instructions are for a profile that [instructs].
	instructions string
	// nativeID is the session that it will resume or replay, if any.
	nativeID string
	// turn returns the latest, if there is one, for a hook that calls from outside ACP.
	turn func() *turn
}

// A launch is how to start an agent, and what follows from it.
type launch struct {
	driver.Command
	// auth names what pays for a turn, if that is known.
	auth string
	// defaultModel is given where Command names a model, which the agent would
	// otherwise seem to have chosen.
	defaultModel string
	// oneModel is set if the process knows no model but the Config's. Changing it
	// then means a new process.
	oneModel bool
	// options are the session's config options to set, by id.
	options map[string]any
	// noHub is set if the agent could not use the hub. The Host has been told why.
	noHub bool
	// hasHub is set if Command connects the agent to the hub, so the session need not.
	hasHub bool
	// meta goes with each request that sets up a session.
	meta object
	// mend, if set, makes a stored session fit to be loaded.
	mend func(nativeID string) error
}

// sayUserConfigStays is for an agent with no switch that leaves it out.
func sayUserConfigStays(cfg driver.Config) {
	if cfg.NoUserConfig {
		cfg.Host.Notify(event.Notice{
			Topic: "user_config",
			Text:  cfg.Harness.Name + " still loads its user's settings: it has no switch that leaves them out.",
		})
	}
}

// holdMode returns the harness's options, with the mode to be in at each prompt.
func holdMode(h driver.Harness, mode string) map[string]any {
	options := maps.Collect(maps.All(h.Options))
	options[modeSetting] = mode
	return options
}

// keyOrAccount names the variable if it is set, and otherwise the account.
func keyOrAccount(h driver.Harness, variable, account string) string {
	if h.Getenv(variable) != "" {
		return variable
	}
	return account
}

func everyKind() []event.Kind {
	return []event.Kind{event.Read, event.Edit, event.Shell, event.Fetch, event.Other}
}
