//go:build unix

package api

import (
	"net/http"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

func TestSchedules(t *testing.T) {
	r := newRig(t)
	times := ask[schedulePreview](r, "POST /v1/schedule-previews", `{"cron":"30 9 * * *","zone":"Asia/Kolkata"}`).Times
	same(t, []any{len(times), times[0].UTC().Format("15:04")}, []any{5, "04:00"})
	r.call("POST /v1/schedule-previews", `{"at":"soon"}`).fails(rest.Invalid, "soon")
	r.call("POST /v1/schedules", `{"cron":"61 * * * *","prompt":"p"}`).fails(rest.Invalid, "61")

	const path = "/v1/schedules/greet"
	body := `{"name":"greet","at":"2999-01-01 09:00","zone":"Asia/Tokyo","prompt":"echo hi","dir":"` + r.Dir + `"}`
	same(t, ask[wireSchedule](r, "POST /v1/schedules", body).Next.UTC().Hour(), 0)
	r.call("POST /v1/schedules", body).fails(rest.NameTaken)
	same(t, ask[wireSchedule](r, "POST "+path+"/pause", "").Paused, true)
	session := ask[reins.Firing](r, "POST "+path+"/run", "").Session
	testbed.Await(t, "the firing to complete", func() bool {
		return ask[rest.List[wireSchedule]](r, "GET /v1/schedules", "").Items[0].Firings[0].State == reins.FiringCompleted
	})
	same(t, ask[wireSchedule](r, "POST "+path+"/resume", "").Paused, false)
	r.call("DELETE "+path, "").is(http.StatusNoContent)
	r.call("GET "+path, "").fails(rest.NotFound)
	same(t, ask[rest.Session](r, "GET /v1/sessions/"+session, "").Title, "echo hi")
}
