// Package api serves a runtime over HTTP: a REST and SSE API under /v1, and the
// web app everywhere else.
package api

import (
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/probe"
)

const (
	headerTimeout = 10 * time.Second
	bodyTimeout   = time.Minute
	idleTimeout   = 2 * time.Minute
	// drainTimeout is how long a request in progress can delay a stop.
	drainTimeout = 3 * time.Second
)

// Options configure a [Server]. All but Cast, Node and Roots are needed.
type Options struct {
	Runtime *reins.Runtime
	Bench   *probe.Bench
	Arena   *compare.Arena
	Gate    *access.Gate
	// App has the files of the web app.
	App     fs.FS
	Version string
	Logger  *slog.Logger
	// Cast is set if the runtime has the scripted model behind it.
	Cast *Cast
	// Node is set in a cluster, whose other nodes have certificates of these
	// authorities, or else of the system's.
	Node  *cluster.Member
	Roots *x509.CertPool
}

// A Server answers for one runtime, which it does not close.
type Server struct {
	Options
	mux      *http.ServeMux
	huma     huma.API
	meters   meters
	tethers  tethers
	activity *activity
	flows    *flow.Engine
	resumed  chan struct{}
	peers    *http.Transport
	// files has the app's, by name, once they have been asked for.
	files sync.Map
	// chores has the names of the harnesses that are being probed or installed.
	chores sync.Map

	// serving ends when the server begins to stop.
	serving context.Context
	stop    context.CancelFunc
}

// New returns a server, which has started nothing.
func New(opts Options) *Server {
	s := &Server{Options: opts, mux: http.NewServeMux(), activity: &activity{rt: opts.Runtime}, flows: flow.New(opts.Runtime)}
	s.serving, s.stop = context.WithCancel(context.Background())
	s.resumed = make(chan struct{})
	s.peers = newPeers(opts)
	s.meters.routes = map[string]*routeMeter{}
	s.huma = newHuma(s.mux)
	s.serverRoutes()
	s.sessionRoutes()
	s.runRoutes()
	s.inboxRoutes()
	s.checkpointRoutes()
	s.eventRoutes()
	s.harnessRoutes()
	s.importRoutes()
	s.workspaceRoutes()
	s.comparisonRoutes()
	s.flowRoutes()
	s.usageRoutes()
	s.scheduleRoutes()
	s.nodeRoutes()
	polish(s.huma.OpenAPI())
	s.mux.HandleFunc("/", s.noRoute)
	return s
}

// Serve resumes the interrupted flows, and answers on l until ctx ends. It then ends
// the streams, gives other requests a moment to finish, and returns once no handler is left.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	var conns connections
	server := &http.Server{
		Handler: s, ConnState: conns.track,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelError),

		DisableGeneralOptionsHandler: true,
	}
	var resuming sync.WaitGroup
	defer resuming.Wait()
	resuming.Go(func() {
		defer close(s.resumed)
		s.resumeInterrupted(s.serving)
	})
	served := make(chan error, 1)
	go func() { served <- server.Serve(l) }()
	var err error
	select {
	case err = <-served:
	case <-ctx.Done():
		_ = l.Close()
		if err = <-served; errors.Is(err, net.ErrClosed) {
			err = nil
		}
	}

	s.stop()
	conns.closeUnused()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	_ = server.Shutdown(draining) // Close sees to what is left
	_ = server.Close()
	conns.open.Wait()
	s.peers.CloseIdleConnections()
	s.Arena.Wait()
	return err
}

// Resumed is closed once Serve has seen to the interrupted flows.
func (s *Server) Resumed() <-chan struct{} { return s.resumed }

// untilStop returns a context for a request that might otherwise never end.
func (s *Server) untilStop(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unhook := context.AfterFunc(s.serving, cancel)
	return ctx, func() { unhook(); cancel() }
}
