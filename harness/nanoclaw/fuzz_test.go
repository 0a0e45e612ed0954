package nanoclaw

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed/rig"
)

func FuzzMapper(f *testing.F) {
	samples := []string{
		`{"text":"one"}` + "\n" + `{"text":"Error: API Error: 429 slow down"}`,
		`{"text":"one"}` + "\n" + `{"text":"` + displacedReply + `"}`,
	}
	rig.FuzzMapper(f, samples, func(_ context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		ours, daemon := net.Pipe()
		x := listen(ours, cfg.Host, sink)
		_, _ = io.WriteString(daemon, text) // we may hang up first
		_ = daemon.Close()
		<-x.done
		return failure(*x.last.Load())
	})
}
