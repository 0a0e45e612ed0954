//go:build unix

package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/flow"
)

const greetFlow = `
inputs: {who: {type: string, enum: [ann, bob]}}
steps:
  signoff: {approval: "Greet ${{ inputs.who }}?"}
  greet: {needs: [signoff], prompt: "echo Hello, ${{ inputs.who }}"}
output: ${{ steps.greet.text }}
`

func TestFlowsAreListedWithTheirInputsAndProblems(t *testing.T) {
	r := newRig(t)
	r.WriteFile(".reins/flows/a.yaml", greetFlow)
	r.WriteFile(".reins/flows/b.yaml", "steps:\n  one: {promt: hi}\n")
	r.WriteFile(".reins/flows/c.yaml", "steps:\n  one: {command: [ls]}\n")
	files := ask[rest.List[rest.FlowFile]](r, "GET /v1/flows?dir="+r.Dir, "").Items
	who := files[0].Inputs[0]
	same(t, fmt.Sprintf("%s %v %s", who.Name, who.Required, who.Choices), `who true ["ann" "bob"]`)
	same(t, files[1].Problems[0].Line, 2)
	same(t, []bool{files[0].NeedsTrust, files[2].NeedsTrust}, []bool{false, true})
	for name, cause := range map[string]string{"a": "who", "b": "b.yaml:2", "c": "trust"} {
		r.call("POST /v1/flow-runs", fmt.Sprintf(`{"flow":%q,"dir":%q}`, name, r.Dir)).fails(rest.Invalid, cause)
	}
	r.call("GET /v1/flow-runs/ses_absent", "").fails(rest.NotFound)
}

func TestAFlowIsStartedOnceCancelledAndResumed(t *testing.T) {
	r := newRig(t)
	r.WriteFile(".reins/flows/greet.yaml", greetFlow)
	start := func(who, key string) string {
		body := fmt.Sprintf(`{"flow":"greet","dir":%q,"inputs":{"who":%q}}`, r.Dir, who)
		return ask[flow.State](r, "POST /v1/flow-runs", body, "Idempotency-Key", key).ID
	}
	ann, bob := start("ann", "one"), start("bob", "two")
	same(t, start("ann", "one"), ann)
	r.awaitInbox(2)
	first := ask[rest.List[flow.Summary]](r, "GET /v1/flow-runs?limit=1", "")
	last := ask[rest.List[flow.Summary]](r, "GET /v1/flow-runs?limit=1&cursor="+first.Next, "")
	same(t, map[string]string{first.Items[0].ID: "", last.Items[0].ID: last.Next}, map[string]string{ann: "", bob: ""})

	r.call("POST /v1/flow-runs/"+ann+"/resume", "").fails(rest.Busy)
	r.call("POST /v1/sessions/"+ann+"/runs", `{"prompt":"hi"}`).fails(rest.Invalid, "is a flow")
	for _, id := range []string{ann, bob} {
		r.call("POST /v1/flow-runs/"+id+"/cancel", "").is(http.StatusNoContent)
		same(t, ask[flow.State](r, "GET /v1/flow-runs/"+id, "").Status, flow.Cancelled)
	}
	resumed := ask[flow.State](r, "POST /v1/flow-runs/"+ann+"/resume", "")
	r.call("POST /v1/sessions/"+ann+"/requests/"+r.awaitInbox(1)[0].Request.ID, `{"decision":"accept"}`).is(http.StatusNoContent)
	r.await("/v1/sessions/" + ann + "/runs/" + resumed.Run)
	same(t, ask[flow.State](r, "GET /v1/flow-runs/"+ann, "").Text, "Hello, ann")
}
