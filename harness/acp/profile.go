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
	// The process.

	// about holds its name, how to install it, and its claims.
	about func() driver.Description
	// launch prepares the agent's process and sets its levers. It tells the
	// Config's Host what they leave open. If there is a hub, it also switches
	// off what that replaces; the driver hands the hub itself to the session.
	launch func(context.Context, setup) (launch, error)
	// probe replaces starting the agent, for one that takes too long.
	probe func(context.Context, driver.Harness) driver.Status
	// efforts are those that launch can set, for an agent that takes none over
	// ACP. Changing the effort then means a new process.
	efforts []string

	// The connection.

	// extend embeds the conn with its abilities, such as [forks].
	extend func(*conn) driver.Conn
	// offers are further client capabilities.
	offers object
	// greet reads the vendor's part of the handshake, and may refuse the agent.
	greet func(*conn) error
	// authMethod is called when the agent wants a login, and returns one to
	// authenticate with, if that would need no person.
	authMethod func(context.Context, driver.Harness) string
	// methods serves the requests and notifications that those invite, and the
	// vendor's own. Each runs on the goroutine that reads; see [asks].
	methods map[string]func(*conn, wire.Message)

	// The user's own setup.

	// instructionFiles names the files that the agent loads by itself.
	instructionFiles func(driver.Config, *driver.Hub) []string
	// skillDirs names the folders where the agent looks for skills.
	skillDirs func(driver.Harness) []string
	// mcpServers reads the user's own MCP servers.
	mcpServers func(driver.Harness) ([]driver.MCPServer, error)
	// sessions lists them from its files, which spares [lists] the agent's start.
	sessions func(context.Context, driver.Config) ([]driver.NativeSession, error)
	// reopen returns the arguments that open a session for a person.
	reopen func(_ context.Context, _ driver.Config, nativeID string) ([]string, error)

	// The hub.

	// takesHTTP is set if it takes MCP servers over HTTP without saying so.
	takesHTTP bool
	// patience is how long the agent is sure to wait for the hub.
	patience time.Duration
	// reserved are names that the agent hides a server's tool for having.
	reserved []string
	// hubCall replaces [matchHubByName]. It is called after tool, for each patch.
	hubCall func(*driver.Hub, *call, *toolCall) hubMatch

	// Prompts.

	// commandMarks are characters besides "/" that start a command.
	commandMarks string
	// command returns the effect of a command that acts without asking.
	command func(text string) (driver.Action, bool)
	// unlisted are commands that it offers and Reins does not: they would loosen
	// its asking, need its own terminal, or set what is for Reins to set.
	unlisted []string
	// hasAliases is set if it also takes names that it does not offer, which would
	// get past command. A prompt that begins with any such name is sent as text.
	hasAliases bool
	// attach replaces the protocol's way of sending a file.
	attach func(driver.File) block

	// Updates.

	// chunk mends a chunk, or deals with one that is not the model's own.
	chunk func(*mapper, chunk) (_ chunk, show bool)
	// tool corrects what the protocol's fields made of a call.
	tool func(*call, *toolCall)
	// update reads the vendor's part of any update but a chunk.
	update func(*mapper, *update)

	// Requests for permission.

	// asksApart is set if its requests for permission have ids of their own, and
	// so stand for no further call.
	asksApart bool
	// question returns what a request for permission asks, if it is a question.
	question func(*call) string
	// stopsAtDenial is set if a denial ends its turn. It is then told to carry on.
	stopsAtDenial bool

	// The end of a turn.

	// finish corrects the reply to a prompt, and may fail the turn.
	finish func(*mapper, *promptResponse) error
	// forgets reports whether the agent has dropped a turn that it did not
	// finish from its history. After an error reply there is no stop reason.
	forgets func(m *mapper, stopReason string) bool
	// classify recognises a refusal that the protocol's codes do not.
	classify func(text string) event.Code
}

func loadsAgentsFile(driver.Config, *driver.Hub) []string { return []string{"AGENTS.md"} }

func forgetsNothing(*mapper, string) bool { return false }

var (
	_ driver.SkillKeeper = (*profile)(nil)
	_ driver.MCPKeeper   = (*profile)(nil)
	_ driver.Reopener    = (*profile)(nil)
)

func (p *profile) Describe() driver.Description { return p.about() }

func (p *profile) New(cfg driver.Config) driver.Conn {
	c := p.newConn(cfg)
	if p.extend != nil {
		return p.extend(c)
	}
	return c
}

func (p *profile) newConn(cfg driver.Config) *conn {
	return &conn{profile: p, cfg: cfg, commands: commandList{arrived: make(chan struct{})}}
}

func (p *profile) SkillDirs(h driver.Harness) []string {
	if p.skillDirs == nil {
		return nil
	}
	return p.skillDirs(h)
}

func (p *profile) MCPServers(h driver.Harness) ([]driver.MCPServer, error) {
	if p.mcpServers == nil {
		return nil, nil
	}
	return p.mcpServers(h)
}
