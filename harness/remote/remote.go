// Package remote runs a harness under another "reins serve", through its HTTP API.
//
// The far session is the native session. The far gate decides each call, under
// rights that this side works out, and what it would ask a person is asked here.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness/internal/claim"
	"github.com/reins/reins/internal/api/rest"
)

// New returns the driver. It has no built-in harness: config says where each one is.
func New() driver.Driver { return remote{} }

type remote struct{}

func (remote) Describe() driver.Description {
	return driver.Description{
		Name: "remote", Title: "Another Reins", Service: true, Remote: true, Claims: claims(),
		Install: "Install the harness on the machine of its server.",
	}
}

func (remote) New(cfg driver.Config) driver.Conn { return &conn{cfg: cfg} }

// claims say what the link carries. A harness has no more than its own server says it has.
func claims() claim.Table {
	claims := claim.Table{}
	for _, group := range driver.Catalogue() {
		for _, feature := range group.Features {
			claims[feature] = claim.Absent("the link does not carry it")
		}
	}
	for _, feature := range []driver.Feature{
		driver.AuthStatus, driver.ModelList, driver.ModelSelect, driver.ReasoningEffort,
		driver.Resume, driver.Fork, driver.Instructions,
		driver.TextStream, driver.ReasoningStream, driver.ToolEvents, driver.Interrupt, driver.Steer,
		driver.StructuredOutput, driver.ImageInput, driver.FileInput, driver.SlashCommands,
		driver.Usage, driver.Cost, driver.ContextWindow, driver.Compaction, driver.Quota,
		driver.PermissionAsk, driver.PermissionAuto, driver.PermissionNoShell, driver.PermissionReadOnly, driver.ConfigUntouched,
		driver.Questions, driver.Plans, driver.BackgroundTasks,
	} {
		claims[feature] = claim.Native()
	}
	for feature, limit := range map[driver.Feature]string{
		driver.ParallelTools: "only the other server's tools",
		driver.Skills:        "only the other server's skills",
		driver.ToolSearch:    "only the other server's tools",
		driver.Subagents:     "they run under the other server: their tasks, requests, answers and usage show here, and their own logs do not",
	} {
		claims[feature] = claim.Limited(limit)
	}
	for feature, why := range map[driver.Feature]string{
		driver.OwnEndpoint: "the other server's config names the model service",
		driver.SessionList: "the harness's own sessions are on the other machine; import them there",
		driver.HistoryRead: "the harness's own sessions are on the other machine; import them there",
		driver.Cleanup:     "a run is cancelled with this side, but the harness and what it left running last until the other server's limits.idle",
		driver.MCP:         "it has the other server's hub, and none of this side's tools and MCP servers",
		driver.Schedule:    "a schedule there would outlast this side's say in its rights; make one here, with `reins schedule`",
	} {
		claims[feature] = claim.Absent(why)
	}
	claims[driver.HistoryInject] = claim.StandIn("a route of the HTTP API that adds turns to a session")
	return claims
}

func (remote) Probe(ctx context.Context, h driver.Harness) driver.Status {
	var there rest.Harness
	err := visit(ctx, h, func(s *server) error {
		if err := s.checkDir(ctx); err != nil {
			return err
		}
		return s.inquire(ctx, s.harnessPath(), &there)
	})
	if err != nil {
		status := driver.Status{State: driver.Broken, Problem: err.Error() + "."}
		if e, ok := errors.AsType[*driver.Error](err); ok {
			if status.Problem += " " + e.Fix; e.Code == event.CodeNeedsLogin {
				status.State = driver.NeedsLogin
			}
		}
		return status
	}
	status := there.Status
	if status.State != driver.Ready { // its fix is no command for this machine
		status.Problem = fmt.Sprintf("%s at %s: %s", h.Remote.Harness, h.Remote.URL, cmp.Or(status.Problem, string(status.State)))
		if status.Fix != "" {
			status.Problem += "\nOn that machine: " + status.Fix
		}
		status.Fix = ""
	}
	return status
}

// visit lends use the server of h, once that is known to run the harness itself.
func visit(ctx context.Context, h driver.Harness, use func(*server) error) error {
	s, err := newServer(h)
	if err != nil {
		return err
	}
	defer s.hangUp()
	if err := s.greet(ctx, 0); err != nil {
		return err
	}
	return use(s)
}

// checkDir is for a probe. A run is told when it creates its session.
func (s *server) checkDir(ctx context.Context) error {
	err := s.send(ctx, call{method: http.MethodGet, path: "/trust" + query("dir", s.Dir)})
	if refused(err, rest.Invalid) {
		return s.noDir(err)
	}
	return s.explain(err)
}

func (s *server) noDir(cause error) error {
	return &driver.Error{
		Err: fmt.Errorf("the server at %s says: %w", s.URL, cause),
		Fix: s.setting("`harness` and `dir`") + " name a harness and a folder of that machine; check them.",
	}
}

// greet comes before any other call. It refuses a harness that would lead on to
// another server, and so perhaps back here.
func (s *server) greet(ctx context.Context, patience time.Duration) error {
	var about rest.Server
	err := s.retry(ctx, patience, call{method: http.MethodGet, path: "/server", out: &about})
	switch {
	case err != nil:
		return s.explain(err)
	case about.Version == "":
		return s.explain(errStranger)
	case about.ReadOnly:
		return s.badToken(fmt.Errorf("the token in %s is read-only", s.TokenEnv))
	case slices.Contains(about.Remotes, s.Harness):
		return &driver.Error{
			Code: event.CodeUnsupported,
			Err:  fmt.Errorf("%s at %s is remote too, which could lead in a circle", s.Harness, s.URL),
			Fix:  "Point " + s.setting("`url` and `harness`") + " at the server that runs the harness itself.",
		}
	}
	if s.Dir == "~" || strings.HasPrefix(s.Dir, "~/") {
		s.Dir = cmp.Or(about.UserHome, "~") + s.Dir[1:]
	}
	return nil
}
