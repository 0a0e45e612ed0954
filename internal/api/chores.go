package api

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"strings"
	"sync"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/evidence"
	"github.com/reins/reins/internal/probe"
)

// probeHarness has no live form: nothing here spends the user's account unasked.
func (s *Server) probeHarness(ctx context.Context, in *struct {
	HarnessRef
	Only []driver.Feature `query:"only" doc:"Check only these features."`
}) (f feed[rest.Step], err error) {
	subject, err := s.subject(in.Name)
	if err != nil {
		return f, err
	}
	if !subject.Scriptable() {
		return f, rest.Problemf(rest.Code(event.CodeUnsupported),
			"%s cannot be put on the scripted model; `reins probe %[1]s --live` uses your account, and first says what it will spend", in.Name)
	}
	if err := cmp.Or(subject.Find(ctx), subject.Checks(in.Only)); err != nil {
		return f, err
	}
	return s.chore(in.Name, func(ctx context.Context, report func(rest.Step)) error {
		report(rest.Step{Type: rest.Progress, Text: "Probing " + in.Name + " on the scripted model"})
		_, err := subject.Scripted(ctx, probe.Options{Only: in.Only, Found: func(found evidence.Finding) {
			report(rest.Step{Type: rest.Found, Finding: &found})
		}})
		return err
	}), nil
}

func (s *Server) installHarness(_ context.Context, in *HarnessRef) (f feed[rest.Step], err error) {
	subject, err := s.subject(in.Name)
	if err != nil {
		return f, err
	}
	if subject.About.Package.Name == "" {
		return f, rest.Problemf(rest.Code(event.CodeUnsupported), "Reins has no npm package to install for %s. %s",
			in.Name, cmp.Or(subject.About.Install, "Install it as its maker says."))
	}
	return s.chore(in.Name, func(ctx context.Context, report func(rest.Step)) error {
		return s.Runtime.Install(ctx, in.Name, progressWriter(report))
	}), nil
}

// A progressWriter reports each line. It must be given whole ones.
type progressWriter func(rest.Step)

func (report progressWriter) Write(lines []byte) (int, error) {
	for line := range strings.Lines(string(lines)) {
		report(rest.Step{Type: rest.Progress, Text: strings.TrimRight(line, "\r\n")})
	}
	return len(lines), nil
}

// chore makes a feed of work on a harness, which stops if its reader leaves.
// Report may be called from any goroutine until work returns.
func (s *Server) chore(harness string, work func(ctx context.Context, report func(rest.Step)) error) feed[rest.Step] {
	return feed[rest.Step]{values: func(ctx context.Context) iter.Seq2[rest.Step, error] {
		return func(yield func(rest.Step, error) bool) {
			if _, busy := s.chores.LoadOrStore(harness, nil); busy {
				yield(rest.Step{}, rest.Problemf(rest.Busy, "%s is being probed or installed; wait for that to end", harness))
				return
			}
			var mu sync.Mutex
			wanted := true
			send := func(step rest.Step, err error) {
				mu.Lock()
				defer mu.Unlock()
				wanted = wanted && yield(step, err)
			}
			err := work(ctx, func(step rest.Step) { send(step, nil) })
			s.chores.Delete(harness)
			if _, coded := errors.AsType[*reins.Error](err); err != nil && !coded { // the fault is not the server's
				err = &reins.Error{Code: event.CodeError, Message: err.Error()}
			}
			send(rest.Step{Type: rest.Done}, err)
		}
	}}
}
