package api

import (
	"net/http"

	"github.com/reins/reins/internal/api/rest"
)

// readable has the routes that a read-only caller may use, so a new route is closed
// to it until it is named here. They answer from what Reins has recorded. A GET that
// starts a program, as git for a diff or a harness for its models, or that looks
// into folders or config, does not belong.
var readable = map[string]bool{
	"/":                    true, // which only says that there is no such route
	"GET " + healthPath:    true,
	"GET " + metricsPath:   true,
	"GET /v1/server":       true,
	"GET /v1/openapi.json": true,
	"POST /v1/links":       true, // whose login is read-only too
	"POST /v1/logout":      true,

	"GET /v1/activity":                     true,
	"GET /v1/inbox":                        true,
	"GET /v1/sessions":                     true,
	"GET " + sessionPath:                   true,
	"GET " + sessionPath + "/blobs/{blob}": true,
	"GET " + sessionPath + "/commands":     true,
	"GET " + sessionPath + "/events":       true,
	"GET " + sessionPath + "/events/{seq}": true,
	"GET " + sessionPath + "/messages":     true,
	"GET " + sessionPath + "/queue":        true,
	"GET " + sessionPath + "/recap":        true,
	"GET " + sessionPath + "/requests":     true,
	"GET " + sessionPath + "/usage":        true,
	"GET " + runPath:                       true,
	"GET " + runPath + "/events":           true,

	"GET /v1/comparisons":                               true,
	"GET " + comparisonPath:                             true,
	"GET " + comparisonPath + "/attempts/{number}/diff": true, // which was kept when the attempt ended

	"GET /v1/flow-runs":   true,
	"GET " + flowRunPath:  true,
	"GET /v1/nodes":       true,
	"GET " + nodePath:     true,
	"GET /v1/quota":       true,
	"GET /v1/schedules":   true,
	"GET " + schedulePath: true,
	"GET /v1/usage":       true,
}

// checkReadable refuses what a read-only caller may not ask.
func (s *Server) checkReadable(r *http.Request) *rest.Problem {
	switch _, pattern := s.mux.Handler(r); {
	case readable[pattern]:
		return nil
	case r.Method == http.MethodGet:
		return rest.Problemf(rest.ReadOnly, "this needs a full token or login, as it starts a program or reads the server's files; yours is read-only")
	default:
		return rest.Problemf(rest.ReadOnly, "this needs a full token or login; yours is read-only")
	}
}
