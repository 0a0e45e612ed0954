package hub

import (
	"context"

	"github.com/reins/reins/event"
	"github.com/reins/reins/tool"
)

// A Scheduler keeps the schedules of a run's project. It puts each change to the
// person, whatever the permission, and words its answers for the model.
type Scheduler interface {
	Schedule(context.Context, event.Tool, ScheduleArgs) (string, error)
	Schedules(context.Context) (string, error)
	Unschedule(ctx context.Context, call event.Tool, name string) (string, error)
}

// ScheduleArgs are what a model can say of a schedule. None of them adds a right.
type ScheduleArgs struct {
	Name     string         `json:"name,omitzero"`
	Cron     string         `json:"cron,omitzero" jsonschema:"five fields, such as 0 9 * * mon-fri"`
	At       string         `json:"at,omitzero" jsonschema:"instead of cron, once: YYYY-MM-DD HH:MM, HH:MM, or a delay such as +2h"`
	Zone     string         `json:"zone,omitzero" jsonschema:"an IANA time zone; the user's if left out"`
	Prompt   string         `json:"prompt,omitzero" jsonschema:"the whole task"`
	Harness  string         `json:"harness,omitzero" jsonschema:"the agent CLI to run; yours if left out"`
	Expert   string         `json:"expert,omitzero"`
	Team     string         `json:"team,omitzero"`
	Flow     string         `json:"flow,omitzero" jsonschema:"instead of a prompt, the name of a flow"`
	Inputs   map[string]any `json:"inputs,omitzero" jsonschema:"the flow's inputs"`
	ReadOnly bool           `json:"readonly,omitzero" jsonschema:"keep it from changing anything"`
}

// The tools that change schedules are inert only in that the scheduler does the asking.
func scheduleTools() []*entry {
	return []*entry{
		define("schedule_create", "Schedule a prompt or a flow to run later, once or repeatedly (cron), if the user approves. "+
			"Each run is a new conversation in this workspace, with your permissions.", scheduleCreate, inert),
		define("schedule_list", "List this project's scheduled prompts and flows, with their next times and last outcomes.", scheduleList, readOnly),
		define("schedule_remove", "Remove a scheduled prompt or flow, if the user approves.", scheduleRemove, inert),
	}
}

func scheduleCreate(ctx context.Context, c *call, in ScheduleArgs) (tool.Result, error) {
	text, err := c.Host.Schedule(ctx, event.Tool{ID: c.ID, Kind: event.Other, Name: "schedule_create"}, in)
	return tool.Result{Text: text}, err
}

func scheduleList(ctx context.Context, c *call, _ struct{}) (tool.Result, error) {
	text, err := c.Host.Schedules(ctx)
	return tool.Result{Text: text}, err
}

type scheduleRef struct {
	Name string `json:"name"`
}

func scheduleRemove(ctx context.Context, c *call, in scheduleRef) (tool.Result, error) {
	text, err := c.Host.Unschedule(ctx, event.Tool{ID: c.ID, Kind: event.Other, Name: "schedule_remove"}, in.Name)
	return tool.Result{Text: text}, err
}
