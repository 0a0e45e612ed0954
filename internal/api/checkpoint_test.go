//go:build unix

package api

import (
	"path"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

func TestDiffAndUndo(t *testing.T) {
	r := newRig(t)
	session := r.session()
	r.call("POST "+session+"/undo", "").fails(rest.NoCheckpoints, "nothing to undo")

	run := r.submit(session, "permit edit")
	testbed.Await(t, "the request", func() bool { return ask[rest.Session](r, "GET "+session, "").State == "waiting" })
	r.WriteFile("big", strings.Repeat(strings.Repeat("x", 1023)+"\n", maxPatch>>10))
	r.WriteFile("small", "small\n")
	r.call("POST "+session+"/undo", "{}").fails(rest.Busy)
	r.call("POST "+run+"/cancel", "{}")
	r.await(run)

	diff := ask[reins.Diff](r, "GET "+session+"/diff?run="+path.Base(run), "")
	if len(diff.Files) != 2 || !diff.Truncated || !strings.HasPrefix(diff.Patch, "diff --git a/small") {
		t.Errorf("got %+v, truncated %v, and %d bytes of patch", diff.Files, diff.Truncated, len(diff.Patch))
	}
	r.call("GET "+session+"/diff?run=none", "").fails(rest.NotFound)

	r.WriteFile("small", "mine\n")
	r.call("POST "+session+"/undo", "{}").fails(rest.Conflict, `"small"`, "force")
	if restored := ask[event.FilesRestored](r, "POST "+session+"/undo", `{"force":true}`); len(restored.Files) != 2 || r.Exists("small") {
		t.Errorf("got %+v", restored)
	}
	if diff := ask[reins.Diff](r, "GET "+session+"/diff", ""); len(diff.Files) > 0 {
		t.Errorf("after the undo there is still %+v", diff.Files)
	}
}
