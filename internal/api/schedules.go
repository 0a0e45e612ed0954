package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/calendar"
	"github.com/reins/reins/internal/schedule"
)

const (
	schedulePath = "/v1/schedules/{id}"
	previewed    = 5
)

func (s *Server) scheduleRoutes() {
	g, clock := group{s, "schedules"}, schedule.New(s.Runtime).Scripted(s.Cast != nil)
	one := func(r route, do func(context.Context, string) (reins.Schedule, error)) {
		answer(g, r, func(ctx context.Context, in *ScheduleRef) (wireSchedule, error) {
			found, err := do(ctx, in.ID)
			if err == nil {
				err = clock.Explain(ctx, found)
			}
			return describeSchedule(found), err
		})
	}
	answer(g, route{id: "listSchedules", pattern: "GET /v1/schedules", summary: "List schedules by name, each with its latest firing"},
		func(ctx context.Context, _ *struct{}) (rest.List[wireSchedule], error) {
			all, err := s.Runtime.Schedules(ctx)
			if err == nil {
				err = clock.Explain(ctx, all...)
			}
			return whole(each(all, describeSchedule), err)
		})
	answer(g, route{
		id: "createSchedule", pattern: "POST /v1/schedules", summary: "Schedule a prompt or a flow", status: http.StatusCreated, limit: maxPromptBody,
	}, s.createSchedule)
	answer(g, route{id: "previewSchedule", pattern: "POST /v1/schedule-previews", summary: "Work out the next times of a schedule, and store nothing"},
		previewSchedule)
	one(route{id: "getSchedule", pattern: "GET " + schedulePath, summary: "Describe a schedule, with its latest firings"}, s.Runtime.Schedule)
	one(route{id: "pauseSchedule", pattern: "POST " + schedulePath + "/pause", summary: "Keep a schedule from firing"}, clock.Pause)
	one(route{id: "resumeSchedule", pattern: "POST " + schedulePath + "/resume", summary: "Let a paused schedule fire again"}, clock.Resume)
	answer(g, route{id: "runSchedule", pattern: "POST " + schedulePath + "/run", summary: "Fire a schedule now", status: http.StatusCreated},
		func(ctx context.Context, in *ScheduleRef) (reins.Firing, error) { return clock.Fire(ctx, in.ID) })
	act(g, route{id: "deleteSchedule", pattern: "DELETE " + schedulePath, summary: "Remove a schedule, but not the sessions that it has started"},
		func(ctx context.Context, in *ScheduleRef) error { return s.Runtime.RemoveSchedule(ctx, in.ID) })
}

// A ScheduleRef is the part of an input that names a schedule.
type ScheduleRef struct {
	ID string `path:"id" doc:"Its id or name."`
}

// A ScheduleTiming says when a schedule fires.
type ScheduleTiming struct {
	Cron string `json:"cron,omitzero" doc:"Five fields, or a word such as @daily."`
	At   string `json:"at,omitzero" doc:"Instead of cron, one time: RFC 3339, YYYY-MM-DD HH:MM or HH:MM in the zone, or a delay such as +2h."`
	Zone string `json:"zone,omitzero" doc:"An IANA name. The default is the server's."`
}

// A ScheduleWork says what a schedule starts.
type ScheduleWork struct {
	Prompt     string         `json:"prompt,omitzero"`
	Flow       string         `json:"flow,omitzero" doc:"Instead of a prompt, the name of a flow, whose file is read at each firing."`
	Inputs     map[string]any `json:"inputs,omitzero" doc:"The flow's."`
	Worktree   bool           `json:"worktree,omitzero" doc:"Give each firing its own git worktree."`
	Labels     []string       `json:"labels,omitzero" doc:"In a cluster, those that a node must have to run it."`
	Timeout    float64        `json:"timeout,omitzero" minimum:"0" maximum:"31536000" doc:"Seconds after which a prompt's run fails."`
	SkipMissed bool           `json:"skip_missed,omitzero" doc:"Start nothing for times at which no server ran. Otherwise one firing makes up for them."`
	Overlap    bool           `json:"overlap,omitzero" doc:"Fire even while an earlier firing is going."`
}

type newSchedule struct {
	Name string `json:"name,omitzero" doc:"Unique, and usable in place of the id. The default is made from the prompt or the flow."`
	ScheduleTiming
	ScheduleWork
	Dir string `json:"dir,omitzero" doc:"The workspace. The default is the server's folder."`
	rest.Settings
}

type wireSchedule struct {
	ID   string    `json:"id"`
	Name string    `json:"name"`
	Cron string    `json:"cron,omitzero"`
	At   time.Time `json:"at,omitzero" doc:"Its one time, if it has no cron."`
	Zone string    `json:"zone"`
	ScheduleWork
	Dir       string         `json:"dir"`
	Settings  rest.Settings  `json:"settings"`
	Created   time.Time      `json:"created"`
	CreatedBy string         `json:"created_by,omitzero" doc:"The session whose model asked for it, if one did."`
	Paused    bool           `json:"paused,omitzero"`
	Next      time.Time      `json:"next,omitzero" doc:"The first time that has not been seen to, unless none is left."`
	Firings   []reins.Firing `json:"firings" doc:"The newest first."`
}

func describeSchedule(s reins.Schedule) wireSchedule {
	work := ScheduleWork{
		Prompt: s.Prompt, Flow: s.Flow, Worktree: s.Worktree, Timeout: s.TimeoutSeconds, SkipMissed: s.SkipMissed, Overlap: s.Overlap,
		Labels: s.Labels,
	}
	_ = json.Unmarshal(s.Inputs, &work.Inputs) // there may be none
	return wireSchedule{
		ID: s.ID, Name: s.Name, Cron: s.Cron, At: s.At, Zone: s.Zone, ScheduleWork: work, Dir: s.Dir, Settings: wireSettings(s.Settings),
		Created: s.Created, CreatedBy: s.CreatedBy, Paused: s.Paused, Next: s.Next, Firings: s.Firings,
	}
}

// bare returns a schedule that has this timing and nothing else.
func (t ScheduleTiming) bare() (reins.Schedule, error) {
	s := reins.Schedule{Cron: t.Cron}
	zone, err := calendar.Zone(t.Zone)
	if err == nil && t.At != "" {
		s.At, err = calendar.ParseMoment(t.At, time.Now().In(zone))
	}
	if err != nil {
		return s, rest.Problemf(rest.Invalid, "%v", err)
	}
	s.Zone = zone.String()
	return s, nil
}

func (s *Server) createSchedule(ctx context.Context, in *struct{ Body newSchedule }) (wireSchedule, error) {
	body := in.Body
	made, err := body.bare()
	if err == nil && len(body.Inputs) > 0 {
		made.Inputs, err = json.Marshal(body.Inputs)
	}
	if err != nil {
		return wireSchedule{}, err
	}
	made.Name, made.Prompt, made.Flow, made.Dir, made.Settings = body.Name, body.Prompt, body.Flow, body.Dir, ownSettings(body.Settings)
	made.Worktree, made.TimeoutSeconds, made.SkipMissed, made.Overlap = body.Worktree, body.Timeout, body.SkipMissed, body.Overlap
	made.Labels = body.Labels
	made, err = schedule.New(s.Runtime).Add(ctx, made)
	return describeSchedule(made), err
}

type schedulePreview struct {
	Zone  string      `json:"zone"`
	Times []time.Time `json:"times" doc:"Up to five. There are none if it would never fire."`
}

func previewSchedule(_ context.Context, in *struct{ Body ScheduleTiming }) (preview schedulePreview, _ error) {
	s, err := in.Body.bare()
	if err == nil {
		preview.Times, err = s.Times(time.Now(), previewed)
	}
	preview.Zone = s.Zone
	return preview, err
}

func firingStates() []reins.FiringState {
	return []reins.FiringState{
		reins.FiringSkipped, reins.FiringStarting, reins.FiringQueued, reins.FiringNotStarted, reins.FiringRunning, reins.FiringWaiting,
		reins.FiringCompleted, reins.FiringFailed, reins.FiringCancelled, reins.FiringDeleted,
	}
}
