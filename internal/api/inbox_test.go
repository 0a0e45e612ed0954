//go:build unix

package api

import (
	"iter"
	"net/http"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

func (r *rig) awaitInbox(size int) (items []rest.InboxItem) {
	r.t.Helper()
	testbed.Await(r.t, "the inbox", func() bool {
		items = ask[rest.List[rest.InboxItem]](r, "GET /v1/inbox", "").Items
		return len(items) == size
	})
	return items
}

func TestInboxAndActivityHaveWhatWaitsInAnyGroup(t *testing.T) {
	r := newRig(t)
	holds(t, r.call("GET /v1/inbox", "").is(http.StatusOK).body, `"items":[]`)
	next, stop := iter.Pull(r.open("GET /v1/activity"))
	defer stop()
	next()
	hidden, err := r.Runtime.NewSession(t.Context(), reins.SessionOptions{Group: "errands", Settings: reins.Settings{Harness: "load"}})
	must(t, err)
	awaitState := func(want reins.SessionState) {
		t.Helper()
		for f, ok := next(); ok; f, ok = next() {
			change := decodeAs[rest.Activity](t, f.data)
			same(t, change.Type, rest.SessionChanged)
			if change.Session.Group == "errands" && change.Session.State == rest.SessionState(want) {
				return
			}
		}
	}
	r.submit(r.session(), "permit execute")
	r.submit("/v1/sessions/"+hidden.ID(), "permit execute")
	awaitState(reins.SessionWaiting)

	for _, item := range r.awaitInbox(2) {
		r.call("POST /v1/sessions/"+item.Session.ID+"/requests/"+item.Request.ID, `{"decision":"once"}`).is(http.StatusNoContent)
	}
	r.awaitInbox(0)
	awaitState(reins.SessionIdle)
}
