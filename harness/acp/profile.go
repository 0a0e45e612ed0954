package acp

import (
	"context"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A profile is what sets one agent apart. All but about and launch are optional.
type profile struct {
	about func() driver.Description

	// launch prepares the agent's process and sets its levers. It tells the
	// Config's Host what they leave open. If there is a hub, it also switches
	// off what that replaces; the driver hands the hub itself to the session.
	launch func(context.Context, setup) (launch, error)

	// probe replaces starting the agent, for one that takes too long.
	probe func(context.Context, driver.Harness) driver.Status

	// extend embeds the conn with its abilities, such as [forks].
	extend func(*conn) driver.Conn

	// greet reads the vendor's part of the handshake, and may refuse the agent.
	greet func(*conn) error

	// offers are further client capabilities.
	offers object

	// methods serves the requests and notifications that those invite, and the
	// vendor's own. Each runs on the goroutine that reads; see [asks].
	methods map[string]func(*conn, wire.Message)

	// authMethod is called when the agent wants a login, and returns one to
	// authenticate with, if that would need no person.
	authMethod func(context.Context, driver.Harness) string

	// takesHTTP is set if it takes MCP servers over HTTP without saying so.
	takesHTTP bool

	// instructionFiles names the files that the agent loads by itself.
	instructionFiles func(driver.Config, *driver.Hub) []string

	// skillDirs names the folders where the agent looks for skills.
	skillDirs func(driver.Harness) []string

	// mcpServers reads the user's own MCP servers.
	mcpServers func(driver.Harness) ([]driver.MCPServer, error)

	// patience is how long the agent is sure to wait for the hub.
	patience time.Duration

	// reserved are names that the agent hides a server's tool for having.
	reserved []string

	// hubCall replaces [matchHubByName]. It is called after tool, for each patch.
	hubCall func(*driver.Hub, *call, *toolCall) hubMatch

	// efforts are those that launch can set, for an agent that takes none over
	// ACP. Changing the effort then means a new process.
	efforts []string

	// commandMarks are characters besides "/" that start a command.
	commandMarks string

	// command returns the effect of a command that acts without asking.
	command func(text string) (driver.Action, bool)

	// attach replaces the protocol's way of sending a file.
	attach func(driver.File) block

	// chunk mends a chunk, or deals with one that is not the model's own.
	chunk func(*mapper, chunk) (_ chunk, show bool)

	// tool corrects what the protocol's fields made of a call.
	tool func(*call, *toolCall)

	// update reads the vendor's part of any update but a chunk.
	update func(*mapper, *update)

	// asksApart is set if its requests for permission have ids of their own, and
	// so stand for no further call.
	asksApart bool

	// question returns what a request for permission asks, if it is a question.
	question func(*call) string

	// stopsAtDenial is set if a denial ends its turn. It is then told to carry on.
	stopsAtDenial bool

	// runningTotal is set if the usage in a reply is that of the whole session.
	runningTotal bool

	// finish corrects the reply to a prompt, and may fail the turn.
	finish func(*mapper, *promptResponse) error

	// forgets reports whether the agent has dropped a turn that it did not
	// finish from its history. After an error reply there is no stop reason.
	forgets func(m *mapper, stopReason string) bool

	// classify recognises a refusal that the protocol's codes do not.
	classify func(text string) event.Code
}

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

func (p *profile) Describe() driver.Description { return p.about() }

func (p *profile) New(cfg driver.Config) driver.Conn {
	c := &conn{profile: p, cfg: cfg}
	if p.extend != nil {
		return p.extend(c)
	}
	return c
}
