package antigravity

import (
	"context"
	"strings"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
)

func FuzzMapper(f *testing.F) {
	const sample = `{"event":"init","conversation_id":"c","init":{"model":"neon"}}
{"event":"step_update","step_update":{"step_index":1,"state":"ACTIVE","step_type":"tool","tool_name":"run_command","tool_info":{"parameters":{"CommandLine":"make","Cwd":"/w"}}}}
{"event":"step_update","step_update":{"step_index":1,"state":"ERROR","step_type":"tool","tool_info":{"error":{"message":"permission check failed for command"}}}}
{"event":"step_update","step_update":{"step_index":2,"state":"DONE","step_type":"tool","tool_name":"write_to_file","tool_info":{"parameters":{"TargetFile":"/w/f"},"output":"done"}}}
{"event":"step_update","step_update":{"step_index":3,"state":"ACTIVE","step_type":"agent_response","text_delta":"o"}}
{"event":"step_update","step_update":{"step_index":3,"state":"DONE","step_type":"agent_response","text_delta":"k","usage":{"input_tokens":100,"cache_read_tokens":30,"output_tokens":10,"total_tokens":110}}}
{"event":"result","result":{"status":"SUCCESS","response":"ok","denied_actions":[{"action":"command","display_name":"RunCommand"}],"usage":{"input_tokens":1000,"output_tokens":100,"total_tokens":1100}}}`
	failed := strings.Replace(sample, `"SUCCESS"`, `"ERROR","error":"authentication failed","finished_reason":"print_timeout"`, 1)
	rig.FuzzMapper(f, []string{sample, failed}, func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		cfg.Harness.Start = func(context.Context, driver.Command) (driver.Process, error) { return fuzz.Process(text), nil }
		return (&headless{cfg: cfg, version: firstWithStdin}).run(ctx, &driver.Turn{Sink: sink}, newMapper(sink), "go", false)
	})
}
