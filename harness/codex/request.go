package codex

import (
	"context"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A request begins a turn.
type request struct {
	method string
	params table
}

func textInput(text string) table { return table{"type": "text", "text": text} }

func (c *conn) compaction() request {
	return request{"thread/compact/start", table{"threadId": c.thread}}
}

func (c *conn) requestFor(ctx context.Context, t *driver.Turn) (request, error) {
	var input []table
	if t.Command {
		// Slash commands belong to Codex's terminal UI. These have a counterpart.
		word := strings.Fields(t.Text)[0]
		_, rest, _ := strings.Cut(t.Text, word)
		switch name, rest := strings.TrimPrefix(word, "/"), strings.TrimSpace(rest); name {
		case "compact":
			return c.compaction(), nil
		case "review":
			target := table{"type": "uncommittedChanges"}
			if rest != "" {
				target = table{"type": "custom", "instructions": rest}
			}
			return request{"review/start", table{"threadId": c.thread, "target": target}}, nil
		default:
			var err error
			if input, err = c.skill(ctx, name); err != nil {
				return request{}, err
			}
		}
	}
	if t.Context != "" {
		input = append(input, textInput(t.Context))
	}
	for _, image := range t.Images {
		input = append(input, table{"type": "localImage", "path": image.Path})
	}
	params := table{"threadId": c.thread, "input": append(input, textInput(t.Text))}
	if c.schema != nil {
		params["outputSchema"] = wire.Raw(c.schema)
	}
	return request{"turn/start", params}, nil
}
