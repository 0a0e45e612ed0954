//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

func TestConversationToursTheHarnessesAProcessATurn(t *testing.T) {
	needAll(t)
	t.Parallel()
	u, model := withModel(t)
	legs := route(builtIn(), len(builtIn())+1)
	tour(t, u.Bed, model, legs, func(harness, prompt string) []event.HarnessSwitched {
		o := u.complete("--harness", harness, "--allow", "edit", prompt)
		u.AwaitNoProcesses()
		return all[event.HarnessSwitched](o)
	})
	if got := all[event.RunCompleted](u.log()); len(got) != len(legs) {
		t.Errorf("the log holds %d completed runs, want %d", len(got), len(legs))
	}
}

func TestConversationToursTheHarnessesInOneProcess(t *testing.T) {
	needAll(t)
	t.Parallel()
	r := rig.Open(t, testbed.New(t), reins.Options{Drivers: harness.All()})
	legs := route(regulars(), 2*len(regulars()))
	s := r.Begin(reins.Settings{Harness: legs[0].To})
	tour(t, r.Bed, r.Model, legs, func(harness, prompt string) []event.HarnessSwitched {
		o := r.Do(s, reins.Prompt{Text: prompt, Settings: reins.Settings{Harness: harness, Allow: []string{"edit"}}})
		must(t, o.Err)
		return rig.All[event.HarnessSwitched](o)
	})
}

func needAll(t *testing.T) {
	for _, d := range builtIn() {
		testbed.Real(t, d)
	}
}

// route returns n legs that go round the harnesses, and then round again.
func route(drivers []driver.Driver, n int) (legs []event.HarnessSwitched) {
	for i := range n {
		leg := event.HarnessSwitched{
			To: drivers[i%len(drivers)].Describe().Name, Turns: min(i, len(drivers)-1), Resumed: i >= len(drivers),
		}
		if i > 0 {
			leg.From = legs[i-1].To
		}
		legs = append(legs, leg)
	}
	return legs
}

// tour runs a turn on each leg, in which the model writes a file and answers, and
// judges by what the model is sent.
func tour(t *testing.T, bed *testbed.Bed, model *reinstest.Server, legs []event.HarnessSwitched, turn func(harness, prompt string) []event.HarnessSwitched) {
	once := []string{"rule-for-agents", "rule-for-claude", "rule-for-gemini"}
	for i, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
		bed.WriteFile(name, once[i]+"\n")
	}
	visits := map[string]int{}
	for i, leg := range legs {
		prompt, answer, file := fmt.Sprintf("question-%02d", i), fmt.Sprintf("reply-%02d", i), fmt.Sprint("file-", i)
		model.Script(reinstest.Write(bed.Path(file), "written\n"), reinstest.Say(answer))
		switches := turn(leg.To, prompt)
		if i > 0 && !slices.Equal(switches, legs[i:i+1]) {
			t.Errorf("got the switches %+v, want %+v", switches, leg)
		}
		if !bed.Exists(file) {
			t.Errorf("leg %d: %s did not write its file", i, leg.To)
		}

		requests := model.Requests()[2*i:]
		if len(requests) != 2 {
			t.Fatalf("leg %d: %s made %d requests, want 2", i, leg.To, len(requests))
		}
		once = append(once, prompt)
		for _, request := range requests {
			for _, word := range once {
				if n := request.Count(word); n != 1 {
					t.Errorf("leg %d: %s sent %s %d times, want once", i, leg.To, word, n)
				}
			}
		}
		once = append(once, answer)

		// A handover carries tool calls as text: only a native session has them as calls.
		if got := calls(requests[0]); got != visits[leg.To] {
			t.Errorf("leg %d: %s sent %d earlier tool calls, want its own %d", i, leg.To, got, visits[leg.To])
		}
		visits[leg.To]++
	}
}

func calls(r reinstest.Request) (n int) {
	for _, m := range r.Messages {
		n += len(m.Calls)
	}
	return n
}
