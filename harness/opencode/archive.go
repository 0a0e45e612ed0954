package opencode

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// openArchive takes a server, as "opencode export" cuts its output short in a pipe.
func (c *conn) openArchive(ctx context.Context) (*seat, error) {
	c.launch = archiveLaunch(c.cfg.Harness)
	return c.take(ctx, greeting{}, func(*server) bool { return true })
}

func (c *conn) Sessions(ctx context.Context) (listed []driver.NativeSession, err error) {
	s, err := c.openArchive(ctx)
	if err != nil {
		return nil, err
	}
	var sessions []session
	err = s.do(ctx, "GET /experimental/session?roots=true&limit=1000000&directory="+url.QueryEscape(s.dir), nil, &sessions)
	for _, found := range sessions {
		listed = append(listed, driver.NativeSession{ID: found.ID, Title: found.Title, Updated: time.UnixMilli(found.Time.Updated)})
	}
	return listed, err
}

func (c *conn) History(ctx context.Context, id string, emit func(event.Data)) error {
	if !validID(id) {
		return driver.ErrSessionGone
	}
	s, err := c.openArchive(ctx)
	if err != nil {
		return err
	}
	response, err := s.open(ctx, s.dir, "GET /session/"+id+"/message", nil)
	if err != nil {
		return sessionError(err)
	}
	defer response.Body.Close()
	list := jsontext.NewDecoder(response.Body, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for _, err = list.ReadToken(); err == nil && list.PeekKind() != ']'; {
		var raw wire.Raw
		var m message
		if raw, err = list.ReadValue(); err != nil {
			break
		}
		if unreadable := wire.Unmarshal(raw, &m); unreadable != nil {
			emit(event.Notice{Topic: "history", Text: "Skipped a message that could not be read: " + unreadable.Error()})
		} else {
			replay(m, s.dir, emit)
		}
	}
	if err != nil {
		return fmt.Errorf("reading the messages of %s: %w", id, err)
	}
	return nil
}

func replay(m message, dir string, emit func(event.Data)) {
	var typed []string
	for _, p := range m.Parts {
		switch {
		case m.Info.isSummary():
		case p.Type == "tool":
			emit(p.outcome(dir, ""))
		case p.Type != "text" || p.Synthetic || p.Text == "":
		case m.Info.Role == assistant:
			emit(event.MessageCompleted{ID: p.ID, Text: p.Text})
		default:
			typed = append(typed, p.Text)
		}
	}
	if typed != nil {
		emit(event.MessageUser{ID: m.Info.ID, Text: strings.Join(typed, "\n")})
	}
}
