//go:build unix

package flow

import (
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/reins/reins"
)

func TestAListSkimsToTheSameSummariesAndOutlastsABrokenFlow(t *testing.T) {
	r := newRig(t)
	const long = "a: {prompt: say a}, b: {needs: [a], prompt: say b}, c: {needs: [b], prompt: say c}, d: {needs: [c], prompt: say d}"
	completed := r.until(r.start("steps: {"+long+"}"), Completed)
	waiting := r.start("steps: {" + long + ", ok: {needs: [d], approval: Well}}")
	r.until(waiting, Waiting)
	r.reopen()
	interrupted := r.until(waiting, Interrupted)
	broken, err := r.rt.NewSession(t.Context(), reins.SessionOptions{Dir: r.dir, Group: Group, Memo: []byte("{")})
	must(t, err)

	flows, err := r.List(t.Context(), reins.SessionQuery{})
	must(t, err)
	if len(flows) != 3 || flows[0].ID != broken.ID() || !strings.Contains(flows[0].Error, "cannot be read") {
		t.Fatalf("got %+v, want the broken flow and two more", flows)
	}
	if diff := gocmp.Diff([]Summary{interrupted.Summary, completed.Summary}, flows[1:]); diff != "" {
		t.Errorf("summaries (-read +skimmed):\n%s", diff)
	}
	unfinished, err := r.Unfinished(t.Context())
	must(t, err)
	has := func(id string) bool {
		return slices.ContainsFunc(unfinished, func(s Summary) bool { return s.ID == id })
	}
	if !has(interrupted.ID) || has(completed.ID) {
		t.Errorf("got %+v, want the interrupted flow and not the completed", unfinished)
	}
}
