//go:build unix

package api

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

func TestExpertsAreListedAndTaken(t *testing.T) {
	r, project := newRig(t), testbed.New(t)
	dir := project.Path(".")
	list := "GET /v1/experts?dir=" + url.QueryEscape(dir)
	holds(t, r.call(list, "").body, `"experts":[]`)

	project.WriteFile(".reins/experts/sage.md", "---\nmcp:\n  docs: {command: [serve], env: {KEY: secret}}\n---\n")
	project.WriteFile(".reins/experts/bad.md", "---\ncolour: red\n---\n")
	project.WriteFile(".reins/teams/crew.md", "---\nlead: sage\nmembers: [sage]\n---\n")
	found := ask[rest.Experts](r, list, "")
	same(t, []any{found.Experts[0].MCP, found.Teams[0].Lead, found.Problems[0].Line}, []any{[]string{"docs"}, "sage", 2})

	session := ask[rest.Session](r, "POST /v1/sessions", fmt.Sprintf(`{"dir":%q,"expert":"sage"}`, dir))
	same(t, session.Settings.Expert, "sage")
	changed := ask[rest.Session](r, "PATCH /v1/sessions/"+session.ID, `{"team":"crew"}`).Settings
	same(t, []string{changed.Expert, changed.Team}, []string{"", "crew"})
	same(t, ask[rest.Session](r, "PATCH /v1/sessions/"+session.ID, `{"team":""}`).Settings.Team, "")
	r.call("POST /v1/sessions/"+session.ID+"/runs", `{"prompt":"hi","expert":"bad"}`).fails(rest.Invalid, "bad.md:2")
}
