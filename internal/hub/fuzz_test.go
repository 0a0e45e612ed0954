package hub

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testbed/fuzz"
)

func FuzzDispatch(f *testing.F) {
	d := &Desk{Toolbox: NewToolbox(nil, nil, nil)}
	d.Terms.NoReader = true
	samples := []string{
		`{"tool":"file_read","args":{"path":"f","offset":null}}`,
		`{"name":"mcp__reins__File-Search","arguments":"{\"pattern\":\"x\"}"}`,
		`"{\"tool\":\"history_search\",\"query\":\"x\"}"`,
		`{"tool":"agent_start","args":{"prompt":"go","background":true}}`,
		`{"tool":"plan_update","steps":[{"text":"rest","status":"pending"}]}`,
		`{"tool":"ask_user","args":{"questions":[{"question":"Which?","options":[{"label":"a"}]}]}}`,
		`{"tool":"histroy_read","args":""}`,
	}
	fuzz.JSON(f, samples, func(t *testing.T, text string) {
		for _, listed := range []string{dispatcher, readOnlyDispatcher} {
			r, err := d.dispatch(t.Context(), listed, json.RawMessage(text))
			if err != nil {
				if advice := err.Error(); !strings.Contains(advice, "; ") && !strings.Contains(advice, "The schema of") {
					t.Errorf("%q does not say how to put the call right", advice)
				}
				continue
			}
			if listed == readOnlyDispatcher && !r.entry.ReadOnly {
				t.Errorf("%s reached %s", listed, r.name)
			}
			var values map[string]any
			if err := json.Unmarshal(r.args, &values); err != nil || r.entry.schema().Check(values) != nil {
				t.Errorf("%s would get %s, which does not fit (%v)", r.name, r.args, err)
			}
			// The log shows the name and the arguments, so they must be the whole call.
			plain, _ := json.Marshal(r.name) // any string can be
			again, err := d.dispatch(t.Context(), listed, json.RawMessage(`{"tool":`+string(plain)+`,"args":`+string(r.args)+`}`))
			if err != nil || again.entry != r.entry || string(again.args) != string(r.args) {
				t.Errorf("%s %s, spelt out, is %s %s (%v)", r.name, r.args, again.name, again.args, err)
			}
		}
	})
}
