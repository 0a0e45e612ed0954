package acp

import (
	"maps"

	"github.com/reins/reins/driver"
)

// claims lays a profile's own claims over those that the protocol settles.
func claims(own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	all := map[driver.Feature]driver.Claim{
		driver.Fork:          standIn("session/fork, which ACP has as a draft"),
		driver.SessionList:   absent("Reins knows of no way to list this agent's sessions"),
		driver.HistoryRead:   absent("Reins knows of no way to read this agent's sessions"),
		driver.HistoryInject: standIn("an ACP method that takes history"),
		driver.Instructions:  standIn("sessionCapabilities.systemPrompt in the reply to initialize"),

		driver.TextStream:       native(),
		driver.ToolEvents:       native(),
		driver.Interrupt:        native(),
		driver.Steer:            standIn("prompts during a turn, in ACP version 2"),
		driver.StructuredOutput: standIn("an output schema on session/prompt"),
		driver.FileInput:        native(),

		driver.Compaction: standIn("an ACP method that asks for compaction"),
		driver.Quota:      absent("ACP does not report quota"),

		driver.ConfigUntouched: {Reach: driver.Runtime},
		driver.Cleanup:         {Reach: driver.Runtime},

		driver.MCP:             native(),
		driver.Questions:       viaHub(""),
		driver.Plans:           viaHub(""),
		driver.Skills:          viaHub(""),
		driver.ToolSearch:      viaHub(""),
		driver.Subagents:       viaHub(""),
		driver.BackgroundTasks: viaHub(""),
		driver.Schedule:        viaHub(""),
	}
	maps.Copy(all, own)
	return all
}

func native() driver.Claim              { return driver.Claim{Reach: driver.Native} }
func limited(how string) driver.Claim   { return driver.Claim{Reach: driver.Native, Limit: how} }
func viaHub(limit string) driver.Claim  { return driver.Claim{Reach: driver.Runtime, Limit: limit} }
func absent(why string) driver.Claim    { return driver.Claim{Limit: why} }
func standIn(watch string) driver.Claim { return driver.Claim{Reach: driver.StandIn, Watch: watch} }

// gatedClaims is for an agent that the tests run, and whose every call meets the
// gate. Its profile names only what sets it apart.
func gatedClaims(own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	all := map[driver.Feature]driver.Claim{}
	for _, feature := range []driver.Feature{
		driver.AuthStatus, driver.ModelList, driver.ModelSelect, driver.ReasoningEffort, driver.OwnEndpoint,
		driver.Resume, driver.SessionList, driver.HistoryRead,
		driver.ReasoningStream, driver.ImageInput, driver.SlashCommands, driver.Usage, driver.ContextWindow, driver.ParallelTools,
		driver.PermissionAsk, driver.PermissionAuto, driver.PermissionNoShell, driver.PermissionReadOnly,
	} {
		all[feature] = native()
	}
	maps.Copy(all, own)
	return claims(all)
}

// documentedClaims is for an agent that runs no turn without an account, or cannot
// be installed for the tests. Its profile follows documents and published traces.
func documentedClaims(own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	all := map[driver.Feature]driver.Claim{
		driver.AuthStatus:         native(),
		driver.ModelList:          native(),
		driver.ModelSelect:        native(),
		driver.Resume:             native(),
		driver.ReasoningStream:    native(),
		driver.ImageInput:         native(),
		driver.SlashCommands:      native(),
		driver.ContextWindow:      native(),
		driver.PermissionReadOnly: {Reach: driver.Runtime, Limit: "needs an OS sandbox, in which its own state stays writable"},
		driver.ParallelTools:      absent("its documents do not say that it calls MCP tools in parallel"),
	}
	maps.Copy(all, own)
	return claims(all)
}

// actsUnasked returns the claims of an agent that no lever makes ask about everything.
func actsUnasked(how string, own map[driver.Feature]driver.Claim) map[driver.Feature]driver.Claim {
	own[driver.PermissionAsk] = limited("it " + how)
	own[driver.PermissionAuto] = limited("deny rules may not hold: it " + how)
	own[driver.PermissionNoShell] = absent("it " + how)
	return documentedClaims(own)
}
