// Package claim has the words in which drivers write their tables of claims.
package claim

import (
	"maps"

	"github.com/reins/reins/driver"
)

// A Table has a driver's claim for each feature.
type Table = map[driver.Feature]driver.Claim

// Native claims that the harness provides a feature.
func Native() driver.Claim { return driver.Claim{Reach: driver.Native} }

// Limited is like [Native], and says how the feature falls short.
func Limited(how string) driver.Claim { return driver.Claim{Reach: driver.Native, Limit: how} }

// Runtime claims that Reins provides a feature by design. The limit may be empty.
func Runtime(limit string) driver.Claim { return driver.Claim{Reach: driver.Runtime, Limit: limit} }

// StandIn claims that Reins provides a feature until a native one turns up at watch.
func StandIn(watch string) driver.Claim { return driver.Claim{Reach: driver.StandIn, Watch: watch} }

// Absent says why nobody provides a feature.
func Absent(why string) driver.Claim { return driver.Claim{Limit: why} }

// Each makes one claim for several features.
func Each(c driver.Claim, features ...driver.Feature) Table {
	t := Table{}
	for _, feature := range features {
		t[feature] = c
	}
	return t
}

// Hub claims the features that come with Reins's hub. The limit may be empty.
func Hub(limit string) Table {
	return Each(Runtime(limit),
		driver.Questions, driver.Plans, driver.Skills, driver.ToolSearch, driver.Subagents, driver.BackgroundTasks, driver.Schedule)
}

// Merge lays each table over those before it.
func Merge(tables ...Table) Table {
	all := Table{}
	for _, t := range tables {
		maps.Copy(all, t)
	}
	return all
}

// AllBut is the table of a harness that provides all that a harness can, with
// exceptions. A feature that is new to the catalogue is not among them unasked.
func AllBut(exceptions Table) Table {
	native := Each(Native(),
		driver.AuthStatus, driver.ModelList, driver.ModelSelect, driver.ReasoningEffort, driver.OwnEndpoint,
		driver.Resume, driver.Fork, driver.SessionList, driver.HistoryRead, driver.HistoryInject, driver.Instructions,
		driver.TextStream, driver.ReasoningStream, driver.ToolEvents, driver.Interrupt, driver.Steer,
		driver.StructuredOutput, driver.ImageInput, driver.FileInput, driver.SlashCommands,
		driver.Usage, driver.Cost, driver.ContextWindow, driver.Compaction, driver.Quota,
		driver.PermissionAsk, driver.PermissionAuto, driver.PermissionNoShell, driver.PermissionReadOnly, driver.ConfigUntouched,
		driver.MCP, driver.ParallelTools)
	return Merge(native, Hub(""), Table{driver.Cleanup: Runtime("")}, exceptions)
}
