package api

import (
	"context"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/period"
)

func (s *Server) usageRoutes() {
	g := group{s, "usage"}
	answer(g, route{id: "reportUsage", pattern: "GET /v1/usage", summary: "Add up tokens and cost by day, harness, model or session"}, s.reportUsage)
	answer(g, route{id: "listQuotas", pattern: "GET /v1/quota", summary: "List what harnesses last told of their subscriptions' limits"},
		func(ctx context.Context, _ *struct{}) (rest.List[reins.Quota], error) {
			return whole(s.Runtime.Quotas(ctx))
		})
}

func (s *Server) reportUsage(ctx context.Context, in *struct {
	By      []string `query:"by" enum:"day,harness,model,session" doc:"Make a row for each combination of these. With none there is only the total."`
	Since   string   `query:"since" doc:"A date, an RFC 3339 time, today, yesterday, or a length such as 7d or 12h. The default is all time."`
	Until   string   `query:"until" doc:"In the same forms. A day is included."`
	Zone    string   `query:"zone" doc:"Where days begin, such as Europe/Paris. The default is the server's."`
	Harness string   `query:"harness" doc:"Keep this harness's turns."`
	Model   string   `query:"model" doc:"Keep this model's turns."`
	Session string   `query:"session" doc:"Keep the turns of the session with this id or name, and of its subagents."`
	Limit   int      `query:"limit" minimum:"0" doc:"Keep this many rows. The total still counts them all."`
}) (report reins.UsageReport, err error) {
	q := reins.UsageQuery{
		By:   each(in.By, func(key string) reins.UsageKey { return reins.UsageKey(key) }),
		Zone: time.Local, Harness: in.Harness, Model: in.Model, Session: in.Session, Limit: in.Limit,
	}
	if in.Zone != "" {
		if q.Zone, err = time.LoadLocation(in.Zone); err != nil {
			return report, rest.Problemf(rest.Invalid, "query.zone: %q is unknown; use a name such as Europe/Paris or UTC", in.Zone)
		}
	}
	now := time.Now().In(q.Zone)
	if q.Since, err = period.Since(in.Since, now); err != nil {
		return report, rest.Problemf(rest.Invalid, "query.since: %v", err)
	}
	if q.Until, err = period.Until(in.Until, now); err != nil {
		return report, rest.Problemf(rest.Invalid, "query.until: %v", err)
	}
	return s.Runtime.Usage(ctx, q)
}
