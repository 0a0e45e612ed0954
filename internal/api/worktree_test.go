//go:build unix

package api

import (
	"net/http"
	"path"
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
	same(t, ask[reins.Diff](r, "POST "+session+"/worktree/merge", "").Files[0].Path, "a")
	same(t, r.ReadFile("a"), "theirs\n")
	r.call("DELETE "+session+"/worktree", "").is(http.StatusNoContent)
	same(t, ask[rest.Session](r, "GET "+session, "").Worktree.State, "discarded")

	r.call("POST /v1/sessions/"+fork.ID+"/worktree/merge", "").fails(rest.Conflict, `"a"`)
	r.call("DELETE /v1/sessions/"+fork.ID, "").fails(rest.Unmerged)
	r.call("DELETE /v1/sessions/"+fork.ID+"?force=true", "").is(http.StatusNoContent)
	same(t, r.Exists(fork.Dir), false)
}
