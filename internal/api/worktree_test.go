//go:build unix

package api

import (
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
)

func TestWorktreeRoutes(t *testing.T) {
	r := newRig(t)
	r.call("GET "+r.session()+"/worktree/diff", "").fails(rest.Invalid, "no worktree")
	session := r.session(`"worktree":true`)
	run := r.submit(session, "hello")
	r.await(run)
	described := ask[rest.Session](r, "GET "+session, "")
	same(t, described.Worktree.Checkout, r.Dir)
	r.WriteFile(described.Dir+"/a", "theirs\n")
	holds(t, ask[reins.Diff](r, "GET "+session+"/worktree/diff", "").Patch, "+theirs")

	fork := ask[rest.Session](r, "POST "+session+"/fork", `{"run":"`+path.Base(run)+`"}`)
	same(t, r.Exists(fork.Dir+"/a"), false)
	same(t, len(ask[rest.List[rest.Session]](r, "GET /v1/sessions?worktrees=true", "").Items), 2)
	r.WriteFile(fork.Dir+"/a", "other\n")

	r.call("DELETE "+session+"/worktree", "").fails(rest.Unmerged, `"a"`)
	r.WriteFile(described.Dir+"/big", strings.Repeat(strings.Repeat("x", 1023)+"\n", maxPatch>>10))
	for _, route := range []string{"GET " + session + "/worktree/diff", "POST " + session + "/worktree/merge"} {
		d := ask[reins.Diff](r, route, "")
		if len(d.Files) != 2 || !d.Truncated || len(d.Patch) > 1000 {
			t.Errorf("%s: got %v and a patch of %d bytes, truncated %t; want both files, and the patch of one", route, d.Files, len(d.Patch), d.Truncated)
		}
		holds(t, d.Patch, "+theirs")
	}
	same(t, r.ReadFile("a"), "theirs\n")
	r.call("DELETE "+session+"/worktree", "").is(http.StatusNoContent)
	same(t, ask[rest.Session](r, "GET "+session, "").Worktree.State, "discarded")

	r.call("POST /v1/sessions/"+fork.ID+"/worktree/merge", "").fails(rest.Conflict, `"a"`)
	r.call("DELETE /v1/sessions/"+fork.ID, "").fails(rest.Unmerged)
	r.call("DELETE /v1/sessions/"+fork.ID+"?force=true", "").is(http.StatusNoContent)
	same(t, r.Exists(fork.Dir), false)
}
