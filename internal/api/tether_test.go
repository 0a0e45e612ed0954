//go:build unix

package api

import (
	"net/http"
	"testing"

	"github.com/reins/reins/internal/api/rest"
)

// tethered submits a run that lasts until it is stopped, and returns its path.
func (r *rig) tethered(session, key, seconds string) string {
	r.t.Helper()
	body := `{"prompt": "pace 100000 50", "tether": ` + seconds + "}"
	return session + "/runs/" + ask[rest.Run](r, "POST "+session+"/runs", body, "Idempotency-Key", key).ID
}

func TestATetheredRunEndsWithItsTether(t *testing.T) {
	r := newRig(t)
	s := r.session()
	same(t, r.await(r.tethered(s, "lapsed", "0.01")).State, rest.Cancelled)
	r.call("PUT "+s+"/tethers/lapsed", "").fails(rest.NotFound, "no tether")

	older := r.tethered(s, "older", "3600")
	same(t, r.tethered(s, "older", "3600"), older)
	r.call("PUT "+s+"/tethers/older", "").is(http.StatusNoContent)
	newer := r.tethered(s, "newer", "3600")
	same(t, r.await(older).State, rest.Cancelled)
	r.until("message.delta", "GET "+newer+"/events")
	r.call("DELETE "+s+"/tethers/newer", "").is(http.StatusNoContent)
	same(t, r.await(newer).State, rest.Cancelled)
}

func TestAPromptThatArrivesAfterItsTetherIsCutIsRefused(t *testing.T) {
	r := newRig(t)
	s := r.session()
	r.call("DELETE "+s+"/tethers/late", "").is(http.StatusNoContent)
	const body = `{"prompt": "echo hi", "tether": 60}`
	r.call("POST "+s+"/runs", body, "Idempotency-Key", "late").fails(rest.Conflict, "has been cut")
	r.call("POST "+s+"/runs", body).fails(rest.Invalid, "Idempotency-Key")
	same(t, ask[rest.Session](r, "GET "+s, "").LastSeq, 0)
}

func TestAMessageThatMayOnlyJoinBecomesNoRun(t *testing.T) {
	r := newRig(t)
	s := r.session()
	run := r.submit(s, "echo hi")
	r.await(run)
	before := ask[rest.Session](r, "GET "+s, "").LastSeq
	r.call("POST "+run+"/steer", `{"text": "echo more", "join_only": true}`).fails(rest.Conflict, "has ended")
	same(t, ask[rest.Session](r, "GET "+s, "").LastSeq, before)
}
