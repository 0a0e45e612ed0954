package driver

import "time"

// A Hub is Reins's MCP server, which speaks streamable HTTP on loopback.
type Hub struct {
	// Name is the server's name in the harness. No other server may answer to it.
	Name, URL string
	// Token goes in the Authorization header, as a bearer token. Keep it out of
	// arguments and the environment.
	Token string
	// Tools are the names of all that the server lists.
	Tools []string
	// Replaces names the user's own MCP servers that the hub has mounted, which
	// are to be switched off in the harness.
	Replaces []string
	// KeepNative keeps the harness's own tools for plans, questions, subagents,
	// skills and tool search. Otherwise they are switched off.
	KeepNative bool
}

// A HubClient connects its harness to the hub.
//
// The hub decides and logs its own calls. So the driver lets them through
// without [Sink.Authorize], and emits no event for them.
type HubClient interface {
	// UseHub is called before Open.
	UseHub(Hub)

	// HubTerms says how the harness uses the hub. It is called after Open and,
	// on an [Instructor], before it too.
	HubTerms() HubTerms
}

// HubTerms are what the hub must know of a harness.
type HubTerms struct {
	// Unreachable is set if the harness cannot connect under this Config.
	Unreachable bool
	// Patience is how long a call may last, progress or not; zero is no limit. A
	// longer call returns a handle for the model to wait on.
	Patience time.Duration
	// NoReader is set if the harness has no tool that reads files under this
	// Config. The hub then offers its own.
	NoReader bool
}

// A NameReserver is a [HubClient] whose harness hides any server's tool that has
// the name of one of its own. The hub lists such a tool with "hub_" before its
// name, as [Hub.Tools] then shows.
type NameReserver interface {
	// ReservedNames is called before UseHub.
	ReservedNames() []string
}

// A SkillKeeper is a [Driver] whose harness has folders of Agent Skills. The hub
// offers those skills on every harness.
type SkillKeeper interface {
	// SkillDirs returns the folders that hold a folder for each skill, whether
	// or not they exist. A relative one is in the project. Of h, only Name and
	// Env are set.
	SkillDirs(h Harness) []string
}

// An MCPKeeper is a [Driver] that can read which MCP servers the user has set up
// in its harness, so that the hub can take them over.
type MCPKeeper interface {
	// MCPServers returns the enabled servers of the user's own config, and never
	// a project's. It runs nothing. Of h, only Name and Env are set.
	MCPServers(h Harness) ([]MCPServer, error)
}

// An MCPServer is a program to run on stdio, or else a URL. In any of its
// values, ${NAME} stands for a variable of the environment, and ${NAME:-TEXT}
// for one with a default.
type MCPServer struct {
	Name    string
	Command []string
	Env     map[string]string
	// Dir is where the program runs; empty means the workspace.
	Dir     string
	URL     string
	Headers map[string]string
	// SSE is set for a URL that speaks MCP's older transport.
	SSE bool
	// Limit, if set, says what the server would lose in the hub, such as an
	// OAuth login that the harness holds. Such a server is not imported.
	Limit string
}
