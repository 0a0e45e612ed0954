// Package rig opens a runtime on a test bed, with a scripted model behind every
// built-in harness.
package rig

import (
	"context"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/reinstest"
)

// deadline is generous: it is there to name the test that hangs.
const deadline = 3 * time.Minute

// A Rig is a runtime under test. Its methods fail the test on any error that is
// not the outcome of a run.
type Rig struct {
	*reins.Runtime
	Bed   *testbed.Bed
	Model *reinstest.Server
	// Ctx ends with the test, or when it has taken too long.
	Ctx context.Context

	t    testing.TB
	opts reins.Options
}

// Open opens a runtime in the bed, which is closed after the test. The built-in
// harnesses of opts.Drivers get the scripted model as their endpoint, unless
// opts.Harnesses gives them another.
func Open(t testing.TB, bed *testbed.Bed, opts reins.Options) *Rig {
	t.Helper()
	model := reinstest.NewServer()
	t.Cleanup(model.Close)
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	t.Cleanup(cancel)

	harnesses := map[string]reins.Harness{}
	maps.Copy(harnesses, opts.Harnesses)
	for _, d := range opts.Drivers {
		about := d.Describe()
		if h := harnesses[about.Name]; len(about.Command) > 0 && h.Endpoint.URL == "" {
			if h.Endpoint.URL = model.URL; h.Model == "" {
				h.Model = about.ScriptedModel
			}
			harnesses[about.Name] = h
		}
	}
	opts.Home, opts.Harnesses = bed.ReinsHome, harnesses
	return (&Rig{Bed: bed, Model: model, Ctx: ctx, t: t, opts: opts}).Another()
}

// Another opens a second runtime on the same home and model, as another process
// would, with the bed's environment as it is now.
func (r *Rig) Another() *Rig {
	r.t.Helper()
	other := *r
	other.opts.Env = r.Bed.Env
	var err error
	if other.Runtime, err = reins.Open(r.Ctx, other.opts); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() {
		if err := other.Close(); err != nil {
			r.t.Errorf("closing the runtime: %v", err)
		}
	})
	return &other
}

// Restart closes the runtime and opens another in its place, and returns s as
// that one has it.
func (r *Rig) Restart(s *reins.Session) *reins.Session {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Fatal(err)
	}
	r.Runtime = r.Another().Runtime
	return r.Find(s.ID())
}

// Find returns the session with that name or id.
func (r *Rig) Find(nameOrID string) *reins.Session {
	r.t.Helper()
	s, err := r.Session(r.Ctx, nameOrID)
	if err != nil {
		r.t.Fatal(err)
	}
	return s
}

// Begin creates a session in the bed's workspace.
func (r *Rig) Begin(settings reins.Settings) *reins.Session {
	r.t.Helper()
	s, err := r.NewSession(r.Ctx, reins.SessionOptions{Dir: r.Bed.Dir, Settings: settings})
	if err != nil {
		r.t.Fatal(err)
	}
	return s
}

// Submit queues a prompt.
func (r *Rig) Submit(s *reins.Session, p reins.Prompt) *reins.Run {
	r.t.Helper()
	run, err := s.Submit(r.Ctx, p)
	if err != nil {
		r.t.Fatal(err)
	}
	return run
}

// Ask runs a plain prompt, which must complete.
func (r *Rig) Ask(s *reins.Session, text string) Outcome {
	r.t.Helper()
	o := r.Do(s, reins.Prompt{Text: text})
	if o.Err != nil {
		r.t.Fatalf("%q: %v\n%s", text, o.Err, o)
	}
	return o
}

// Do runs a prompt to its end, whatever that is.
func (r *Rig) Do(s *reins.Session, p reins.Prompt) Outcome {
	r.t.Helper()
	return r.Finish(r.Submit(s, p))
}

// Finish waits for a run to end.
func (r *Rig) Finish(run *reins.Run) (o Outcome) {
	r.t.Helper()
	for e, err := range run.Events(r.Ctx) {
		if err != nil {
			r.t.Fatalf("%v\n%s", err, o)
		}
		o.Events = append(o.Events, e)
	}
	o.Result, o.Err = run.Result(r.Ctx)
	return o
}

// Await waits for the run's first payload of type T.
func Await[T event.Data](r *Rig, run *reins.Run) T {
	r.t.Helper()
	var seen Outcome
	for e, err := range run.Events(r.Ctx) {
		if err != nil {
			r.t.Fatalf("%v\n%s", err, seen)
		}
		if data, ok := e.Data.(T); ok {
			return data
		}
		seen.Events = append(seen.Events, e)
	}
	var none T
	r.t.Fatalf("the run ended without %s\n%s", none.Type(), seen)
	return none
}

// An Outcome is a run that has ended.
type Outcome struct {
	reins.Result
	Err    error
	Events []event.Event
}

// All returns the run's payloads of type T.
func All[T event.Data](o Outcome) (all []T) {
	for _, e := range o.Events {
		if data, ok := e.Data.(T); ok {
			all = append(all, data)
		}
	}
	return all
}

// Code returns why the run failed, or "" if it did not.
func (o Outcome) Code() event.Code {
	for _, failed := range All[event.RunFailed](o) {
		return failed.Code
	}
	return ""
}

// Notices returns the texts of the run's notices on a topic, a line each.
func (o Outcome) Notices(topic string) string {
	var text strings.Builder
	for _, n := range All[event.Notice](o) {
		if n.Topic == topic {
			text.WriteString(n.Text + "\n")
		}
	}
	return text.String()
}

// String lists the events, for a test's failure.
func (o Outcome) String() string {
	const width = 600
	var text strings.Builder
	for _, e := range o.Events {
		line, _ := e.MarshalJSON()
		_, data, _ := strings.Cut(string(line), `"data":`)
		text.WriteString("  " + e.Type() + " " + data[:min(len(data), width)] + "\n")
	}
	return text.String()
}

// LastRequest returns the latest that the model has had.
func (r *Rig) LastRequest() reinstest.Request {
	requests := r.Model.Requests()
	return requests[len(requests)-1]
}
