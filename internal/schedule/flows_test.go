package schedule

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed"
)

func TestAFlowIsCheckedAndStartedOnce(t *testing.T) {
	agent := &asker{}
	r, s := stage(t, agent, reins.Settings{Permission: reins.Auto})
	c := New(r.Runtime)
	s.Name, s.Prompt, s.Flow = "", "", "build"
	r.Bed.WriteFile(filepath.Join(s.Dir, ".reins", "flows", "build.yaml"), `
inputs: {target: {type: string}}
steps:
  make: {harness: asker, prompt: "make ${{ inputs.target }}"}
`)
	if _, err := c.Add(r.Ctx, s); !errors.Is(err, reins.ErrInvalid) {
		t.Errorf("a flow without its input: %v", err)
	}
	s.Inputs = []byte(`{"target":"all"}`)
	s = must(c.Add(r.Ctx, s))
	f := must(c.Fire(r.Ctx, s.ID))
	equal(t, "the flow of a repeated start", must(New(r.Another().Runtime).start(r.Ctx, s, f)).Session, f.Session)
	testbed.Await(t, "the flow's end", func() bool {
		f = must(r.Schedule(r.Ctx, s.ID)).Firings[0]
		return !f.Going()
	})
	equal(t, "outcome", f.State, reins.FiringCompleted)
	equal(t, "prompts", agent.prompts.Load(), 1)
	equal(t, "flows", len(must(r.Sessions(r.Ctx, reins.SessionQuery{Group: flow.Group}))), 1)
}
