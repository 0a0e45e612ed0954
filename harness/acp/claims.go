package acp

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/harness/internal/claim"
)

// claims lays a profile's own claims over those that the protocol settles.
func claims(own claim.Table) claim.Table {
	all := claim.Table{
		driver.Fork:          claim.StandIn("session/fork, which ACP has as a draft"),
		driver.SessionList:   claim.Absent("Reins knows of no way to list this agent's sessions"),
		driver.HistoryRead:   claim.Absent("Reins knows of no way to read this agent's sessions"),
		driver.HistoryInject: claim.StandIn("an ACP method that takes history"),
		driver.Instructions:  claim.StandIn("sessionCapabilities.systemPrompt in the reply to initialize"),

		driver.TextStream:       claim.Native(),
		driver.ToolEvents:       claim.Native(),
		driver.Interrupt:        claim.Native(),
		driver.Steer:            claim.StandIn("prompts during a turn, in ACP version 2"),
		driver.StructuredOutput: claim.StandIn("an output schema on session/prompt"),
		driver.FileInput:        claim.Native(),

		driver.Compaction: claim.StandIn("an ACP method that asks for compaction"),
		driver.Quota:      claim.Absent("ACP does not report quota"),

		driver.ConfigUntouched: claim.Runtime(""),
		driver.Cleanup:         claim.Runtime(""),

		driver.MCP: claim.Native(),
	}
	return claim.Merge(all, claim.Hub(""), own)
}

// gatedClaims is for an agent that the tests run, and whose every call meets the
// gate. Its profile names only what sets it apart.
func gatedClaims(own claim.Table) claim.Table {
	all := claim.Each(claim.Native(),
		driver.AuthStatus, driver.ModelList, driver.ModelSelect, driver.ReasoningEffort, driver.OwnEndpoint,
		driver.Resume, driver.SessionList, driver.HistoryRead,
		driver.ReasoningStream, driver.ImageInput, driver.SlashCommands, driver.Usage, driver.ContextWindow, driver.ParallelTools,
		driver.PermissionAsk, driver.PermissionAuto, driver.PermissionNoShell, driver.PermissionReadOnly,
	)
	return claims(claim.Merge(all, own))
}

// documentedClaims is for an agent that runs no turn without an account, or cannot
// be installed for the tests. Its profile follows documents and published traces.
func documentedClaims(own claim.Table) claim.Table {
	all := claim.Table{
		driver.AuthStatus:         claim.Native(),
		driver.ModelList:          claim.Native(),
		driver.ModelSelect:        claim.Native(),
		driver.Resume:             claim.Native(),
		driver.ReasoningStream:    claim.Native(),
		driver.ImageInput:         claim.Native(),
		driver.SlashCommands:      claim.Native(),
		driver.ContextWindow:      claim.Native(),
		driver.PermissionReadOnly: claim.Runtime("needs an OS sandbox, in which its own state stays writable"),
		driver.ParallelTools:      claim.Absent("its documents do not say that it calls MCP tools in parallel"),
	}
	return claims(claim.Merge(all, own))
}

// actsUnasked returns the claims of an agent that no lever makes ask about everything.
func actsUnasked(how string, own claim.Table) claim.Table {
	own[driver.PermissionAsk] = claim.Limited("it " + how)
	own[driver.PermissionAuto] = claim.Limited("deny rules may not hold: it " + how)
	own[driver.PermissionNoShell] = claim.Absent("it " + how)
	return documentedClaims(own)
}
