package api

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/wire"
)

const (
	nodeParameter = "node"
	// processHeader names the process that a request is forwarded to. Its sender gives
	// up when that lapses, so a node that is thawed must not act on it.
	processHeader = "Reins-Process"
	// reachTimeout is for connecting to another node, and for a question that it answers at once.
	reachTimeout = 5 * time.Second
)

// newPeers returns the way to the other nodes, which passes no proxy.
func newPeers(opts Options) *http.Transport {
	return &http.Transport{
		DialContext:     (&net.Dialer{Timeout: reachTimeout}).DialContext,
		TLSClientConfig: &tls.Config{RootCAs: opts.Roots}, TLSHandshakeTimeout: reachTimeout,
		IdleConnTimeout: idleTimeout / 2, MaxIdleConnsPerHost: 32, DisableCompression: true,
	}
}

// seated makes an operation one that a particular node answers, if it has a seat.
func (s *Server) seated(op huma.Operation) huma.Operation {
	at, ok := seatOf(op.OperationID)
	if !ok {
		return op
	}
	if !at.inBody {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: nodeParameter, In: "query", Schema: &huma.Schema{Type: huma.TypeString}, Description: "In a cluster, the node that is to answer.",
		})
	}
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		r, w := humago.Unwrap(ctx)
		if err := s.usher(w, r, at, op.MaxBodyBytes, func() { next(ctx) }); err != nil {
			refuse(w, r, s.problem(r.Context(), err))
		}
	})
	return op
}

// usher has a request answered here, or by the node that should. None is forwarded twice.
func (s *Server) usher(w http.ResponseWriter, r *http.Request, at seat, limit int64, answer func()) error {
	wanted := wish{ID: r.PathValue("id")}
	if query := r.URL.Query(); !at.inBody && query.Has(nodeParameter) {
		wanted.Node = query.Get(nodeParameter)
		query.Del(nodeParameter)
		r.URL.RawQuery = query.Encode()
	}
	switch {
	case s.Node == nil:
		if err := s.checkNode(wanted.Node); err != nil {
			return err
		}
		answer()
		return nil
	case access.From(r.Context()).Peer:
		if self := s.Node.Self(); !self.Alive || r.Header.Get(processHeader) != self.Process {
			return rest.Problemf(rest.Unavailable, "a request for another node, or for this one before it lost its lease, came to node %s; "+
				"try again, and see that each node has its own --advertise", self.Name)
		}
	default:
		if at.work {
			if err := wanted.read(w, r, limit); err != nil {
				return err
			}
		}
		to, err := s.choose(r.Context(), at, wanted)
		if err != nil {
			return err
		}
		if to.Name != s.Node.Self().Name {
			s.forward(w, r, to)
			return nil
		}
	}
	if at.work {
		done, ok := s.Node.Admit()
		if !ok {
			return rest.Problemf(rest.Unavailable, "node %s is draining, and takes no new work; use another that has the folder, or run `reins nodes undrain %[1]s`", s.Node.Self().Name)
		}
		defer done()
	}
	answer()
	return nil
}

// read takes what the body says, and leaves it to be read again. What is wrong with it is for the route to say.
func (wanted *wish) read(w http.ResponseWriter, r *http.Request, limit int64) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return bodyTooLarge()
	} else if err != nil {
		return rest.Problemf(rest.Invalid, "reading the body: %v", err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	_ = wire.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), wanted)
	return nil
}

// checkNode refuses the name of a node where there is no cluster.
func (s *Server) checkNode(name string) error {
	if s.Node == nil && name != "" {
		return nodeProblem(cluster.ErrNoCluster)
	}
	return nil
}

// address makes a request one from this node to another.
func (s *Server) address(out *http.Request, to cluster.Node) error {
	base, err := url.Parse(to.URL)
	if err != nil {
		return err
	}
	out.URL.Scheme, out.URL.Host, out.Host = base.Scheme, base.Host, ""
	s.Gate.Forward(out, s.Node.Token())
	out.Header.Set(processHeader, to.Process)
	return nil
}

func (s *Server) forward(w http.ResponseWriter, r *http.Request, to cluster.Node) {
	ctx, cancel := s.Node.While(r.Context(), to)
	defer cancel()
	s.meters.forwarded.Add(1)
	proxy := httputil.ReverseProxy{
		Transport: s.peers,
		ErrorLog:  slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
		Rewrite:   func(r *httputil.ProxyRequest) { _ = s.address(r.Out, to) }, // with no host it fails below
		ModifyResponse: func(answer *http.Response) error {
			if answer.StatusCode == http.StatusUnauthorized { // which would log the caller's browser out
				return errors.New("it does not know this node, whose lease may have lapsed")
			}
			for name := range w.Header() {
				answer.Header.Del(name)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if r.Context().Err() == nil {
				s.meters.unreached.Add(1)
				s.Logger.Warn("forwarding a request", "node", to.Name, "error", err)
				err = unreached(to, cmp.Or(context.Cause(ctx), err))
			}
			refuse(w, r, s.problem(r.Context(), err))
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

func unreached(n cluster.Node, cause error) error {
	fix := "try again, or see that its --advertise is right"
	if errors.Is(cause, cluster.ErrGone) {
		fix = "it may have acted on this request first, so look before you try again"
	} else if _, untrusted := errors.AsType[*tls.CertificateVerificationError](cause); untrusted {
		fix = "give its authority to --node-ca, and a name of its certificate to its --advertise"
	}
	return rest.Problemf(rest.Unavailable, "node %s did not answer at %s: %v; %s", n.Name, n.URL, cause, fix)
}
