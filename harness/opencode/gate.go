package opencode

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/reins/reins/internal/wire"
)

var errNoTurn = errors.New("no turn of Reins's is running in this session")

// A greeting is what the plugin needs before any session does.
type greeting struct {
	Endpoint *endpoint          `json:"endpoint,omitzero"`
	Tools    map[string]hubTool `json:"tools"`
	// Env is what to put back in the environment of a command.
	Env map[string]*string `json:"env"`
}

type endpoint struct {
	Provider string   `json:"provider"`
	URL      string   `json:"url"`
	Key      string   `json:"key"`
	Models   []string `json:"models"`
}

// A query comes from the plugin.
type query struct {
	Directory string   `json:"directory"`
	Session   string   `json:"sessionID"`
	Call      string   `json:"callID"`
	Tool      string   `json:"tool"`
	Args      wire.Raw `json:"args"`
}

// serveGate listens for the plugin, and returns what that needs to reach us.
func (s *server) serveGate() (access string, err error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", fmt.Errorf("opening the permission gate: %w", err)
	}
	token := rand.Text()
	gate := &http.Server{Handler: gate{s, "Bearer " + token}, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(s.life, func() { _ = gate.Close() })
	s.tasks.Go(func() { _ = gate.Serve(listener) }) // once it stops, every call is blocked
	return fmt.Sprintf(`{"url":"http://%s","token":%q}`, listener.Addr(), token), nil
}

// A gate answers the plugin. Any status but success stops what was asked about.
type gate struct {
	server *server
	bearer string
}

func (g gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(g.bearer)) != 1 {
		http.Error(w, "wrong token", http.StatusUnauthorized)
		return
	}
	var q query
	var answer any
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxLine))
	if err = cmp.Or(err, wire.Unmarshal(body, &q)); err == nil {
		answer, err = g.answer(r.Context(), r.URL.Path, q)
	}
	if err == nil {
		body, err = wire.Marshal(answer)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusForbidden)
		return
	}
	_, _ = w.Write(body) // a plugin that gets no answer stops the call
}

func (g gate) answer(ctx context.Context, path string, q query) (any, error) {
	if path == "/hello" {
		g.server.folders.gated.Store(q.Directory, true)
		return g.server.greeting, nil
	}
	c := g.server.owner(ctx, q.Directory, q.Session)
	if c == nil {
		return nil, errNoTurn
	}
	if path == "/brief" {
		return table{"instructions": c.instructions, "hidden": hiddenTools(c.cfg.Policy.Permission, c.hub.Hub)}, nil
	}
	t := c.running.Load()
	if t == nil {
		return nil, errNoTurn
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	t.awaitCall(ctx, q.Call)
	if t.ctx.Err() != nil {
		return nil, errNoTurn
	}
	if path == "/hub" {
		return c.hub.call(ctx, q.Tool, q.Args)
	}
	err := t.check(ctx, q)
	if err == nil && t.ctx.Err() != nil {
		err = errNoTurn // OpenCode would still make a call that is allowed after an abort
	}
	return table{}, err
}
