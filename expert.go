package reins

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/workspace"
)

// An Expert is a role, as a file in .reins/experts or in the home's experts folder
// defines it. It has a field for each key of the file, and survives JSON whole.
type Expert = expert.Expert

// A Team is a Lead, which names an [Expert], and Members, each of which keeps a
// session of its own. It survives JSON whole.
type Team = expert.Team

// A TeamMember has the Name that its lead knows it by, and names an Expert or a Team.
type TeamMember = expert.Member

// An ExpertProblem is something wrong at a Path and Line of the file of an expert
// or a team, which cannot be used if Skipped is set.
type ExpertProblem = expert.Problem

// Experts returns the experts and teams that a session in dir can use, by name,
// and what is wrong with any file.
func (rt *Runtime) Experts(ctx context.Context, dir string) (experts []Expert, teams []Team, problems []ExpertProblem, err error) {
	if dir, err = folder(dir); err != nil {
		return nil, nil, nil, err
	}
	project, err := rt.project(ctx, dir)
	if err != nil {
		return nil, nil, nil, err
	}
	set := rt.findExperts(dir, project)
	return set.Experts, set.Teams, set.Problems, nil
}

func (rt *Runtime) findExperts(dir, project string) expert.Set {
	skills := sync.OnceValue(func() (names []string) {
		found, _ := rt.findSkills(dir, false)
		for _, s := range found {
			names = append(names, s.Name)
		}
		return names
	})
	roots := expert.Roots(dir, workspace.Root(dir), project, filepath.Dir(rt.config.Path))
	return expert.Load(roots, expert.Known{Harnesses: rt.Harnesses(), Skills: skills})
}
