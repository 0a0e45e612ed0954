package codex

import (
	"context"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

func FuzzMapper(f *testing.F) {
	samples := fuzz.Samples(f, "testdata/*.txtar")
	samples = append(samples, `{"method":"turn/started","params":{"threadId":"main","turn":{"id":"t"}}}
{"id":1,"method":"item/commandExecution/requestApproval","params":{"threadId":"main","itemId":"c","command":"ls","cwd":"/w"}}
{"id":2,"method":"item/tool/requestUserInput","params":{"questions":[{"id":"q","question":"Which?","options":[{"label":"a"}]}]}}
{"id":3,"method":"mcpServer/elicitation/request","params":{"mode":"form","message":"Who?","requestedSchema":{"properties":{"name":{"type":"string"}}}}}
{"method":"serverRequest/resolved","params":{"requestId":2}}
{"method":"account/rateLimits/updated","params":{"rateLimits":{"limitId":"codex","primary":{"usedPercent":100,"windowDurationMins":300,"resetsAt":4000000000}}}}`)
	rig.FuzzMapper(f, samples, func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		c, t := New().New(cfg).(*conn), newTurn(ctx, sink)
		c.bind("main", "")
		c.expect(t)
		c.server.RPC = wire.NewRPC(fuzz.Process(text), c.handle)
		c.server.Serve(cfg.Host, c.server.Dispatch)
		t.end(c.server.Err())
		return <-t.ended
	})
}
