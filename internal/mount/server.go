// Package mount connects to the user's MCP servers and presents their tools as ours.
package mount

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/tool"
)

type Options struct {
	Dir   string
	Env   []string
	Lock  string
	Start time.Duration
}

type Listing struct {
	Area, Instructions string
	Tools              []tool.Tool
	Err                error
}

type Server struct {
	ready   chan struct{}
	listing *Listing
}

func Start(name string, def config.MCP, opts Options) *Server {
	s := &Server{make(chan struct{}), &Listing{Area: name, Err: errors.ErrUnsupported}}
	close(s.ready)
	return s
}
func (s *Server) Ready() <-chan struct{}          { return s.ready }
func (s *Server) Listing() *Listing               { return s.listing }
func (s *Server) Retry()                          {}
func (s *Server) Close(ctx context.Context) error { return nil }

func Same(def config.MCP, other driver.MCPServer) bool {
	return def.URL == other.URL && slices.Equal(def.Command, other.Command)
}
