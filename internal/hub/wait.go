package hub

import (
	"context"
	"fmt"

	"github.com/reins/reins/tool"
)

type waitArgs struct {
	Handle string `json:"handle"`
}

func stillGoing(handle string) string {
	return fmt.Sprintf(`The call is still going. Do not repeat it. To wait on, call tool_call_readonly with {"tool":"tool_wait","args":{"handle":%q}}.`, handle)
}

func toolWait(ctx context.Context, c *call, in waitArgs) (tool.Result, error) {
	ctx, cancel := c.withinPatience(ctx)
	defer cancel()
	finished, going := c.collect(ctx, func(e *errand) bool { return e.kind == toolErrand && e.name == in.Handle }, true)
	switch {
	case len(finished) > 0:
		return tool.Result{Text: finished[0].result.Text, Files: finished[0].result.Files}, finished[0].err
	case len(going) > 0:
		return tool.Result{Text: stillGoing(in.Handle)}, nil
	}
	return tool.Result{}, fmt.Errorf("no call has the handle %q; you have had its result already, or it ended with an earlier turn", in.Handle)
}

func (d *Desk) withinPatience(ctx context.Context) (context.Context, context.CancelFunc) {
	if d.Terms.Patience == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, d.Terms.Patience)
}
