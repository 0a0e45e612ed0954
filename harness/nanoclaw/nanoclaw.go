// Package nanoclaw talks to a running NanoClaw over the socket of its terminal channel.
//
// The socket carries whole messages and nothing else: no end of a turn, no way to
// cancel, no tool calls. Behind it is one conversation, which is the user's and
// which every session shares. The driver says so, and never resets it unasked.
package nanoclaw

import (
	"context"
	"errors"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
)

const install = "Clone github.com/nanocoai/nanoclaw and run `bash nanoclaw.sh` there. " +
	"Then name its data/cli.sock in " + socketVariable + ", or as `options.socket` under [harness.nanoclaw] in config.toml."

// New returns the driver for NanoClaw.
func New() driver.Driver { return nanoclaw{} }

type nanoclaw struct{}

func (nanoclaw) Describe() driver.Description {
	return driver.Description{Name: "nanoclaw", Title: "NanoClaw", Service: true, Install: install, Claims: claims()}
}

// Probe displaces no client, as a connection counts only from its first line.
func (nanoclaw) Probe(ctx context.Context, h driver.Harness) driver.Status {
	s, err := readSettings(h)
	if err == nil {
		err = s.knock(ctx)
	}
	if err == nil {
		return driver.Status{State: driver.Ready}
	}
	status := driver.Status{State: driver.Broken, Problem: err.Error()}
	if e, ok := errors.AsType[*driver.Error](err); ok {
		if status.Problem += ". " + e.Fix; e.Code == event.CodeNotInstalled {
			status.State = driver.NotInstalled
		}
	}
	return status
}

func (nanoclaw) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

func claims() claim.Table {
	standIn := func(limit string) driver.Claim {
		return driver.Claim{Reach: driver.StandIn, Limit: limit, Watch: "the wire format in NanoClaw's src/channels/cli.ts"}
	}
	var (
		ownSetup   = claim.Absent("NanoClaw's own setup decides it, and its socket does not show it")
		oneChat    = claim.Absent("NanoClaw has one conversation, which its socket can neither copy nor read")
		wholeText  = claim.Absent("NanoClaw's socket carries only whole replies")
		ownFiles   = claim.Absent("NanoClaw's socket takes only text, and its container cannot read the attachments")
		ungated    = claim.Absent("NanoClaw runs every tool in its container without asking")
		withoutHub = claim.Absent("NanoClaw's socket cannot give it an MCP server, so it is not on the hub")
	)
	return claim.Table{
		driver.AuthStatus:      ownSetup,
		driver.ModelList:       ownSetup,
		driver.ModelSelect:     ownSetup,
		driver.ReasoningEffort: ownSetup,
		driver.OwnEndpoint:     ownSetup,

		driver.Resume:        claim.Limited("every session shares one conversation, which other clients may add to or clear"),
		driver.Fork:          oneChat,
		driver.SessionList:   oneChat,
		driver.HistoryRead:   oneChat,
		driver.HistoryInject: standIn("the history stays in the conversation that every session shares"),
		driver.Instructions:  standIn("they stay in the conversation that every session shares"),

		driver.TextStream:       wholeText,
		driver.ReasoningStream:  wholeText,
		driver.ToolEvents:       wholeText,
		driver.Interrupt:        claim.Absent("NanoClaw's socket cannot cancel; a cancelled run only stops waiting"),
		driver.Steer:            standIn(""),
		driver.StructuredOutput: standIn(""),
		driver.ImageInput:       ownFiles,
		driver.FileInput:        ownFiles,
		driver.SlashCommands:    claim.Limited("a command that NanoClaw does not answer waits until the silence limit"),

		driver.Usage:         wholeText,
		driver.Cost:          wholeText,
		driver.ContextWindow: wholeText,
		driver.Compaction:    claim.Absent("NanoClaw compacts by itself, and a new start would wipe the conversation that every session shares"),
		driver.Quota:         wholeText,

		driver.PermissionAsk:      ungated,
		driver.PermissionAuto:     claim.Limited("deny rules cannot be kept, so a run that has any is refused"),
		driver.PermissionNoShell:  ungated,
		driver.PermissionReadOnly: ungated,
		driver.ConfigUntouched:    claim.Native(),
		driver.Cleanup:            {Limit: "Reins starts no process; NanoClaw runs its own containers", NotApplicable: true},

		driver.MCP:             withoutHub,
		driver.ParallelTools:   withoutHub,
		driver.Questions:       withoutHub,
		driver.Plans:           withoutHub,
		driver.Skills:          withoutHub,
		driver.ToolSearch:      withoutHub,
		driver.Subagents:       withoutHub,
		driver.BackgroundTasks: withoutHub,
		driver.Schedule:        withoutHub,
	}
}
