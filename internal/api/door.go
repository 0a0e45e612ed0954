package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
)

const (
	healthPath  = "/v1/health"
	metricsPath = "/metrics"
)

// ServeHTTP is the one way in. It reads no body before it knows the caller.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	arrived, out := time.Now(), &recorder{ResponseWriter: w}
	caller, pattern := s.admit(out, r)
	out.begin(http.StatusOK)

	s.meters.count(pattern, out.status, out.begun.Sub(arrived))
	level := slog.LevelInfo
	if r.URL.Path == healthPath || r.URL.Path == metricsPath {
		level = slog.LevelDebug
	}
	// The query is left out: it may hold a link's code, or what was searched for.
	attrs := []slog.Attr{
		slog.String("method", r.Method), slog.String("path", r.URL.Path),
		slog.Int("status", out.status), slog.Float64("ms", float64(time.Since(arrived).Microseconds())/1000),
	}
	if caller.Name != "" {
		attrs = append(attrs, slog.String("token", caller.Name))
	}
	if caller.Peer {
		attrs = append(attrs, slog.Bool("forwarded", true))
	}
	s.Logger.LogAttrs(r.Context(), level, "request", attrs...)
	if r.Method != http.MethodGet && out.status < http.StatusBadRequest {
		s.activity.nudge()
	}
}

// admit returns who has called, and the pattern of the route that has answered.
func (s *Server) admit(w http.ResponseWriter, r *http.Request) (caller access.Caller, pattern string) {
	h := w.Header()
	h.Set("Cache-Control", "no-store")
	h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	}
	if p := s.Gate.Screen(r); p != nil {
		refuse(w, r, p)
		return caller, ""
	}
	if s.Gate.Share(h, r) {
		w.WriteHeader(http.StatusNoContent)
		return caller, ""
	}
	caller, err := s.Gate.Identify(r)
	if err != nil { // a 401 would tell the caller to give up a token that may be good
		refuse(w, r, s.problem(r.Context(), fmt.Errorf("checking who calls: %w", err)))
		return caller, ""
	}
	ctx, done := s.Gate.Escort(r.Context(), caller)
	defer done()
	r = r.WithContext(ctx)
	switch target := r.URL.Path; {
	case target == access.LoginPath:
		s.login(w, r, caller)
	case target != metricsPath && !strings.HasPrefix(target+"/", "/v1/"):
		s.serveApp(w, r, caller)
	case caller.Proof >= access.Browser, r.Method == http.MethodGet && r.URL.EscapedPath() == healthPath:
		s.route(w, r)
	default:
		refuse(w, r, rest.Problemf(rest.Unauthorized, "send the server's token, or a named one that has not been revoked, as `Authorization: Bearer TOKEN`; "+
			"in a browser, open a new link from `reins web` or `reins tokens link`"))
	}
	return caller, r.Pattern
}

// refuse answers without waiting for a body that may be on its way.
func refuse(w http.ResponseWriter, r *http.Request, p *rest.Problem) {
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
	}
	if p.Code == rest.Unauthorized {
		w.Header().Set("WWW-Authenticate", `Bearer realm="reins"`)
	}
	w.Header().Set("Content-Type", rest.ProblemType)
	w.WriteHeader(p.Status)
	_ = encode(w, p) // the caller has gone
}

// route keeps the mux from redirecting a path with an empty part, as from an unset
// variable: the caller would repeat its method on some other route.
func (s *Server) route(w http.ResponseWriter, r *http.Request) {
	if access.From(r.Context()).ReadOnly {
		if p := s.checkReadable(r); p != nil {
			refuse(w, r, p)
			return
		}
	}
	if given := r.URL.EscapedPath(); given != path.Clean(given) {
		refuse(w, r, rest.Problemf(rest.NotFound, "the path %s has an empty part, or one of dots; is an id missing?", given))
		return
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if _, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != r.Pattern {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		refuse(w, r, rest.Problemf(rest.NotFound, "there is no route %s; /v1/openapi.json lists them", r.URL.Path))
		return
	}
	refuse(w, r, wrongMethod(w, r, allowed...))
}

func wrongMethod(w http.ResponseWriter, r *http.Request, allowed ...string) *rest.Problem {
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	p := rest.Problemf(rest.Invalid, "%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method)
	p.Status, p.Title = http.StatusMethodNotAllowed, http.StatusText(http.StatusMethodNotAllowed)
	return p
}

// A recorder notes how and when a response began.
type recorder struct {
	http.ResponseWriter
	status int
	begun  time.Time
}

func (r *recorder) begin(status int) {
	if r.status == 0 {
		r.status, r.begun = status, time.Now()
	}
}

func (r *recorder) Write(p []byte) (int, error) {
	r.begin(http.StatusOK)
	return r.ResponseWriter.Write(p)
}

func (r *recorder) WriteHeader(status int) {
	r.begin(status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
