// Package hub is the MCP server that gives every harness the same tools.
//
// A [Server] listens, and has an [Endpoint] for each running harness. An
// endpoint hands its calls to the [Desk] of the present run, which decides them,
// logs them and carries them out with the session's [Toolbox].
package hub

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/driver"
)

// Name is the hub's name in every harness.
const Name = "reins"

// A Server serves endpoints on one loopback port, which it takes when first
// needed. The zero value is ready.
type Server struct {
	mu      sync.Mutex
	http    *http.Server
	url     string
	serving sync.WaitGroup
	// endpoints are found by their token's hash, which no timing gives away.
	endpoints map[[sha256.Size]byte]*Endpoint
}

// Open returns a new endpoint, and what a harness needs to reach it and no other.
// It lists no tool under a name that the harness has reserved.
func (s *Server) Open(reserved []string) (*Endpoint, driver.Hub, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.http == nil {
		if err := s.listen(); err != nil {
			return nil, driver.Hub{}, fmt.Errorf("the hub cannot listen on loopback: %w", err)
		}
	}
	token := rand.Text()
	key := sha256.Sum256([]byte(token))
	s.endpoints[key] = newEndpoint(reserved, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.endpoints, key)
	})
	return s.endpoints[key], driver.Hub{Name: Name, URL: s.url, Token: token, Tools: s.endpoints[key].listedNames()}, nil
}

func (s *Server) listen() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", http.NewCrossOriginProtection().Handler(http.HandlerFunc(s.route)))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	s.http, s.url, s.endpoints = server, "http://"+listener.Addr().String()+"/mcp", map[[sha256.Size]byte]*Endpoint{}
	s.serving.Go(func() { _ = server.Serve(listener) }) // it ends only by Close
	return nil
}

func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	e := s.endpoints[sha256.Sum256([]byte(token))]
	s.mu.Unlock()
	if e == nil {
		http.Error(w, "the token is wrong, or its session has been closed", http.StatusUnauthorized)
		return
	}
	// The hub says nothing unasked, and an open stream would keep a harness from exiting.
	if r.Method == http.MethodGet {
		w.Header().Set("Allow", "POST, DELETE")
		http.Error(w, "the hub has no stream to listen to", http.StatusMethodNotAllowed)
		return
	}
	e.serveHTTP(w, r)
}

// Close stops listening. Close the endpoints first.
func (s *Server) Close() error {
	s.mu.Lock()
	server := s.http
	s.mu.Unlock()
	if server == nil {
		return nil
	}
	defer s.serving.Wait()
	return server.Close()
}
