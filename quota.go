package reins

import (
	"context"
	"time"
)

// A Quota is the latest that a harness has told of one limit of its subscription.
type Quota struct {
	Harness string `json:"harness"`
	// Window names the limit, such as that of a week.
	Window string `json:"window"`
	// Used is a share from 0 to 1. It is nil if the harness did not tell, and
	// once the window has reset.
	Used   *float64  `json:"used,omitzero"`
	Resets time.Time `json:"resets,omitzero"`
	// Expired is set once Resets has passed.
	Expired bool `json:"expired,omitzero"`
	// Updated is when the harness told. Other programs may have used more since.
	Updated time.Time `json:"updated"`
}

// Quotas returns what harnesses have told in their runs. It starts none to ask.
func (rt *Runtime) Quotas(ctx context.Context) ([]Quota, error) {
	records, err := rt.store.Quotas(ctx)
	quotas := make([]Quota, len(records))
	for i, r := range records {
		q := Quota{Harness: r.Harness, Window: r.Name, Used: r.Used, Updated: time.UnixMicro(r.Told).UTC()}
		if r.Resets != 0 {
			q.Resets = time.UnixMicro(r.Resets).UTC()
			q.Expired = !q.Resets.After(time.Now())
		}
		if q.Expired {
			q.Used = nil
		}
		quotas[i] = q
	}
	return quotas, err
}
