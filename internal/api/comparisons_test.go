//go:build unix

package api

import (
	"net/http"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/testbed"
)

func TestComparisons(t *testing.T) {
	r := newRig(t)
	start := func(check string) string {
		body := `{"dir":"` + r.Dir + `","entrants":["load"],"tasks":[{"prompt":"echo hi"}],"check":"` + check + `"}`
		return "/v1/comparisons/" + ask[compare.Comparison](r, "POST /v1/comparisons", body).ID
	}
	await := func(path string, state compare.State) {
		testbed.Await(t, string(state), func() bool {
			c := ask[compare.Comparison](r, "GET "+path, "")
			return c.State == state || c.Attempts[0].State == state
		})
	}
	quick, slow := start("true"), start("sleep 300")
	await(quick, compare.Finished)
	same(t, ask[compare.Comparison](r, "POST "+quick+"/apply", "").Attempts[0].Applied, true)
	same(t, len(ask[reins.Diff](r, "GET "+quick+"/attempts/1/diff", "").Files), 0)
	r.call("DELETE "+quick, "").is(http.StatusNoContent)
	r.call("GET "+quick, "").fails(rest.NotFound)

	await(slow, compare.Checking)
	r.call("POST "+slow+"/apply", "").fails(rest.Busy, "still running")
	r.call("POST "+slow+"/cancel", "").is(http.StatusNoContent)
	await(slow, compare.Cancelled)
	same(t, len(ask[rest.List[compare.Comparison]](r, "GET /v1/comparisons", "").Items), 1)
	r.call("POST /v1/comparisons", `{"entrants":["lod"],"tasks":[{"prompt":"hi"}]}`).fails(rest.Invalid, "lod")

	await(start("sleep 300"), compare.Checking)
	r.shut()
	r.AwaitNoProcesses()
}
