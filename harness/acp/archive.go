package acp

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// lists is the ability of an agent that has session/list.
type lists struct{ c *conn }

func (a lists) Sessions(ctx context.Context) (sessions []driver.NativeSession, err error) {
	if read := a.c.profile.sessions; read != nil {
		return read(ctx, a.c.cfg)
	}
	if err := a.c.start(ctx); err != nil {
		return nil, err
	}
	for params := (object{"cwd": a.c.cfg.Dir}); ; {
		var page sessionList
		if err := a.c.call(ctx, "session/list", params, &page); err != nil {
			return nil, err
		}
		for _, s := range page.Sessions {
			if filepath.Clean(s.Dir) == a.c.cfg.Dir { // not every agent filters
				updated, _ := time.Parse(time.RFC3339, s.Updated) // it is optional
				sessions = append(sessions, driver.NativeSession{ID: s.ID, Title: s.Title, Updated: updated})
			}
		}
		if page.Next == "" || page.Next == params["cursor"] {
			return sessions, nil
		}
		params["cursor"] = page.Next
	}
}

// replays is the ability of an agent whose session/load tells the whole history.
type replays struct{ c *conn }

func (a replays) History(ctx context.Context, nativeID string, emit func(event.Event)) error {
	a.c.sessionID = nativeID
	if err := a.c.start(ctx); err != nil {
		return err
	}
	r := &replay{emit: func(data event.Data) { emit(event.Event{Data: data}) }, inputs: map[string][]byte{}}
	a.c.begin(ctx, r).endAsking()
	err := a.c.setUp(ctx, "session/load", nativeID)
	// Only the goroutine that reads may touch r, until it has ended.
	_ = a.c.cfg.Scope.Close(ctx) // the agent has nothing to save
	<-a.c.rpc.Done()
	r.flush()
	return err
}

// A replay is the sink that makes whole messages of replayed chunks.
type replay struct {
	// Sink is nil: no prompt is sent, so nothing is asked.
	driver.Sink
	emit func(event.Data)
	// inputs are those of the calls that are open.
	inputs map[string][]byte

	// text is the message so far, and the rest says which it is.
	text   strings.Builder
	id     string
	byUser bool
}

func (r *replay) Emit(data event.Data) {
	switch data := data.(type) {
	case event.MessageDelta:
		r.add(false, data.ID, data.Text)
	case event.ToolStarted:
		r.flush()
		r.inputs[data.ID] = data.Input
	case event.ToolCompleted:
		r.flush()
		r.emit(event.ToolCompleted(r.withInput(event.Tool(data))))
	case event.ToolFailed:
		r.flush()
		r.emit(event.ToolFailed(r.withInput(event.Tool(data))))
	}
}

func (r *replay) withInput(call event.Tool) event.Tool {
	if call.Input == nil {
		call.Input = r.inputs[call.ID]
	}
	delete(r.inputs, call.ID)
	return call
}

func (r *replay) prompted(c chunk) { r.add(true, c.id, strings.TrimPrefix(c.text, wordJoiner)) }

func (r *replay) add(byUser bool, id, text string) {
	if byUser != r.byUser || id != r.id {
		r.flush()
	}
	r.byUser, r.id = byUser, id
	r.text.WriteString(text)
}

func (r *replay) flush() {
	switch text := r.text.String(); {
	case text == "":
	case r.byUser:
		r.emit(event.MessageUser{ID: r.id, Text: text})
	default:
		r.emit(event.MessageCompleted{ID: r.id, Text: text})
	}
	r.text.Reset()
}

func (*replay) Artifact(string, driver.File)          {}
func (*replay) Total(event.Usage)                     {}
func (*replay) Model(string)                          {}
func (*replay) Retrying(*driver.Error, time.Duration) {}
