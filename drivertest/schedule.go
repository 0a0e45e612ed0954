package drivertest

import (
	"strings"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// checkSchedule has the model ask for two schedules under auto, of which the person allows one.
func checkSchedule(t *trial) {
	t.needHub()
	refused, allowed := t.word(), t.word()
	create := func(prompt string) reinstest.Step {
		return dispatch("tool_call", "schedule_create", map[string]string{"name": "check", "cron": "0 9 * * *", "zone": "UTC", "prompt": prompt})
	}
	asked := 0
	x := t.complete(t.attend(t.newChat(reins.Settings{Permission: reins.Auto}), func(request event.RequestOpened) reins.Reply {
		asked++
		t.require(request.Kind == event.Approval && len(request.Grants) == 0, "the person was asked %+v", request)
		if strings.Contains(string(request.Tool.Input), allowed) {
			return reins.Reply{Decision: event.AllowOnce}
		}
		return reins.Reply{Decision: event.Deny}
	}, create(refused), create(allowed)))
	t.require(asked == 2, "the person was asked %d times about two schedules", asked)

	s, err := t.rt.Schedule(t.ctx, "check")
	t.must(err)
	t.must(t.rt.RemoveSchedule(t.ctx, s.ID))
	t.require(s.Prompt == allowed && s.Settings.Harness == subject, "the schedule runs %q on %s, which is not what was allowed", s.Prompt, s.Settings.Harness)
	t.requireTold(t.lastRequest(x), s.Next.Format("2006-01-02 15:04"))
}
