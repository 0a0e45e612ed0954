package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/cluster"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/place"
	"github.com/reins/reins/internal/schedule"
)

func labelFlag(cmd *cobra.Command, labels *[]string) {
	cmd.Flags().StringSliceVar(labels, "label", nil, "in a cluster, run on a node with this `label` (repeatable)")
}

// takeWork has a node run its share of the cluster's flows and firings, until stop is called.
func (a *app) takeWork(ctx context.Context, rt *reins.Runtime, node *cluster.Member) (stop func(), _ error) {
	if node == nil {
		return func() {}, nil
	}
	takers := place.Takers{Flow: flow.New(rt).Take, Firing: schedule.New(rt).Scripted(a.scripted).Take}
	worker, err := place.Of(rt).Work(ctx, node, takers, a.logger)
	if err != nil {
		return nil, err
	}
	return worker.Stop, nil
}

// manned reports whether a node of a cluster could take this command's work.
func (a *app) manned(ctx context.Context, rt *reins.Runtime) (bool, error) {
	board := place.Of(rt)
	if board == nil {
		return false, nil
	}
	survey, err := board.Survey(ctx)
	return survey.Manned(a.scripted), err
}
