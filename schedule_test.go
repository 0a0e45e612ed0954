package reins_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/testbed/rig"
)

func TestBadSchedulesAreRefused(t *testing.T) {
	r, _ := stage(t, reins.Options{}, &puppet{})
	for want, s := range map[string]reins.Schedule{
		"either a cron":     {Prompt: "p"},
		"never comes round": {Prompt: "p", Cron: "0 0 31 4 *"},
		"has passed":        {Prompt: "p", At: time.Unix(1, 0)},
		"unknown time zone": {Prompt: "p", Cron: "@daily", Zone: "Berlin"},
		"prompt or a flow":  {Prompt: "p", Flow: "f", Cron: "@daily"},
		"prompt is empty":   {Prompt: " ", Cron: "@daily"},
		"JSON object":       {Flow: "f", Inputs: []byte("[1]"), Cron: "@daily"},
		"set in its file":   {Flow: "f", TimeoutSeconds: 1, Cron: "@daily"},
		"schedule's name":   {Prompt: "p", Cron: "@daily", Name: "-rf"},
		"not a folder":      {Prompt: "p", Cron: "@daily", Dir: "nowhere"},
		"git repository":    {Prompt: "p", Cron: "@daily", Dir: t.TempDir(), Worktree: true},
		"no expert":         {Prompt: "p", Cron: "@daily", Settings: reins.Settings{Expert: "sage"}},
		"nobody":            {Prompt: "p", Cron: "@daily", Settings: reins.Settings{Harness: "nobody"}},
	} {
		_, err := r.AddSchedule(r.Ctx, s)
		equal(t, want+" is invalid", errors.Is(err, reins.ErrInvalid), true)
		holds(t, fmt.Sprint(err), want)
	}
	equal(t, "stored", len(must(r.Schedules(r.Ctx))), 0)
}

func TestAScheduleIsNamedAndPinned(t *testing.T) {
	r, _ := stage(t, reins.Options{}, &puppet{})
	wish := reins.Schedule{Cron: "@daily", Prompt: "Prüfe: the build, then rest", TimeoutSeconds: 60}
	must(r.AddSchedule(r.Ctx, wish))
	must(r.AddSchedule(r.Ctx, wish))
	s := must(r.Another().Schedule(r.Ctx, "prüfe-the-build-2"))
	equal(t, "pinned", []any{s.Settings.Harness, s.Settings.Permission, s.TimeoutSeconds, s.Zone != ""}, []any{"a", reins.Ask, 60.0, true})
	wish.Name = s.Name
	_, err := r.AddSchedule(r.Ctx, wish)
	equal(t, "taken", errors.Is(err, reins.ErrNameTaken), true)
}

func TestAModelSchedulesOnlyWithApprovalAndItsOwnRights(t *testing.T) {
	plays := map[string]func(*turn){
		"create": saying("schedule_create", `{"cron":"0 9 * * *","zone":"Asia/Tokyo","prompt":"tidy up"}`),
		"look":   saying("schedule_create", `{"name":"look","at":"+1h","prompt":"look","readonly":true}`),
		"slash":  saying("schedule_create", `{"cron":"@daily","prompt":"/permissions allow"}`),
		"flow":   saying("schedule_create", `{"cron":"@daily","flow":"release"}`),
		"list":   saying("schedule_list", `{}`),
		"remove": saying("schedule_remove", `{"name":"tidy-up"}`),
		"prune":  saying("schedule_remove", `{"name":"foreign"}`),
	}
	r, s := stageHub(t, reins.Options{Approve: func(context.Context, event.RequestOpened) event.Decision { return event.AllowAlways }},
		configured(`allow = ["shell:make"]`), newModel("a", plays))
	must(r.AddSchedule(r.Ctx, reins.Schedule{Name: "foreign", Cron: "@daily", Prompt: "p", Dir: t.TempDir()}))
	do := func(text string, settings reins.Settings, requests int) rig.Outcome {
		t.Helper()
		o := r.Do(s, reins.Prompt{Text: text, Settings: settings})
		equal(t, "requests of "+text, len(rig.All[event.RequestOpened](o)), requests)
		return o
	}

	free := reins.Settings{Permission: reins.Auto, Allow: []string{"other"}, Deny: []string{"fetch"}, Trust: true}
	o := do("create", free, 1)
	holds(t, o.Text, "reins serve")
	asked := rig.All[event.RequestOpened](o)[0]
	equal(t, "grants", len(asked.Grants), 0)
	for _, shown := range []string{`"prompt":"tidy up"`, `09:00 JST"]`, `"permission":"auto"`, `"harness":"a"`} {
		holds(t, string(asked.Tool.Input), shown)
	}
	made := must(r.Schedule(r.Ctx, "tidy-up"))
	equal(t, "rights", made.Settings, reins.Settings{Harness: "a", Permission: reins.Auto, Allow: free.Allow, Deny: free.Deny})
	equal(t, "maker", made.CreatedBy, s.ID())

	do("look", reins.Settings{}, 1)
	equal(t, "narrowed", must(r.Schedule(r.Ctx, "look")).Settings, reins.Settings{Harness: "a", Permission: reins.ReadOnly, Deny: []string{"shell"}})
	holds(t, do("create", reins.Settings{Permission: reins.ReadOnly}, 0).Text, "read-only")
	holds(t, do("create", reins.Settings{Mode: reins.ModePlan}, 0).Text, "read-only")
	holds(t, do("create", reins.Settings{Deny: []string{"other:schedule_*"}}, 0).Text, "error: ")
	holds(t, do("slash", free, 0).Text, "slash command")
	holds(t, rig.All[event.RequestOpened](do("flow", reins.Settings{}, 1))[0].Tool.Title, "commands are not asked about")
	holds(t, do("prune", free, 0).Text, `no schedule "foreign"`)
	holds(t, do("list", free, 0).Text, `"name":"tidy-up"`)
	do("remove", free, 1)
	equal(t, "left", len(must(r.Schedules(r.Ctx))), 3)
}

func TestAModelSchedulesNothingWithNobodyToAsk(t *testing.T) {
	r, s := stageHub(t, reins.Options{}, nil, newModel("a", map[string]func(*turn){
		"create": saying("schedule_create", `{"cron":"@daily","prompt":"p"}`),
	}))
	holds(t, r.Do(s, reins.Prompt{Text: "create", Settings: reins.Settings{Permission: reins.Auto}}).Text, "nobody is there")
	equal(t, "stored", len(must(r.Schedules(r.Ctx))), 0)
}
