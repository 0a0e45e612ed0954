package pi

import (
	"context"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

func FuzzMapper(f *testing.F) {
	samples := fuzz.Samples(f, "*_test.go")
	samples = append(samples, `{"type":"extension_ui_request","id":"1","method":"select","title":"Which?","options":["a","b"],"timeout":10}
{"type":"extension_ui_request","id":"2","method":"confirm","title":"Sure?","message":"Really?"}
{"type":"extension_ui_request","id":"3","method":"notify","message":"Hello"}`)
	rig.FuzzMapper(f, samples, func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		c := New().New(cfg).(*conn)
		c.rpc = &rpc{Stream: wire.NewStream(fuzz.Process(text))}
		c.begin(ctx, sink)
		c.rpc.serve(cfg.Host, c.handle)
		return nil
	})
}
