package claude

import (
	"cmp"
	"slices"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A task is a step of the plan, as any of the tools that keep it writes it.
type task struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Content string `json:"content"`
	Status  string `json:"status"`
}

type plan []task

// apply takes in a call that succeeded, and reports whether it was about the plan.
func (p *plan) apply(call event.Tool, result wire.Raw) bool {
	var v struct {
		Todos   []task `json:"todos"`
		Tasks   []task `json:"tasks"`
		Task    task   `json:"task"`
		TaskID  string `json:"taskId"`
		Subject string `json:"subject"`
		Status  string `json:"status"`
	}
	switch {
	case call.Name == "TodoWrite" && wire.Unmarshal(call.Input, &v) == nil:
		*p = v.Todos
	case call.Name == "TaskList" && wire.Unmarshal(result, &v) == nil:
		*p = v.Tasks
	case call.Name == "TaskCreate" && wire.Unmarshal(result, &v) == nil:
		*p = append(*p, v.Task)
	case call.Name == "TaskUpdate" && wire.Unmarshal(call.Input, &v) == nil:
		i := slices.IndexFunc(*p, func(t task) bool { return t.ID == v.TaskID })
		if i < 0 {
			return false // it dates from before the session was resumed
		}
		t := &(*p)[i]
		t.Subject, t.Status = cmp.Or(v.Subject, t.Subject), cmp.Or(v.Status, t.Status)
		if t.Status == "deleted" {
			*p = slices.Delete(*p, i, i+1)
		}
	default:
		return false
	}
	return true
}

func (p plan) event() event.PlanUpdated {
	steps := make([]event.PlanStep, len(p))
	for i, t := range p {
		steps[i] = event.PlanStep{Text: cmp.Or(t.Subject, t.Content), Status: cmp.Or(event.PlanStatus(t.Status), event.PlanPending)}
	}
	return event.PlanUpdated{Steps: steps}
}
