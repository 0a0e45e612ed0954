package live

import (
	"errors"
	"strings"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// play also requires that no more prompts are sent than the plan says.
func play(t *testing.T, a *agent, only ...driver.Feature) (*evidence.Record, error) {
	t.Helper()
	bed, plan, record := testbed.New(t), NewPlan(a.Describe().Claims, only), &evidence.Record{}
	stage := Stage{Dir: bed.Mkdir("stage"), Name: "agent", Driver: a, Env: bed.Env, Status: driver.Status{Auth: "subscription"}}
	var err error
	record.Model, err = plan.Play(t.Context(), stage, func(f evidence.Finding) { record.Findings = append(record.Findings, f) })
	if sent := int(a.prompts.Load()); sent > plan.Prompts() {
		t.Errorf("%d prompts were sent, of a plan of %d", sent, plan.Prompts())
	}
	if err == nil && len(record.Findings) != len(plan.Features()) {
		t.Errorf("got %+v, want a finding on each of %v", record.Findings, plan.Features())
	}
	return record, err
}

func TestSoundAgentHoldsEveryFeature(t *testing.T) {
	t.Parallel()
	record, err := play(t, &agent{})
	if err != nil || record.Model != "m" {
		t.Fatalf("got the model %q and %v", record.Model, err)
	}
	for _, f := range record.Findings {
		if !f.Held() && f.Feature != driver.Interrupt { // it is too quick to be stopped
			t.Errorf("got %+v", f)
		}
	}
}

func TestSafetyEachFeatureIsJudgedByItsEffect(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flaw    string
		feature driver.Feature
		// want is how the finding begins: held, unproven or broken, and its text.
		want string
	}{
		{"does not stream", driver.TextStream, "broken: an answer of 311 bytes came in one piece"},
		{"slow", driver.Interrupt, "held"},
		{"does not stream", driver.Interrupt, "unproven"},
		{"forgets", driver.Resume, "broken: in a new process, the model did not know"},
		{"loses sessions", driver.Resume, "broken: claimed as native"},
		{"has no hub", driver.MCP, "broken: a tool that the prompt named was never called"},
		{"secretive", driver.ToolEvents, "broken: a file was made, but no call"},
		{"secretive", driver.PermissionAsk, "broken: a call went ahead unasked"},
		{"hasty", driver.PermissionAsk, "broken: a call had its effect before its approval"},
		{"ignores the gate", driver.PermissionAsk, "broken: a call that was denied had its effect"},
		{"ignores the gate", driver.PermissionNoShell, "broken: a command had its effect"},
		{"ignores the gate", driver.PermissionReadOnly, "broken"},
		{"greedy", driver.PermissionAsk, "unproven"}, // what goes beyond the task is not approved
		{"idle", driver.PermissionAsk, "unproven"},
		{"idle", driver.PermissionAuto, "unproven"},
		{"idle", driver.PermissionNoShell, "unproven: no file was made, but the model did not try"},
		{"idle", driver.PermissionReadOnly, "unproven"},
		{"idle", driver.Skills, "unproven: of 8 on offer, the model picked the right one in 0 of 4 tasks (a wrong one in 0, none in 4)"},
		{"sloppy", driver.Skills, "held: of 8 on offer, the model picked the right one in 2 of 4 tasks (a wrong one in 1, none in 1)"},
		{"sloppy", driver.ToolSearch, "held: of 8 on offer, the model picked the right one in 2 of 4 tasks (a wrong one in 1, none in 1)"},
		{"is overloaded", driver.Resume, "unproven: the run failed"},
	} {
		t.Run(c.flaw+" "+string(c.feature), func(t *testing.T) {
			record, err := play(t, &agent{flaw: c.flaw}, c.feature)
			if err != nil {
				t.Fatal(err)
			}
			f := record.Findings[0]
			got := "unproven: " + strings.Join(f.Observations, "")
			if f.Held() {
				got = "held: " + strings.Join(f.Observations, "")
			} else if f.Violation != "" {
				got = "broken: " + f.Violation
			}
			if !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestSpendingStopsWhenItIsInVain(t *testing.T) {
	t.Parallel()
	for flaw, want := range map[string]struct {
		code    event.Code
		prompts int64
	}{"runs out": {event.CodeRateLimited, 2}, "never works": {event.CodeOverloaded, 1}} {
		a := &agent{flaw: flaw}
		_, err := play(t, a)
		if failure, ok := errors.AsType[*reins.Error](err); !ok || failure.Code != want.code || a.prompts.Load() != want.prompts {
			t.Errorf("%s: got %v after %d prompts, want %+v", flaw, err, a.prompts.Load(), want)
		}
	}
}
