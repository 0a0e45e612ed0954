package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/harness/claude"
	"github.com/reins/reins/internal/resets"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/reinstest"
)

// A witness passes on the first that its driver says of a turn's failure.
type witness struct {
	driver.Driver
	heard chan error
}

func (w witness) New(cfg driver.Config) driver.Conn { return witnessConn{w.Driver.New(cfg), w.heard} }

type witnessConn struct {
	driver.Conn
	heard chan error
}

func (c witnessConn) Prompt(ctx context.Context, t *driver.Turn) error {
	sink, turn := witnessSink{t.Sink, make(chan error, 1)}, *t
	turn.Sink = sink
	err := c.Conn.Prompt(ctx, &turn)
	sink.note(err)
	c.heard <- <-sink.first
	return err
}

type witnessSink struct {
	driver.Sink
	first chan error
}

func (s witnessSink) note(err error) {
	select {
	case s.first <- err:
	default:
	}
}

func (s witnessSink) Retrying(cause *driver.Error, wait time.Duration) {
	s.note(cause)
	s.Sink.Retrying(cause, wait)
}

func TestClaudeSubscriberLearnsWhenItsLimitResets(t *testing.T) {
	d := claude.New()
	testbed.Real(t, d)
	t.Parallel()
	model := reinstest.NewServer()
	defer model.Close()
	w := witness{d, make(chan error, 1)}
	subscribed := reins.Harness{Driver: "claude", Env: d.Describe().Fixture.Subscriber(model.URL)}
	r := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{w}, Harnesses: map[string]reins.Harness{"max": subscribed}})

	const wait = 50 * time.Hour
	model.Script(reinstest.UsageLimit(wait))
	began := time.Now().Truncate(time.Second)
	o := r.Do(r.Begin(reins.Settings{Harness: "max"}), reins.Prompt{Text: "go on"})
	quotas := rig.All[event.QuotaUpdated](o)
	if o.Code() != event.CodeRateLimited || len(quotas) != 1 {
		t.Fatalf("want a rate limit and one quota:\n%s", o)
	}
	cause, _ := errors.AsType[*driver.Error](<-w.heard)
	if cause.Resets.Before(began.Add(wait)) || cause.Resets.After(time.Now().Add(wait)) {
		t.Errorf("it resets at %v, want %v from now", cause.Resets, wait)
	}
	if got := quotas[0].Windows[0]; got.Name != "5-hour" || *got.Used != 1 || !got.Resets.Equal(cause.Resets) {
		t.Errorf("the quota is not used up until %v:\n%s", cause.Resets, o)
	}
}

// Each failure comes in mid-turn, after an edit.
func TestLimitsAreKnownAtOnce(t *testing.T) {
	const wait = 45 * time.Second
	failures := []struct {
		name string
		step reinstest.Step
		code event.Code
		// resets is how long it lasts, as those harnesses tell.
		resets time.Duration
		toldBy []string
	}{
		{"429", reinstest.Fail(429).RetryAfter(wait), event.CodeRateLimited, wait, []string{"claude", "gemini", "opencode", "pi", "copilot", "grok", "kimi", "qwen"}},
		{"usage limit", reinstest.UsageLimit(time.Hour), event.CodeRateLimited, time.Hour, []string{"claude", "codex", "gemini", "opencode", "pi", "copilot", "kimi"}},
		{"529", reinstest.Fail(529), event.CodeOverloaded, 0, nil},
		{"503", reinstest.Fail(503).RetryAfter(wait), event.CodeOverloaded, wait, []string{"claude", "gemini", "opencode", "kimi"}},
		{"401", reinstest.Fail(401), event.CodeNeedsLogin, 0, nil},
	}
	// A slow harness has its errors checked in its own package, where it is started anyway.
	quick := slices.DeleteFunc(testbed.Scriptable(harness.All()), func(d driver.Driver) bool { return d.Describe().SlowStart })
	onThese(t, quick, func(t *testing.T, d driver.Driver) {
		name, w := d.Describe().Name, witness{d, make(chan error, 1)}
		limits := reins.Limits{Retry: time.Nanosecond, Start: 2 * time.Minute}
		r := rig.Open(t, testbed.New(t), reins.Options{Drivers: []driver.Driver{w}, Limits: limits})
		s := r.Begin(reins.Settings{Harness: name, Permission: reins.Auto})
		for i, f := range failures {
			r.Model.Reset()
			r.Model.Script(reinstest.Write(r.Bed.Path(fmt.Sprint(i)), "edit\n"), f.step)
			before, began := len(r.Model.Requests()), time.Now()
			o := r.Do(s, reins.Prompt{Text: "go on"})
			if o.Code() != f.code {
				t.Fatalf("%s: the run ended with %q, want %q\n%s", f.name, o.Code(), f.code, o)
			}
			cause, ok := errors.AsType[*driver.Error](<-w.heard)
			if !ok || cause.Code != f.code {
				t.Fatalf("%s: the driver first said %+v, want %q", f.name, cause, f.code)
			}
			// Codex would repeat a request in silence, but for its driver's settings.
			if failed := len(r.Model.Requests()) - before - 1; failed > 1 && f.resets > 0 && name == "codex" {
				t.Errorf("%s: it made %d requests in vain", f.name, failed)
			}
			end := resets.Of(cause, time.Now())
			// Harnesses round down to the second, and lengthen a pause by up to a quarter.
			earliest, latest := began.Add(f.resets-time.Second), time.Now().Add(f.resets*5/4)
			if told := slices.Contains(f.toldBy, name); (told || !end.IsZero()) && (end.Before(earliest) || end.After(latest)) {
				t.Errorf("%s: it resets at %v, want %v from now: %v", f.name, end, f.resets, cause)
			}
		}
	})
}
