package driver

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestScopeReleasesAllInReverseOnce(t *testing.T) {
	var s Scope
	var got []string
	stuck, lost := errors.New("stuck"), errors.New("lost")
	for _, r := range []struct {
		name string
		err  error
	}{{"folder", lost}, {"process", nil}, {"goodbye", stuck}} {
		s.Defer(func(context.Context) error {
			got = append(got, r.name)
			return r.err
		})
	}
	if err := s.Close(t.Context()); !errors.Is(err, stuck) || !errors.Is(err, lost) {
		t.Errorf("Close() = %v, want both errors", err)
	}
	if err := s.Close(t.Context()); err != nil {
		t.Errorf("second Close() = %v, want nil", err)
	}
	if want := []string{"goodbye", "process", "folder"}; !slices.Equal(got, want) {
		t.Errorf("released %v, want %v", got, want)
	}
}

func TestDeferOnAClosingScopeReleasesAtOnce(t *testing.T) {
	var s Scope
	var got error
	s.Defer(func(context.Context) error {
		s.Defer(func(ctx context.Context) error {
			got = ctx.Err()
			return nil
		})
		return nil
	})
	if err := s.Close(t.Context()); err != nil || !errors.Is(got, context.Canceled) {
		t.Errorf("Close() = %v, and the late release saw %v; want nil and a cancelled context", err, got)
	}
}

func TestScopeLosesNothingWhileClosing(t *testing.T) {
	var s Scope
	var released atomic.Int32
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() {
			s.Defer(func(context.Context) error {
				released.Add(1)
				return nil
			})
			if i == 50 {
				_ = s.Close(t.Context())
			}
		})
	}
	wg.Wait()
	if got := released.Load(); got != 100 {
		t.Errorf("released %d, want 100", got)
	}
}

func TestPrepare(t *testing.T) {
	// A step is written as its feature, followed by those it needs.
	for name, c := range map[string]struct {
		steps         []string
		want, wantErr string
	}{
		"in the order given":        {[]string{"b", "a", "c"}, "b a c -c -a -b", ""},
		"after what it needs":       {[]string{"a b", "b c", "c", "d"}, "c b a d -d -a -b -c", ""},
		"after every step of it":    {[]string{"b", "a b", "b"}, "b b a -a -b -b", ""},
		"needs that have no step":   {[]string{"a x a"}, "a -a", ""},
		"a cycle":                   {[]string{"a b", "b a", "c"}, "c -c", "a waits on features that need each other"},
		"a half-failed preparation": {[]string{"a", "fail", "b"}, "a fail -fail -a", "no room"},
	} {
		t.Run(name, func(t *testing.T) {
			var log []string
			var steps []Step
			for _, text := range c.steps {
				names := strings.Fields(text)
				step := Step{Feature: Feature(names[0]), Prepare: func(_ context.Context, s *Scope) error {
					log = append(log, names[0])
					s.Defer(func(context.Context) error {
						log = append(log, "-"+names[0])
						return nil
					})
					if names[0] == "fail" {
						return errors.New("no room")
					}
					return nil
				}}
				for _, need := range names[1:] {
					step.Needs = append(step.Needs, Feature(need))
				}
				steps = append(steps, step)
			}
			var s Scope
			err := errors.Join(s.Prepare(t.Context(), steps...), s.Close(t.Context()))
			if (err == nil) != (c.wantErr == "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("error = %v, want %q", err, c.wantErr)
			}
			if got := strings.Join(log, " "); got != c.want {
				t.Errorf("order = %q, want %q", got, c.want)
			}
		})
	}
}
