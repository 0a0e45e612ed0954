package acp

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

func TestOpenClawFailures(t *testing.T) {
	for want, failures := range map[event.Code][]openclawFailure{
		event.CodeNeedsLogin: {
			{"auth", "401 Unauthorized"},
			{"", `No API key found for provider "a".`},
			{"", "No route-compatible authentication source is configured for openai."},
			{"", `Inline API key for provider "a" is temporarily disabled after a provider auth/billing failure.`},
		},
		event.CodeRateLimited: {{"rate_limit", "slow down"}, {"", "429 slow down"}},
		event.CodeOverloaded:  {{"server_error", "500 oops"}},
		event.CodeContextFull: {{"", "Context overflow: prompt too large for the model."}},
		event.CodeError:       {{"timeout", "Connection error."}, {"format", "400 bad request"}},
	} {
		for _, failure := range failures {
			if got := failure.explain().Code; got != want {
				t.Errorf("%+v is %s, want %s", failure, got, want)
			}
		}
	}
}

func TestSafetyOpenClawDecidesTheFinalArguments(t *testing.T) {
	c := &call{name: "write"}
	c.Paths, c.Input = []string{"shown"}, json.RawMessage(`{"path": "final"}`)
	if openclawTool(c, &toolCall{}); c.Kind != event.Edit || !slices.Equal(c.Paths, []string{"final"}) {
		t.Errorf("the call is %+v, want an edit of final", c.Tool)
	}
	if openclawTool(c, &toolCall{Output: wire.Raw(`{"patch": "real"}`)}); c.Diff != "real" {
		t.Errorf("the diff is %q, want OpenClaw's own", c.Diff)
	}
}

func TestSafetyOpenClawHubCalls(t *testing.T) {
	hub := &driver.Hub{Name: "reins", Tools: []string{"tool_call"}}
	for name, want := range map[string]bool{"reins__tool_call": true, "mcp__reins__tool_call": false, "reins__other": false, "tool_call": false} {
		if got := openclawHubCall(hub, &call{name: name}, nil).sure; got != want {
			t.Errorf("%s skips the gate: %t, want %t", name, got, want)
		}
	}
}
