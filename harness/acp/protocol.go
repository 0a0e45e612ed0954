package acp

import "github.com/reins/reins/internal/wire"

// The parts of ACP that Reins uses, and "models" and "usage", which real agents
// send although the stable schema lacks them.

const protocolVersion = 1

// The error codes that ACP adds to JSON-RPC's.
const (
	codeAuthRequired = -32000
	codeNotFound     = -32002
	codeCancelled    = -32800
)

// An object is a message that we send and never read.
type object = map[string]any

type initializeResponse struct {
	ProtocolVersion int `json:"protocolVersion"`
	Info            struct {
		Version string `json:"version"`
	} `json:"agentInfo"`
	AuthMethods []authMethod `json:"authMethods"`
	Can         capabilities `json:"agentCapabilities"`
	Meta        wire.Raw     `json:"_meta"`
}

type authMethod struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

type capabilities struct {
	Load   bool `json:"loadSession"`
	Prompt struct {
		Image    bool `json:"image"`
		Embedded bool `json:"embeddedContext"`
	} `json:"promptCapabilities"`
	MCP struct {
		HTTP bool `json:"http"`
	} `json:"mcpCapabilities"`
	Session struct {
		Resume *struct{} `json:"resume"`
		Dirs   *struct{} `json:"additionalDirectories"`
	} `json:"sessionCapabilities"`
	Meta wire.Raw `json:"_meta"`
}

type sessionRequest struct {
	SessionID  string   `json:"sessionId,omitzero"`
	Dir        string   `json:"cwd"`
	Dirs       []string `json:"additionalDirectories,omitempty"`
	MCPServers []object `json:"mcpServers"`
	Meta       object   `json:"_meta,omitzero"`
}

type sessionList struct {
	Sessions []struct {
		ID      string `json:"sessionId"`
		Dir     string `json:"cwd"`
		Title   string `json:"title"`
		Updated string `json:"updatedAt"`
	} `json:"sessions"`
	Next string `json:"nextCursor"`
}

type sessionResponse struct {
	SessionID string         `json:"sessionId"`
	Options   []configOption `json:"configOptions"`
	Modes     *struct {
		Current   string `json:"currentModeId"`
		Available []struct {
			ID string `json:"id"`
		} `json:"availableModes"`
	} `json:"modes"`
	Models *struct {
		Current   string `json:"currentModelId"`
		Available []struct {
			ID   string `json:"modelId"`
			Name string `json:"name"`
		} `json:"availableModels"`
	} `json:"models"`
}

type configOption struct {
	ID       string   `json:"id"`
	Category string   `json:"category"`
	Current  any      `json:"currentValue"` // a string or a bool
	Choices  []choice `json:"options"`
}

// A choice is a value of a config option, or a group of them.
type choice struct {
	Value string   `json:"value"`
	Name  string   `json:"name"`
	Group []choice `json:"options"`
}

// A block is a piece of a prompt.
type block struct {
	Type      string    `json:"type"`
	Text      *string   `json:"text,omitzero"`
	Data      []byte    `json:"data,omitzero"`
	MediaType string    `json:"mimeType,omitzero"`
	Name      string    `json:"name,omitzero"`
	URI       string    `json:"uri,omitzero"`
	Resource  *resource `json:"resource,omitzero"`
}

type resource struct {
	URI       string  `json:"uri"`
	MediaType string  `json:"mimeType,omitzero"`
	Text      *string `json:"text,omitzero"`
	Blob      []byte  `json:"blob,omitzero"`
}

type promptResponse struct {
	StopReason string   `json:"stopReason"`
	Usage      *usage   `json:"usage"`
	Meta       wire.Raw `json:"_meta"`
}

type usage struct {
	Total      int64  `json:"totalTokens"`
	Input      int64  `json:"inputTokens"`
	Output     int64  `json:"outputTokens"`
	Thought    *int64 `json:"thoughtTokens"`
	CacheRead  *int64 `json:"cachedReadTokens"`
	CacheWrite *int64 `json:"cachedWriteTokens"`
}

// A notification is a session/update whose update has the shape U.
type notification[U any] struct {
	SessionID string `json:"sessionId"`
	Update    U      `json:"update"`
}

// An update is any session/update but a chunk. Kind says which fields count.
type update struct {
	Kind string `json:"sessionUpdate"`
	toolCall

	Entries []struct {
		Content string `json:"content"`
		Status  string `json:"status"`
	} `json:"entries"`

	Used int64 `json:"used"`
	Size int64 `json:"size"`
	Cost *struct {
		Amount   float64 `json:"amount"`
		Currency string  `json:"currency"`
	} `json:"cost"`

	Description string `json:"description"`

	Mode    string         `json:"currentModeId"`
	Options []configOption `json:"configOptions"`

	Commands []availableCommand `json:"availableCommands"`
}

type availableCommand struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Input       struct {
		Hint string `json:"hint"`
	} `json:"input"`
}

// A toolCall opens or patches a call: what it leaves out stays as it was.
type toolCall struct {
	ID        string        `json:"toolCallId"`
	Name      string        `json:"name"`
	Title     string        `json:"title"`
	ToolKind  string        `json:"kind"`
	Status    string        `json:"status"`
	Content   []toolContent `json:"content"`
	Locations []struct {
		Path string `json:"path"`
	} `json:"locations"`
	Input  wire.Raw `json:"rawInput"`
	Output wire.Raw `json:"rawOutput"`
	Meta   wire.Raw `json:"_meta"`
}

type toolContent struct {
	Type     string  `json:"type"`
	Content  content `json:"content"`
	Path     string  `json:"path"`
	OldText  string  `json:"oldText"`
	NewText  string  `json:"newText"`
	Terminal string  `json:"terminalId"`
}

// content is a block as the agent sends it. Data stays encoded, so that a bad
// file does not cost the message around it.
type content struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	Data      string `json:"data"`
	MediaType string `json:"mimeType"`
	URI       string `json:"uri"`
	Resource  struct {
		URI       string `json:"uri"`
		MediaType string `json:"mimeType"`
		Text      string `json:"text"`
		Blob      string `json:"blob"`
	} `json:"resource"`
}

type elicitationRequest struct {
	Mode    string   `json:"mode"`
	Message string   `json:"message"`
	Schema  wire.Raw `json:"requestedSchema"`
}

type permissionRequest struct {
	ToolCall toolCall           `json:"toolCall"`
	Options  []permissionOption `json:"options"`
}

type permissionOption struct {
	ID   string `json:"optionId"`
	Name string `json:"name"`
	Kind string `json:"kind"`
}
