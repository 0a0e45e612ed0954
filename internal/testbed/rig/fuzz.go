package rig

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/fuzz"
	"github.com/reins/reins/internal/wellformed"
	"github.com/reins/reins/internal/wire"
)

// A Play gives a driver's mapper the text as a harness's output in one turn, and
// returns what Prompt would.
type Play func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error

// FuzzMapper fuzzes play as a turn in the real core. Whatever the text, the log must
// be sound. Every action is denied, so that none of the text is acted on.
func FuzzMapper(f *testing.F, samples []string, play Play) {
	f.Helper()
	bed := testbed.New(f)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), "checkpoints = false\n")
	p := &player{play: play}
	r := Open(f, bed, reins.Options{Drivers: []driver.Driver{p}})
	settings := reins.Settings{Harness: p.Describe().Name, Deny: []string{"read", "edit", "shell", "fetch", "other"}, Raw: true}
	fuzz.JSON(f, samples, func(t *testing.T, text string) {
		r := r.For(t)
		p.text, p.played = text, false
		s := r.Begin(settings)
		if o := r.Do(s, reins.Prompt{Text: "go"}); !p.played {
			t.Fatalf("the turn was not played:\n%s", o)
		}
		r.CheckAndDelete(s)
	})
}

// For returns the rig as one input of a fuzzer uses it.
func (r *Rig) For(t *testing.T) *Rig {
	inner := *r
	inner.t, inner.Ctx = t, t.Context()
	return &inner
}

// CheckAndDelete fails the test unless each run of the session is well-formed, and
// all that is derived from its log can be read and sent.
func (r *Rig) CheckAndDelete(s *reins.Session) {
	r.t.Helper()
	sendable := func(v any, err error) {
		r.t.Helper()
		if err == nil {
			_, err = wire.Marshal(v)
		}
		if err != nil {
			r.t.Errorf("%T: %v", v, err)
		}
	}
	runs := map[string][]event.Event{}
	for e, err := range s.Events(r.Ctx, 0) {
		if sendable(e, err); e.Run != "" {
			runs[e.Run] = append(runs[e.Run], e)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		if err := wellformed.Run(runs[id]); err != nil {
			r.t.Errorf("%v\n%s", err, Outcome{Events: runs[id]})
		}
	}
	sendable(s.Messages(r.Ctx))
	sendable(s.Info(r.Ctx))
	sendable(s.Usage(r.Ctx))
	sendable(r.Usage(r.Ctx, reins.UsageQuery{}))
	sendable(r.Quotas(r.Ctx))
	sendable(nil, s.Delete(r.Ctx))
}

// A player is a driver whose turns are plays of one text.
type player struct {
	play   Play
	text   string
	played bool
}

func (*player) Describe() driver.Description {
	return driver.Description{Name: "player", Service: true}
}

func (*player) Probe(context.Context, driver.Harness) driver.Status {
	return driver.Status{State: driver.Ready}
}

func (p *player) New(cfg driver.Config) driver.Conn { return playing{p, cfg} }

type playing struct {
	*player
	cfg driver.Config
}

func (playing) Open(context.Context, string) error { return nil }

func (p playing) Prompt(ctx context.Context, t *driver.Turn) error {
	p.played = true
	return p.play(ctx, p.cfg, t.Sink, p.text)
}
