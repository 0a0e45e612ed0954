//go:build unix && postgres

package compat

import (
	"testing"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/flow"
	"github.com/reins/reins/internal/testbed/pgtest"
	"github.com/reins/reins/internal/upkeep"
)

func TestReleasedHomesMoveToPostgres(t *testing.T) {
	eachReleasedHome(t, func(t *testing.T, was inventory) {
		check(openHome(t, was.Root, reins.Options{}).Close()) // which brings it up to date
		h := openHome(t, was.Root, reins.Options{Database: pgtest.URL(t)})
		must(upkeep.Copy(t.Context(), h.Runtime))
		h.wantShown(was.Shown)
		check(flow.New(h.Runtime).Cancel(t.Context(), h.flowID())) // it is queued for a node, and there is none
		h.carryOn(was)
	})
}
