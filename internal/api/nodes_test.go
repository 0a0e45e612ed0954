//go:build unix

package api

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/reins/reins/internal/api/rest"
)

func TestWithNoClusterNoNodeCanBeNamed(t *testing.T) {
	r := newRig(t)
	holds(t, r.call("GET /v1/nodes", "").is(http.StatusOK).body, `"items":[]`)
	same(t, ask[rest.Server](r, "GET /v1/server?node=", "").Node, "")
	for line, body := range map[string]string{
		"GET /v1/harnesses?node=a":      "",
		"POST /v1/nodes/a/drain":        "",
		"POST /v1/sessions":             `{"node":"a"}`,
		"POST " + r.session() + "/runs": `{"prompt":"echo x","node":"a"}`,
	} {
		r.call(line, body).fails(rest.NotFound, "in no cluster")
	}
}

// A route that is in neither list would be answered by whichever node took it, unasked.
func TestEveryRouteHasASeatOrNeedsOnlyTheDatabase(t *testing.T) {
	anywhere := strings.Fields(`getHealth getOpenAPI createLink logout
		listSessions getSession getUsage listCommands listMessages streamActivity listInbox
		listQueue getRun cancelRun listRequests answerRequest streamEvents streamRunEvents getEvent getRecap getBlob
		listFlowRuns getFlowRun resumeFlow cancelFlow listComparisons reportUsage
		listSchedules previewSchedule getSchedule pauseSchedule resumeSchedule runSchedule deleteSchedule
		listNodes getNode drainNode undrainNode forgetNode`)
	for _, item := range newRig(t).huma.OpenAPI().Paths {
		for _, op := range []*huma.Operation{item.Get, item.Post, item.Put, item.Patch, item.Delete} {
			if op == nil {
				continue
			}
			if _, seated := seatOf(op.OperationID); seated == slices.Contains(anywhere, op.OperationID) {
				t.Errorf("%s must be either in seatOf, or here if the database has all that it needs", op.OperationID)
			}
		}
	}
}
