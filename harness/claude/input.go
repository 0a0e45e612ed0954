package claude

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/reins/reins/driver"
)

// Above these sizes an attachment is named, for the model to read in parts.
const (
	maxInlineText = 256 << 10
	maxInlinePDF  = 4 << 20
)

// An input is a message of the conversation, sent to Claude Code.
type input struct {
	Type    string `json:"type"`
	UUID    string `json:"uuid"`
	Message struct {
		ID      string  `json:"id,omitzero"`
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"message"`
	Parent *string `json:"parent_tool_use_id"`
	// Composed stops it from running "/command" and from inlining "@path", a
	// read that no hook sees.
	Composed    bool  `json:"client_composed,omitzero"`
	ShouldQuery *bool `json:"shouldQuery,omitzero"`
}

func newInput(role string, c content) input {
	m := input{Type: role, UUID: uuid.NewString()}
	m.Message.Role, m.Message.Content = role, c
	return m
}

// A reading is how Claude Code is to take a message.
type reading bool

const (
	literal  reading = true
	expanded reading = false
)

func userMessage(c content, r reading) input {
	m := newInput("user", c)
	// A composed message also goes without the list of skills and tools, so
	// only text that has something to expand is marked.
	m.Composed = r == literal && slices.ContainsFunc(c, func(b block) bool {
		return strings.Contains(b.Text, "@") || strings.HasPrefix(trimSpace(b.Text), "/")
	})
	return m
}

func pastPrompt(s string) input {
	m := newInput("user", text(s))
	m.Composed, m.ShouldQuery = true, new(false)
	return m
}

func pastAnswer(s string) input {
	m := newInput("assistant", text(s))
	m.Message.ID = m.UUID
	return m
}

func compose(t *driver.Turn) content {
	var c content
	if t.Context != "" {
		c = text(t.Context)
	}
	for _, f := range slices.Concat(t.Images, t.Files) {
		c = append(c, attach(f))
	}
	if t.Text != "" { // the API refuses an empty block
		c = append(c, text(t.Text)...)
	}
	return c
}

func attach(f driver.File) block {
	mediaType, _, _ := strings.Cut(f.MediaType, ";")
	encoded := object{"type": "base64", "media_type": mediaType, "data": f.Data}
	switch {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return block{Type: "image", Source: encoded}
	case mediaType == "application/pdf":
		if len(f.Data) <= maxInlinePDF {
			return block{Type: "document", Title: f.Name, Source: encoded}
		}
	case len(f.Data) > 0 && len(f.Data) <= maxInlineText && utf8.Valid(f.Data) && !slices.Contains(f.Data, 0):
		plain := object{"type": "text", "media_type": "text/plain", "data": string(f.Data)}
		return block{Type: "document", Title: f.Name, Source: plain}
	}
	return block{Type: "text", Text: fmt.Sprintf("The attached file %q (%s) is at %s", f.Name, mediaType, f.Path)}
}
