package codex

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	archive "github.com/reins/reins/internal/transcript"
	"github.com/reins/reins/internal/wire"
)

func (c *conn) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	if err := c.browse(ctx); err != nil {
		return nil, err
	}
	type thread struct {
		ID      string `json:"id"`
		Name    string `json:"name"`
		Preview string `json:"preview"`
		Updated int64  `json:"updatedAt"`
	}
	// Unless told otherwise, it lists only the current provider's interactive threads.
	params := table{
		"cwd": c.cfg.Dir, "limit": 100, "modelProviders": []string{},
		"sourceKinds": []string{"cli", "vscode", "exec", "appServer", "unknown"},
	}
	err = pages(ctx, &c.server, "thread/list", params, func(t thread) {
		sessions = append(sessions, driver.NativeSession{
			ID: t.ID, Title: cmp.Or(t.Name, archive.Title(t.Preview)), Updated: time.Unix(t.Updated, 0),
		})
	})
	return sessions, err
}

func (c *conn) History(ctx context.Context, id string, tell func(event.Event)) error {
	emit := func(data event.Data) { tell(event.Event{Data: data}) }
	if err := c.browse(ctx); err != nil {
		return err
	}
	type pastTurn struct {
		Items []struct {
			item
			Content wire.Raw `json:"content"`
		} `json:"items"`
	}
	params := table{"threadId": id, "itemsView": "full", "sortDirection": "asc"}
	return openError(pages(ctx, &c.server, "thread/turns/list", params, func(t pastTurn) {
		for _, it := range t.Items {
			call, isCall := it.tool()
			switch {
			case it.Type == "userMessage":
				emit(event.MessageUser{ID: it.ID, Text: promptText(it.Content)})
			case it.Type == "agentMessage" || it.Type == "plan":
				emit(event.MessageCompleted{ID: it.ID, Text: it.Text})
			case isCall && (it.failed() || it.Status == "inProgress"):
				emit(event.ToolFailed(call))
			case isCall:
				emit(event.ToolCompleted(call))
			}
		}
	}))
}

// browse starts a server that opens no thread, and so needs no login and no gate.
func (c *conn) browse(ctx context.Context) error {
	launch, err := command(c.cfg.Harness)
	if err != nil {
		return err
	}
	return c.server.start(ctx, c.cfg.Harness, launch, nil, func(wire.Message) {})
}

func promptText(content wire.Raw) string {
	var parts []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	_ = wire.Unmarshal(content, &parts) // one of another shape is left empty
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = cmp.Or(part.Text, "["+part.Type+"]")
	}
	return strings.Join(texts, "\n")
}
