package antigravity

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/handover"
)

// Prompt runs a turn, which stops at the first call that wants an approval. It
// then continues the conversation once: with permission, or else without.
func (h *headless) Prompt(ctx context.Context, t *driver.Turn) error {
	policy, m := h.cfg.Policy, newMapper(t.Sink)
	unchecked := policy.Permission == driver.Auto && len(policy.Denied) == 0
	switch err := h.run(ctx, t, m, compose(t), unchecked); {
	case err != nil && !m.begun:
		return fmt.Errorf("%w%.0w", err, driver.ErrNotKept)
	case err != nil || m.refused == nil:
		return err
	}

	verdict := driver.Verdict{Reason: "Antigravity's own policy forbids it."}
	if !unchecked {
		verdict = h.seekPermission(ctx, t, m.refused)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	sequel := "The user has now allowed what was refused. Make that call again, and carry on."
	if !verdict.Allow {
		sequel = "That call stays denied, and no other can be approved in this turn. Finish without it.\n" + verdict.Reason
	}
	err := h.run(ctx, t, m, handover.Fence("notice", sequel), unchecked || verdict.Allow)
	if err == nil && m.refused != nil {
		h.tell(t, "stopped at a further refusal: %s.", list(m.refused))
	}
	return err
}

// seekPermission decides whether to go on unchecked, which is the only permission
// that a headless run can be given. That must override no mode, rule or denial.
func (h *headless) seekPermission(ctx context.Context, t *driver.Turn, refused []driver.Action) driver.Verdict {
	if p := h.cfg.Policy; p.Permission == driver.NoShell || p.Permission == driver.ReadOnly || len(p.Denied) > 0 {
		h.tell(t, "refused %s. Before version %s it can only be allowed everything, "+
			"which this session's mode or deny rules rule out. Run `agy update`.", list(refused), firstWithACP)
		return driver.Verdict{}
	}
	h.tell(t, "cannot ask before version %s, so it refused %s and stopped. To go on it needs two approvals: "+
		"of that call, and of running unchecked.", firstWithACP, list(refused))
	for _, call := range refused {
		if verdict := t.Authorize(ctx, call); !verdict.Allow {
			return verdict
		}
	}
	// As a command that could be any, it matches no pattern of an allow rule and
	// leaves no grant behind.
	verdict := t.Authorize(ctx, driver.Action{Tool: event.Tool{
		ID: refused[0].ID + "-unchecked", Kind: event.Shell, Name: skipPermissions,
		Title: "Run ANY command, edit, fetch or tool without asking, until this turn ends",
	}})
	if verdict.Allow {
		h.tell(t, "continues the same conversation with %s: nothing is asked until this turn ends.", skipPermissions)
	}
	return verdict
}

func (h *headless) tell(t *driver.Turn, format string, args ...any) {
	t.Emit(event.Notice{Topic: "permission", Text: h.cfg.Harness.Name + " " + fmt.Sprintf(format, args...)})
}

func list(calls []driver.Action) string {
	var names []string
	for _, call := range calls {
		if subject := call.Command + call.URL + strings.Join(call.Paths, ", "); subject != "" {
			call.Name += fmt.Sprintf(" %.200q", subject)
		}
		names = append(names, call.Name)
	}
	return strings.Join(names, " and ")
}
