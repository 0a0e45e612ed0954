package runner

import (
	"cmp"
	"slices"

	"github.com/reins/reins/internal/expert"
	"github.com/reins/reins/internal/hub"
)

// A Role is what an expert or a team adds to one run, and not to its subagents'.
type Role struct {
	Expert       string          `json:"expert,omitzero"`
	Team         string          `json:"team,omitzero"`
	Instructions string          `json:"instructions,omitzero"`
	Members      []expert.Member `json:"members,omitzero"`
	// Notices tell the person what the file asked for in vain.
	Notices []string `json:"notices,omitzero"`
	// SetsMode is set if the file chose the run's mode, and no person did.
	SetsMode bool `json:"sets_mode,omitzero"`
	// Imposed is set if a file of a project that is not trusted chose the run's harness.
	Imposed bool `json:"imposed,omitzero"`
}

// Restrain gives o a mode that no person chose, unless it is read-only already.
func (o *Order) Restrain(mode string) {
	switch {
	case mode == "", mode == agentMode, o.Mode != agentMode:
	case o.Root == "":
		o.Mode, o.Role.SetsMode = mode, true
	default: // whoever gave the task wants the plan, and not its outcome
		o.Rights = o.Narrowed()
		o.Role.Instructions += "\n\n" + Order{Mode: mode}.guidance(false)
	}
}

// forMember returns the task as it is for the member of the run's team that it names, if it names one.
func (r Role) forMember(task hub.Task) hub.Task {
	wanted := expert.Name(cmp.Or(task.Expert, task.Team, task.Name))
	i := slices.IndexFunc(r.Members, func(m expert.Member) bool { return m.Name == expert.Name(task.Name) })
	if i < 0 && task.Name == "" {
		i = slices.IndexFunc(r.Members, func(m expert.Member) bool { return m.Name == wanted })
	}
	if i >= 0 {
		m := r.Members[i]
		task.Member, task.Name, task.Expert, task.Team = true, m.Name, m.Expert, m.Team
		task.Harness, task.Model, task.Effort = "", "", ""
	}
	return task
}

// admits returns which of the tools that are not the hub's own the run may use, or nil for all.
func (j *Job) admits() func(string) bool {
	if j.order.Only == nil {
		return nil
	}
	return j.order.Only.Admits
}

// experts returns those that the run can delegate to, but for the teams that it is part of.
func (j *Job) experts() expert.Set {
	set := j.order.Pinned.Over(j.Commons.Experts(j.Dir, j.gate.project))
	set.Teams = slices.DeleteFunc(set.Teams, func(t expert.Team) bool { return slices.Contains(j.order.Teams, t.Name) })
	return set
}

// announceRole gives the role's notices, once in a run.
func (j *Job) announceRole() {
	if j.holder != "" {
		return
	}
	for _, text := range j.order.Role.Notices {
		j.notice("expert", "%s", text)
	}
	if j.desk == nil && j.order.Role.Team != "" {
		j.notice("expert", "%s cannot reach the hub here, so it leads the team %s without its members.", j.harness.Name, j.order.Role.Team)
	}
}
