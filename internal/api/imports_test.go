//go:build unix

package api

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"testing"

	"github.com/reins/reins/internal/api/rest"
)

func TestNativeSessionsAreListedImportedAndReopened(t *testing.T) {
	r := newRig(t)
	id := r.PlantSessions("claude", 1, 2)[0]
	r.PlantSessions("pi", 1, 1)
	list := "GET /v1/native-sessions?dir=" + url.QueryEscape(r.Dir)
	same(t, len(ask[rest.Importables](r, list, "").Items), 2)
	same(t, ask[rest.Importables](r, list+"&limit=1", "").Next, "1")

	body := fmt.Sprintf(`{"dir": %q, "id": %q, "harness": "claude"}`, r.Dir, id)
	first, again := ask[rest.Imported](r, "POST /v1/imports", body), ask[rest.Imported](r, "POST /v1/imports", body)
	same(t, fmt.Sprint(first.New, first.Runs, again.New, again.Runs), "true 2 false 0")
	same(t, ask[rest.Importables](r, list+"&harness=claude", "").Items[0].Session, first.Session.ID)
	holds(t, ask[rest.NativeCommand](r, "GET /v1/sessions/"+first.Session.ID+"/native", "").Line, "claude", id)

	r.call("GET /v1/sessions/"+first.Session.ID+"/native?harness=pi", "").fails(rest.Invalid, "pi has no copy")
	r.call(list+"/absent", "").fails(rest.Invalid, "is not a folder")
	r.call("POST /v1/imports", fmt.Sprintf(`{"export": %q}`, base64.StdEncoding.EncodeToString([]byte(`{"messages": [`)))).fails(rest.Invalid, "cut short")
}
