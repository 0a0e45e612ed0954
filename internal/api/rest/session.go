package rest

import (
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// The words of a session, as package reins has them.
type (
	Mode          string
	SessionState  string
	WorktreeState string
	Role          string
)

// Settings say how runs are done. What is left out comes from config.
type Settings struct {
	Expert       string            `json:"expert,omitzero" doc:"The expert that does the work, until another is named, or none. The settings here beat its file."`
	Team         string            `json:"team,omitzero" doc:"Like expert, for a team."`
	Harness      string            `json:"harness,omitzero"`
	Model        string            `json:"model,omitzero" doc:"In the harness's own words."`
	Effort       string            `json:"effort,omitzero" doc:"In the harness's own words."`
	Fallback     []string          `json:"fallback,omitzero" doc:"The harnesses that carry a run on after a rate limit, an overload or a lost login. An empty list switches off those of config."`
	WaitForReset bool              `json:"wait_for_reset,omitzero" doc:"With no harness left, wait for the first to cool down."`
	MaxCost      float64           `json:"max_cost_usd,omitzero" minimum:"0" doc:"Stop a run that has cost as much, with its subagents."`
	MaxTokens    int64             `json:"max_tokens,omitzero" minimum:"0" doc:"Stop a run that has used as many, with its subagents."`
	Permission   driver.Permission `json:"permission,omitzero"`
	Mode         Mode              `json:"mode,omitzero"`
	Allow        []string          `json:"allow,omitzero" doc:"Rules of the form KIND or KIND:PATTERN."`
	Deny         []string          `json:"deny,omitzero" doc:"Rules like those of allow, over which they win."`
	AddDirs      []string          `json:"add_dirs,omitzero" doc:"Folders that widen the workspace."`
	Trust        bool              `json:"trust,omitzero" doc:"Let the project's hooks, plugins and MCP commands run."`
	BestEffort   bool              `json:"best_effort,omitzero" doc:"Run even where the harness cannot keep the permission or a deny rule."`
	Exact        *Exact            `json:"exact,omitzero" doc:"Keeps the server's config, and the project's trust and lasting approvals, from adding to these rights."`
	Instructions string            `json:"instructions,omitzero" doc:"Added to the harness's own."`
	NoUserConfig bool              `json:"no_user_config,omitzero" doc:"Leave out the user's harness settings, but not their login."`
	NativeTools  bool              `json:"native_tools,omitzero" doc:"Keep the harness's own tools for plans, questions, subagents and skills."`
	Raw          bool              `json:"raw,omitzero" doc:"Also log each of the harness's messages as it came."`
}

// Exact has the rights that would otherwise come from the server's config or an expert's file.
type Exact struct {
	Safe    []string   `json:"safe,omitzero" doc:"Rules for the commands that only look, such as shell:ls *."`
	Only    [][]string `json:"only,omitzero" doc:"Lists of patterns. A tool of the kind other must be on each."`
	NoLeaks bool       `json:"no_leaks,omitzero" doc:"Refuse a harness that edits or runs commands unasked."`
}

// A Session describes a conversation at one moment.
type Session struct {
	ID         string       `json:"id"`
	Name       string       `json:"name,omitzero"`
	Title      string       `json:"title,omitzero" doc:"The start of the first prompt."`
	Dir        string       `json:"dir"`
	Worktree   *Worktree    `json:"worktree,omitzero" doc:"Set if it has its own, and dir is then inside it."`
	State      SessionState `json:"state"`
	Settings   Settings     `json:"settings"`
	MCP        []string     `json:"mcp,omitzero" doc:"The names of its own MCP servers."`
	ForkedFrom string       `json:"forked_from,omitzero"`
	Group      string       `json:"group,omitzero" doc:"Set for one that a program works in, such as flow. It is in no list of sessions."`
	Parent     string       `json:"parent,omitzero" doc:"Set for the session of a subagent."`
	Node       string       `json:"node,omitzero" doc:"In a cluster, the node that last ran it, or else made it."`
	Created    time.Time    `json:"created"`
	Updated    time.Time    `json:"updated"`
	LastSeq    int64        `json:"last_seq" doc:"The seq of its latest event."`
}

// A Worktree is a session's own copy of a git checkout.
type Worktree struct {
	Path     string        `json:"path"`
	Branch   string        `json:"branch"`
	Checkout string        `json:"checkout" doc:"What it is a copy of, to which a merge goes."`
	State    WorktreeState `json:"state" enum:"present,missing,discarded" doc:"The next prompt brings back one that is missing, and makes a new one after a discard."`
}

// A NewSession asks for a session.
type NewSession struct {
	Name     string `json:"name,omitzero" doc:"Unique, and usable in place of the id."`
	Dir      string `json:"dir,omitzero" doc:"The workspace. The default is the server's folder."`
	Worktree bool   `json:"worktree,omitzero" doc:"Work in a git worktree that is a copy of dir as it is now."`
	Node     string `json:"node,omitzero" doc:"In a cluster, the node that it is to run on. The default is the one that takes the request."`
	Settings
	MCP map[string]MCPServer `json:"mcp,omitzero" doc:"Servers for this session alone, by name."`
}

// An MCPServer is a command or a URL.
type MCPServer struct {
	Command []string          `json:"command,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	SSE     bool              `json:"sse,omitzero" doc:"Set for a URL that speaks the older transport."`
}

// A SessionPatch replaces the fields that it has. An empty value clears one.
type SessionPatch struct {
	Name         *string              `json:"name,omitzero"`
	Expert       *string              `json:"expert,omitzero"`
	Team         *string              `json:"team,omitzero"`
	Harness      *string              `json:"harness,omitzero" minLength:"1"`
	Model        *string              `json:"model,omitzero"`
	Effort       *string              `json:"effort,omitzero"`
	Fallback     *[]string            `json:"fallback,omitzero"`
	WaitForReset *bool                `json:"wait_for_reset,omitzero"`
	MaxCost      *float64             `json:"max_cost_usd,omitzero" minimum:"0"`
	MaxTokens    *int64               `json:"max_tokens,omitzero" minimum:"0"`
	Permission   *driver.Permission   `json:"permission,omitzero"`
	Mode         *Mode                `json:"mode,omitzero"`
	Allow        *[]string            `json:"allow,omitzero"`
	Deny         *[]string            `json:"deny,omitzero"`
	AddDirs      *[]string            `json:"add_dirs,omitzero"`
	Trust        *bool                `json:"trust,omitzero"`
	BestEffort   *bool                `json:"best_effort,omitzero"`
	Exact        *Exact               `json:"exact,omitzero" doc:"It can be replaced, but not cleared."`
	Instructions *string              `json:"instructions,omitzero"`
	NoUserConfig *bool                `json:"no_user_config,omitzero"`
	NativeTools  *bool                `json:"native_tools,omitzero"`
	Raw          *bool                `json:"raw,omitzero"`
	MCP          map[string]MCPServer `json:"mcp,omitzero"`
}

// A NewFork asks for a copy of a session.
type NewFork struct {
	Name     string `json:"name,omitzero"`
	Run      string `json:"run,omitzero" doc:"The id of the run with which the copy ends. The default is the last that has finished."`
	Worktree bool   `json:"worktree,omitzero" doc:"Give the copy its own worktree, with the files as they are now or were after run. That of a session in a worktree always has one."`
}

// SessionUsage counts what a session's ended runs used.
type SessionUsage struct {
	Total     event.Usage            `json:"total"`
	Harnesses map[string]event.Usage `json:"harnesses"`
}

// A Message is one finished thing that was said or done.
type Message struct {
	Role        Role               `json:"role"`
	Run         string             `json:"run,omitzero"`
	Time        time.Time          `json:"time,omitzero"`
	Source      event.Source       `json:"source"`
	Text        string             `json:"text,omitzero"`
	Attachments []event.Attachment `json:"attachments,omitzero"`
	Tool        *event.Tool        `json:"tool,omitzero"`
	Failed      bool               `json:"failed,omitzero"`
}

// An Activity is one frame of the stream about all sessions.
type Activity struct {
	Type string `json:"type"`
	// Session is set for [SessionChanged], and ID for [SessionDeleted].
	Session *Session `json:"session,omitzero"`
	ID      string   `json:"id,omitzero"`
}

// The types of [Activity].
const (
	// Watching comes first. A list that is read after it misses no change.
	Watching       = "ready"
	SessionChanged = "session.changed"
	SessionDeleted = "session.deleted"
)
