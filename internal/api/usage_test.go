//go:build unix

package api

import (
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

func TestUsageIsAddedUpInTheZoneAskedFor(t *testing.T) {
	r := newRig(t)
	holds(t, r.call("GET /v1/usage?by=day", "").body, `"rows":[]`)
	holds(t, r.call("GET /v1/quota", "").body, `"items":[]`)
	session := r.session()
	r.await(r.submit(session, "hello"))

	day := func(zone string) time.Time {
		report := ask[reins.UsageReport](r, "GET /v1/usage?by=day,session&since=2d&until=today&zone="+zone, "")
		same(t, []int64{int64(len(report.Rows)), report.Total.Turns}, []int64{1, 1})
		same(t, report.Rows[0].Title, "hello")
		day, err := time.Parse(time.DateOnly, report.Rows[0].Day)
		must(t, err)
		return day
	}
	same(t, day("Pacific/Kiritimati").Sub(day("Pacific/Honolulu")), 24*time.Hour)

	r.call("GET /v1/usage?by=week", "").fails(rest.Invalid, "query.by")
	r.call("GET /v1/usage?since=soon", "").fails(rest.Invalid, "query.since", "7d")
	r.call("GET /v1/usage?zone=../Mars", "").fails(rest.Invalid, "query.zone")
	r.call("GET /v1/usage?session=nobody", "").fails(rest.NotFound, "nobody")
}
