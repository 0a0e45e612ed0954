package claude

import (
	"context"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

func FuzzMapper(f *testing.F) {
	samples := fuzz.Samples(f, "testdata/*.txtar", "*_test.go")
	samples = append(samples, `{"type":"control_request","request_id":"1","request":{"subtype":"hook_callback","input":{"tool_name":"Bash","tool_use_id":"c","tool_input":{"command":"ls"}}}}
{"type":"control_request","request_id":"2","request":{"subtype":"can_use_tool","tool_name":"AskUserQuestion","input":{"questions":[{"question":"Which?","header":"Pick","multiSelect":true,"options":[{"label":"a"}]}]}}}
{"type":"control_request","request_id":"3","request":{"subtype":"can_use_tool","tool_name":"ExitPlanMode","input":{"plan":"Rest."}}}
{"type":"control_request","request_id":"4","request":{"subtype":"elicitation","message":"Who?","requested_schema":{"properties":{"name":{"type":"string","enum":["a"]}}}}}
{"type":"control_cancel_request","request_id":"2"}`)
	rig.FuzzMapper(f, samples, func(_ context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		t := newTurn(sink)
		c := &conn{
			cfg: cfg, control: newControl(fuzz.Process(text)), events: translator{dir: cfg.Dir, namesakes: map[string]bool{}},
			approved: map[string]wire.Raw{}, awaited: t, speaking: t,
		}
		c.control.serve(cfg.Host, c.accept, c.handle)
		return t.err
	})
}
