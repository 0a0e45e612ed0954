package flow

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/flow/spec"
	"github.com/reins/reins/internal/workspace"
)

// Library returns the flows of a workspace.
func (e *Engine) Library(ctx context.Context, dir string) (spec.Library, error) {
	library, _, err := e.library(ctx, dir)
	return library, err
}

func (e *Engine) library(ctx context.Context, dir string) (library spec.Library, set expert.Set, err error) {
	if set, err = e.hands().Experts(ctx, dir); err != nil {
		return library, set, err
	}
	project, _, err := e.rt.Trusted(ctx, dir)
	if err != nil {
		return library, set, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return library, set, err
	}
	library = spec.At(workspace.Root(dir), project, e.hands().ConfigDir())
	library.Expert = func(name string) error { _, err := set.Expert(name); return err }
	library.Team = func(name string) error { _, err := set.Team(name); return err }
	library.Harness = func(name string) error { return e.unknown(ctx, name) }
	return library, set, nil
}

// announceHidden tells the person, at the start, of each flow that is not the one they may have meant.
func (r *runner) announceHidden() error {
	for _, file := range r.plan.Files {
		if file.Hides == "" || r.past.graph != nil {
			continue
		}
		text := fmt.Sprintf("The flow %s is this project's, and hides yours. To run that, give its path: %s", file.Name, file.Hides)
		if err := r.Record(event.Notice{Topic: "flow", Text: text}); err != nil {
			return err
		}
	}
	return nil
}
