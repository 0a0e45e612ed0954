package opencode

import (
	"bytes"
	"context"
	"time"

	"github.com/reins/reins/internal/wire"
)

const (
	// deafAfter is several of the server's heartbeats.
	deafAfter      = 45 * time.Second
	reconnectPause = 100 * time.Millisecond
)

// follow reads the server's events for as long as it lives. It calls connected
// whenever the stream begins.
func (s *server) follow(connected func()) {
	for {
		s.readStream(connected)
		select {
		case <-s.life.Done():
			return
		case <-time.After(reconnectPause):
		}
	}
}

func (s *server) readStream(connected func()) {
	ctx, hangUp := context.WithCancel(s.life)
	defer hangUp()
	watchdog := time.AfterFunc(deafAfter, hangUp)
	defer watchdog.Stop()
	response, err := s.open(ctx, "", "GET /global/event", nil)
	if err != nil {
		return
	}
	defer response.Body.Close()
	for line, err := range wire.Lines(response.Body) {
		if err != nil {
			return // an event that is too large counts as a gap
		}
		watchdog.Reset(deafAfter)
		var frame struct {
			Directory string `json:"directory"`
			Payload   news   `json:"payload"`
		}
		data, ok := bytes.CutPrefix(line, []byte("data:"))
		if !ok || wire.Unmarshal(data, &frame) != nil {
			continue
		}
		switch frame.Payload.Type {
		case "server.connected":
			s.catchUp()
			connected()
		case "server.instance.disposed":
			s.unloaded(frame.Directory)
		default:
			s.route(frame.Payload, data)
		}
	}
}

// catchUp reads what the running turns did while nobody listened.
func (s *server) catchUp() {
	turns := map[*turn]bool{}
	for _, c := range s.sessions.Range {
		if t := c.(*conn).running.Load(); t != nil && !turns[t] {
			turns[t] = true
			t.catchUp()
		}
	}
}

// route gives an event to the turn that it is about.
func (s *server) route(n news, raw []byte) {
	var about struct {
		Session string `json:"sessionID"`
		Info    struct {
			Parent string `json:"parentID"`
		} `json:"info"`
	}
	if wire.Unmarshal(n.Properties, &about) != nil {
		return
	}
	if parent := s.known(about.Info.Parent); parent != nil && n.Type == "session.created" {
		s.sessions.Store(about.Session, parent)
	}
	if c := s.known(about.Session); c != nil {
		if t := c.running.Load(); t != nil {
			c.cfg.Host.Native(bytes.TrimSpace(raw))
			t.hear(n)
		}
	}
}
