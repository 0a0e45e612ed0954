package api

import (
	"context"
	"net/http"
	"os"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
)

func (s *Server) serverRoutes() {
	g := group{s, "server"}
	answer(g, route{id: "getHealth", pattern: "GET " + healthPath, summary: "Check that the server is up, and is not draining"}, s.health)
	answer(g, route{id: "getServer", pattern: "GET /v1/server", summary: "Describe the server"}, s.describeServer)
	answer(g, route{id: "createLink", pattern: "POST /v1/links", summary: "Make a one-time link that logs a browser in", status: http.StatusCreated}, s.createLink)
	act(g, route{id: "logout", pattern: "POST /v1/logout", summary: "End this browser's login"},
		func(_ context.Context, in *exchange) error { return s.Gate.Logout(in.w, in.r) })
	raw(g, route{id: "getOpenAPI", pattern: "GET /v1/openapi.json", summary: "Get this description"},
		"application/json", &huma.Schema{}, s.sendDescription)
	raw(g, route{id: "getMetrics", pattern: "GET " + metricsPath, summary: "Get metrics for Prometheus"},
		"text/plain", &huma.Schema{Type: huma.TypeString}, s.sendMetrics)
}

// An exchange is the input of a route that deals in HTTP itself.
type exchange struct {
	r *http.Request
	w http.ResponseWriter
}

func (e *exchange) Resolve(ctx huma.Context) []error {
	e.r, e.w = humago.Unwrap(ctx)
	return nil
}

func (s *Server) describeServer(ctx context.Context, _ *struct{}) (rest.Server, error) {
	defaults := s.Runtime.Defaults()
	if s.Cast != nil {
		defaults.Harness = s.Cast.lead(defaults.Harness)
	}
	dir, _ := os.Getwd() // either may be gone, and the rest is still of use
	home, _ := os.UserHomeDir()
	return rest.Server{
		Version: s.Version, Dir: dir, UserHome: home, Scripted: s.Cast != nil, Defaults: wireSettings(defaults), ReadOnly: access.From(ctx).ReadOnly,
		Remotes: s.Bench.Remotes(),
		Node:    s.nodeName(),
	}, nil
}

func (s *Server) createLink(ctx context.Context, in *exchange) (rest.Link, error) {
	caller := access.From(ctx)
	if caller.Proof != access.Program || caller.Peer { // or a login would never have to end
		return rest.Link{}, rest.Problemf(rest.Forbidden, "only a token can make a link; press Enter in the terminal of `reins web` for one, or run `reins tokens link`")
	}
	return s.Gate.Link(ctx, s.Gate.Base(in.r).String(), caller, false)
}

func (s *Server) sendDescription(context.Context, *struct{}) (http.HandlerFunc, error) {
	text, err := s.description()
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(text)
	}, err
}
