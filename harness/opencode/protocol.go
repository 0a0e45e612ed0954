package opencode

import "github.com/reins/reins/internal/wire"

const assistant = "assistant"

// times are in Unix milliseconds.
type times struct {
	Created   int64 `json:"created"`
	Completed int64 `json:"completed"`
	End       int64 `json:"end"`
}

type session struct {
	ID        string `json:"id"`
	Parent    string `json:"parentID"`
	Directory string `json:"directory"`
}

type message struct {
	Info  info   `json:"info"`
	Parts []part `json:"parts"`
}

// An info describes a prompt, or the answer to one request to the model.
type info struct {
	ID      string `json:"id"`
	Session string `json:"sessionID"`
	Role    string `json:"role"`
	// Parent is the prompt that is answered.
	Parent   string   `json:"parentID"`
	Provider string   `json:"providerID"`
	Model    string   `json:"modelID"`
	Time     times    `json:"time"`
	Finish   string   `json:"finish"`
	Error    *failure `json:"error"`
	// Summary is true for a compaction's, and an object in a prompt.
	Summary any `json:"summary"`
}

func (i info) isSummary() bool { return i.Summary == true }

type part struct {
	ID        string `json:"id"`
	Session   string `json:"sessionID"`
	Message   string `json:"messageID"`
	Type      string `json:"type"`
	Time      times  `json:"time"`
	Text      string `json:"text"`
	Synthetic bool   `json:"synthetic"`

	Tool  string    `json:"tool"`
	Call  string    `json:"callID"`
	State toolState `json:"state"`

	Cost   float64 `json:"cost"`
	Tokens tokens  `json:"tokens"`
}

type toolState struct {
	Status string   `json:"status"`
	Input  wire.Raw `json:"input"`
	Output string   `json:"output"`
	Error  string   `json:"error"`
	Time   times    `json:"time"`
	// Metadata is left raw, as a plugin's tool may put anything there.
	Metadata    wire.Raw     `json:"metadata"`
	Attachments []attachment `json:"attachments"`
}

type attachment struct {
	Type      string `json:"type"`
	MediaType string `json:"mime"`
	Name      string `json:"filename,omitzero"`
	URL       string `json:"url"`
}

// tokens are counts that do not overlap.
type tokens struct {
	Input     int64 `json:"input"`
	Output    int64 `json:"output"`
	Reasoning int64 `json:"reasoning"`
	Cache     struct {
		Read  int64 `json:"read"`
		Write int64 `json:"write"`
	} `json:"cache"`
}

// A news is an event of the server's stream.
type news struct {
	Type string `json:"type"`
	// Properties depend on the type.
	Properties wire.Raw `json:"properties"`
}

// A request is a permission or a question that the server waits on.
type request struct {
	ID      string `json:"id"`
	Session string `json:"sessionID"`
	Tool    struct {
		Message string `json:"messageID"`
	} `json:"tool"`
	Questions []struct {
		Text    string `json:"question"`
		Options []struct {
			Label       string `json:"label"`
			Description string `json:"description"`
		} `json:"options"`
		Multiple bool  `json:"multiple"`
		Custom   *bool `json:"custom"`
	} `json:"questions"`
}
