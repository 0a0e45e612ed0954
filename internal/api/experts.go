package api

import (
	"context"
	"maps"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/expert"
)

func (s *Server) listExperts(ctx context.Context, in *Workspace) (rest.Experts, error) {
	set, err := backstage.HandsOf(s.Runtime).Experts(ctx, in.Dir)
	return rest.Experts{
		Experts: each(set.Experts, wireExpert), Teams: each(set.Teams, wireTeam),
		Problems: each(set.Problems, func(p expert.Problem) rest.ExpertProblem { return rest.ExpertProblem(p) }),
	}, err
}

func wireExpert(e expert.Expert) rest.Expert {
	return rest.Expert{
		Name: e.Name, Description: e.Description, Path: e.Path, Project: e.Project,
		Harness: e.Harness, Model: e.Model, Effort: e.Effort, Fallback: e.Fallback,
		Permission: e.Permission, Mode: rest.Mode(e.Mode), Deny: e.Deny, Tools: e.Tools,
		MCP: slices.Sorted(maps.Keys(e.MCP)), Skills: e.Skills, Instructions: e.Instructions,
	}
}

func wireTeam(t expert.Team) rest.Team {
	return rest.Team{
		Name: t.Name, Description: t.Description, Path: t.Path, Project: t.Project, Lead: t.Lead, Instructions: t.Instructions,
		Members: each(t.Members, func(m expert.Member) rest.TeamMember { return rest.TeamMember(m) }),
	}
}

// castFor returns the harness that settings choose for the scripted model, by its
// name or through an expert's. It is empty if they choose none.
func (s *Server) castFor(ctx context.Context, dir string, settings rest.Settings) string {
	if s.Cast == nil || settings.Harness != "" || settings.Expert+settings.Team == "" {
		return settings.Harness
	}
	// The runtime will say what is wrong with the folder or a name.
	set, _ := backstage.HandsOf(s.Runtime).Experts(ctx, dir)
	return set.Harnesses(expert.Member{Expert: settings.Expert, Team: settings.Team})[0]
}

// checkRun is checkStart for a run whose expert may move the session to another harness.
func (s *Server) checkRun(ctx context.Context, session *reins.Session, run rest.Settings) error {
	if s.Cast == nil {
		return s.checkStart(ctx, session, run.Harness)
	}
	info, err := session.Info(ctx)
	if err != nil {
		return err
	}
	return s.checkStart(ctx, session, s.castFor(ctx, info.Dir, run))
}
