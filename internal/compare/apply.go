package compare

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/reins/reins"
)

// ErrDoubtful marks a choice that is applied only by force. It is a [reins.ErrInvalid].
var ErrDoubtful = fmt.Errorf("doubtful choice: %w", reins.ErrInvalid)

// Apply brings the work of attempts into the checkout, as uncommitted changes, and
// returns those that it applied, even if one then failed.
//
// The choice is an attempt's number, or an entrant for its best pass of each task,
// or empty for the winners. It takes force to apply an attempt that did not pass,
// one that has changed since, or a second for one task.
func (a *Arena) Apply(ctx context.Context, id, choice string, force bool) (applied []Attempt, _ error) {
	err := a.edit(ctx, id, func(c *Comparison) error {
		chosen, err := c.choose(choice, force)
		if err != nil {
			return err
		}
		for _, attempt := range chosen {
			if attempt.Applied {
				continue
			}
			if err := a.merge(ctx, c, attempt, force); err != nil {
				return err
			}
			attempt.Applied = true
			applied = append(applied, *attempt)
			if err := a.write(id, recordFile, c); err != nil {
				return err
			}
		}
		return nil
	})
	return applied, err
}

func (c *Comparison) choose(choice string, force bool) (chosen []*Attempt, _ error) {
	if slices.Contains(c.Entrants, choice) {
		for _, task := range c.Tasks {
			if best := c.best(choice, task.Name); best.State == Passed || force && best.Changed() {
				chosen = append(chosen, best)
			}
		}
		if chosen == nil && force {
			return nil, invalid("%s changed nothing, so there is nothing to apply", choice)
		} else if chosen == nil {
			return nil, refuse(ErrDoubtful, "no attempt of %s passed", choice)
		}
		return chosen, nil
	}
	if number, err := strconv.Atoi(choice); err == nil {
		attempt, err := c.attempt(number)
		return []*Attempt{attempt}, err
	}
	if choice != "" {
		return nil, invalid("%q is not in %s; choose an attempt by its number, or one of %s", choice, c.ID, strings.Join(c.Entrants, ", "))
	}
	for i := range c.Attempts {
		if c.Attempts[i].Winner {
			chosen = append(chosen, &c.Attempts[i])
		}
	}
	if chosen == nil {
		return nil, invalid("%s has no winner, as no attempt passed", c.ID)
	}
	return chosen, nil
}

func (a *Arena) merge(ctx context.Context, c *Comparison, attempt *Attempt, force bool) error {
	if attempt.Session == "" {
		return invalid("%v never started, so there is nothing to apply", attempt)
	}
	session, err := a.rt.Session(ctx, attempt.Session)
	if err != nil {
		return fmt.Errorf("%v: %w", attempt, err)
	}
	if !force {
		if err := a.vet(ctx, c, attempt, session); err != nil {
			return err
		}
	}
	if _, err := session.MergeWorktree(ctx); err != nil {
		return fmt.Errorf("%v: %w", attempt, err)
	}
	return nil
}

// vet refuses an attempt that should be applied only by force.
func (a *Arena) vet(ctx context.Context, c *Comparison, attempt *Attempt, session *reins.Session) error {
	if attempt.State != Passed {
		return refuse(ErrDoubtful, "%v did not pass", attempt)
	}
	for _, other := range c.Attempts {
		if other.Applied && other.Changed() && other.Task == attempt.Task {
			return refuse(ErrDoubtful, "%v is applied already, and %v is for the same task", other, attempt)
		}
	}
	info, err := session.Info(ctx)
	if err != nil {
		return err
	}
	if info.Worktree == nil || info.Worktree.State != reins.WorktreePresent {
		return invalid("the worktree of %v is gone, and only its diff is left", attempt)
	}
	tree, err := a.filesOf(info).snapshot(ctx)
	if err == nil && tree != attempt.Tree {
		return refuse(ErrDoubtful, "the worktree of %v has changed since it passed", attempt)
	}
	return err
}
