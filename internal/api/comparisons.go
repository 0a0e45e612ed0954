package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/compare"
)

const comparisonPath = "/v1/comparisons/{id}"

func (s *Server) comparisonRoutes() {
	g := group{s, "comparisons"}
	answer(g, route{id: "listComparisons", pattern: "GET /v1/comparisons", summary: "List comparisons, the latest first"}, s.listComparisons)
	answer(g, route{
		id: "startComparison", pattern: "POST /v1/comparisons", summary: "Start a comparison, whose checks are commands run as the user",
		status: http.StatusCreated, limit: maxPromptBody,
	}, s.startComparison)
	answer(g, route{id: "getComparison", pattern: "GET " + comparisonPath, summary: "Describe a comparison, with its attempts"},
		func(_ context.Context, in *ComparisonRef) (compare.Comparison, error) { return s.Arena.Get(in.ID) })
	answer(g, route{id: "getAttemptDiff", pattern: "GET " + comparisonPath + "/attempts/{number}/diff", summary: "Show what an attempt changed"},
		func(_ context.Context, in *struct {
			ComparisonRef
			Number int `path:"number"`
		}) (reins.Diff, error) {
			return s.Arena.Diff(in.ID, in.Number)
		})
	act(g, route{id: "cancelComparison", pattern: "POST " + comparisonPath + "/cancel", summary: "Ask a comparison to stop"},
		func(_ context.Context, in *ComparisonRef) error { return s.Arena.Cancel(in.ID) })
	answer(g, route{id: "applyComparison", pattern: "POST " + comparisonPath + "/apply", summary: "Bring the work of attempts into the checkout"},
		s.applyComparison)
	act(g, route{id: "discardComparison", pattern: "DELETE " + comparisonPath, summary: "Remove a comparison, with its worktrees and sessions"},
		func(ctx context.Context, in *struct {
			ComparisonRef
			Force bool `query:"force" doc:"Remove work that is not applied, too."`
		}) error {
			return s.Arena.Discard(context.WithoutCancel(ctx), in.ID, in.Force)
		})
}

// A ComparisonRef is the part of an input that names a comparison.
type ComparisonRef struct {
	ID string `path:"id"`
}

// listComparisons takes in those of the other nodes that are alive.
func (s *Server) listComparisons(ctx context.Context, in *Paging) (none rest.List[compare.Comparison], _ error) {
	all, err := s.Arena.List()
	if err != nil {
		return none, err
	}
	if s.Node != nil && !access.From(ctx).Peer {
		lists, err := consultAll[rest.List[compare.Comparison]](ctx, s, "/v1/comparisons?limit=1000")
		if err != nil {
			return none, err
		}
		for _, list := range lists {
			all = append(all, list.Items...)
		}
		slices.SortFunc(all, compare.LatestFirst)
	}
	return page(all, *in)
}

// A newComparison asks for a comparison. It is not in package rest, which cannot import its tasks.
type newComparison struct {
	Dir          string         `json:"dir,omitzero" doc:"A folder of a git repository. The default is the server's folder."`
	Tasks        []compare.Task `json:"tasks"`
	Entrants     []string       `json:"entrants" doc:"Each is HARNESS or HARNESS:MODEL."`
	Check        string         `json:"check,omitzero" doc:"The check of the tasks that have none: a shell command, run as the user."`
	Repeat       int            `json:"repeat,omitzero" minimum:"0" doc:"How often each entrant does each task. The default is 1."`
	Parallel     int            `json:"parallel,omitzero" minimum:"0" doc:"How many attempts go on at once. The default is 4."`
	Timeout      float64        `json:"timeout,omitzero" minimum:"0" maximum:"31536000" doc:"Seconds after which a run fails."`
	CheckTimeout float64        `json:"check_timeout,omitzero" minimum:"0" maximum:"31536000" doc:"Seconds after which a check fails. The default is 600."`
	// They hold for every run, but for the harness, the model and the fallbacks.
	rest.Settings
}

func (s *Server) startComparison(_ context.Context, in *struct{ Body newComparison }) (compare.Comparison, error) {
	body := in.Body
	for _, entrant := range body.Entrants {
		harness, _ := compare.Split(entrant)
		if err := s.checkCast(harness); err != nil {
			return compare.Comparison{}, err
		}
	}
	return s.Arena.Start(s.serving, compare.Plan{
		Dir: body.Dir, Tasks: body.Tasks, Entrants: body.Entrants, Check: body.Check, Repeat: body.Repeat, Parallel: body.Parallel,
		Timeout: seconds(body.Timeout), CheckTimeout: seconds(body.CheckTimeout), Settings: ownSettings(body.Settings),
	}, func(err error) { s.Logger.Error("running a comparison", "error", err) })
}

// A comparisonChoice says what to apply.
type comparisonChoice struct {
	Choice string `json:"choice,omitzero" doc:"An attempt's number, or an entrant for its best pass of each task. The default is the winners."`
	Force  bool   `json:"force,omitzero" doc:"Apply even an attempt that did not pass, one that has changed since, or a second for one task."`
}

func (s *Server) applyComparison(ctx context.Context, in *struct {
	ComparisonRef
	Body *comparisonChoice
}) (compare.Comparison, error) {
	var body comparisonChoice
	patch(&body, in.Body)
	_, err := s.Arena.Apply(context.WithoutCancel(ctx), in.ID, body.Choice, body.Force)
	if errors.Is(err, compare.ErrDoubtful) {
		err = fmt.Errorf("%w; force this to apply it anyway", err)
	}
	if err != nil {
		return compare.Comparison{}, err
	}
	return s.Arena.Get(in.ID)
}
