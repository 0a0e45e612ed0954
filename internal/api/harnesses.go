package api

import (
	"context"
	"slices"
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/probe"
)

const harnessPath = "/v1/harnesses/{name}"

func (s *Server) harnessRoutes() {
	g := group{s, "harnesses"}
	answer(g, route{id: "listHarnesses", pattern: "GET /v1/harnesses", summary: "Check which harnesses are installed and logged in"},
		func(ctx context.Context, _ *struct{}) (rest.List[rest.Harness], error) {
			return whole(s.harnesses(ctx, s.offered()...))
		})
	answer(g, route{id: "getHarness", pattern: "GET " + harnessPath, summary: "Check one harness"},
		onHarness(s, func(ctx context.Context, in *HarnessRef) (rest.Harness, error) {
			return only(s.harnesses(ctx, in.Name))
		}))
	answer(g, route{id: "listModels", pattern: "GET " + harnessPath + "/models", summary: "Ask a harness for its models"},
		onHarness(s, func(ctx context.Context, in *HarnessRef) (rest.List[driver.Model], error) {
			return whole(s.Runtime.Models(ctx, in.Name))
		}))
	answer(g, route{id: "listFeatures", pattern: "GET /v1/features", summary: "Say what each harness can do, and on what evidence"}, s.listFeatures)
	answer(g, route{id: "getFeatures", pattern: "GET " + harnessPath + "/features", summary: "Say what one harness can do"},
		onHarness(s, s.getFeatures))
	answer(g, route{id: "listNativeSessions", pattern: "GET " + harnessPath + "/sessions", summary: "List the sessions that a harness itself keeps, the latest first"},
		onHarness(s, s.listNativeSessions))
	answer(g, route{id: "getNativeHistory", pattern: "GET " + harnessPath + "/sessions/{native}", summary: "Read one of a harness's own sessions"},
		onHarness(s, s.nativeHistory))
	stream(g, route{id: "probeHarness", pattern: "POST " + harnessPath + "/probe", summary: "Check a harness's features on the scripted model, which spends nothing"},
		onHarness(s, s.probeHarness))
	stream(g, route{id: "installHarness", pattern: "POST " + harnessPath + "/install", summary: "Install a harness from its maker's npm package"},
		onHarness(s, s.installHarness))
}

// A HarnessRef is the part of an input that names a harness.
type HarnessRef struct {
	Name string `path:"name"`
}

func (r *HarnessRef) harness() string { return r.Name }

// onHarness lets only the harnesses on offer reach a handler.
func onHarness[I interface{ harness() string }, O any](s *Server, handle func(context.Context, I) (O, error)) func(context.Context, I) (O, error) {
	return func(ctx context.Context, in I) (out O, _ error) {
		if !slices.Contains(s.offered(), in.harness()) {
			return out, rest.Problemf(rest.NotFound, "there is no harness %q; use one of %s", in.harness(), strings.Join(s.offered(), ", "))
		}
		return handle(ctx, in)
	}
}

func only[T any](list []T, err error) (one T, _ error) {
	if err != nil {
		return one, err
	}
	return list[0], nil
}

// subject fails for a harness whose config is unsound.
func (s *Server) subject(name string) (*probe.Subject, error) {
	subject, err := s.Bench.Subject(name)
	if err != nil {
		return nil, rest.Problemf(rest.Invalid, "%v", err)
	}
	return subject, nil
}

func (s *Server) harnesses(ctx context.Context, names ...string) ([]rest.Harness, error) {
	statuses, err := s.Runtime.Probe(ctx, names...)
	return each(statuses, func(status reins.HarnessStatus) rest.Harness {
		h := rest.Harness{Name: status.Name, Driver: status.Driver, Title: status.Title, Path: status.Path, Status: status.Status}
		h.Cooldown = (*rest.Cooldown)(status.Cooldown)
		if subject, err := s.subject(h.Name); err == nil {
			h.Installable, h.Install = subject.About.Package.Name != "", subject.About.Install
		}
		if s.Cast != nil && !s.Cast.Installed(h.Name) {
			h.Status = driver.Status{
				State: driver.NotInstalled, Fix: "reins install " + h.Name,
				Problem: "The scripted model needs Reins's own copy of " + h.Title + ", which is not installed.",
			}
		}
		if s.Node != nil && err == nil {
			s.Node.Note(h.Name, h.State)
		}
		return h
	}), err
}

func (s *Server) listFeatures(ctx context.Context, _ *struct{}) (rest.List[rest.FeatureSheet], error) {
	var subjects []*probe.Subject
	for _, name := range s.offered() {
		if subject, err := s.subject(name); err == nil { // the list of harnesses says what is wrong
			subjects = append(subjects, subject)
		}
	}
	return whole(s.sheets(ctx, subjects...))
}

func (s *Server) getFeatures(ctx context.Context, in *HarnessRef) (rest.FeatureSheet, error) {
	subject, err := s.subject(in.Name)
	if err != nil {
		return rest.FeatureSheet{}, err
	}
	return only(s.sheets(ctx, subject))
}

func (s *Server) sheets(ctx context.Context, subjects ...*probe.Subject) ([]rest.FeatureSheet, error) {
	surveys, err := s.Bench.Survey(ctx, subjects)
	return each(surveys, func(v probe.Survey) rest.FeatureSheet {
		return rest.FeatureSheet{Sheet: v.Sheet, State: v.State, Scriptable: v.Scriptable, Backstop: rest.Backstop(v.Backstop)}
	}), err
}

func (s *Server) listNativeSessions(ctx context.Context, in *struct {
	HarnessRef
	Workspace
	Paging
}) (rest.List[driver.NativeSession], error) {
	sessions, err := s.Runtime.NativeSessions(ctx, in.Name, in.Dir)
	if err != nil {
		return rest.List[driver.NativeSession]{}, err
	}
	return page(sessions, in.Paging)
}

func (s *Server) nativeHistory(ctx context.Context, in *struct {
	HarnessRef
	Workspace
	Native string `path:"native"`
}) (history rest.NativeHistory, _ error) {
	for e, err := range s.Runtime.NativeHistory(ctx, in.Name, in.Dir, in.Native) {
		if err != nil {
			return history, err
		}
		m := reins.Message{Source: e.Source}
		switch d := e.Data.(type) {
		case event.MessageUser:
			m.Role, m.Text = reins.RoleUser, d.Text
		case event.MessageCompleted:
			m.Role, m.Text = reins.RoleAssistant, d.Text
		case event.ToolCompleted:
			m.Role, m.Tool = reins.RoleTool, new(event.Tool(d))
		case event.ToolFailed:
			m.Role, m.Tool, m.Failed = reins.RoleTool, new(event.Tool(d)), true
		case event.Notice:
			history.Notices = append(history.Notices, d.Text)
		}
		if m.Role != "" {
			history.Messages = append(history.Messages, wireMessage(m))
		}
	}
	return history, nil
}
