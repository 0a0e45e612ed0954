package reins

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/workspace"
)

func (h hands) Experts(ctx context.Context, dir string) (expert.Set, error) {
	dir, err := folder(dir)
	if err != nil {
		return expert.Set{}, err
	}
	project, err := h.rt.project(ctx, dir)
	if err != nil {
		return expert.Set{}, err
	}
	return h.rt.findExperts(dir, project), nil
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
