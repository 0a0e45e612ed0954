//go:build unix

package e2e

import (
	"slices"
	"testing"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/reinstest"
)

// neighbour returns the next harness round the circle.
func neighbour(about driver.Description) string {
	drivers := regulars()
	i := slices.IndexFunc(drivers, func(d driver.Driver) bool { return d.Describe().Name == about.Name })
	return drivers[(i+1)%len(drivers)].Describe().Name
}

// The child's approval is given at the top, by another process.
func TestEachHarnessDelegatesToAnother(t *testing.T) {
	needAll(t)
	onEach(t, func(t *testing.T, about driver.Description) {
		u, model := withModel(t)
		other := neighbour(about)
		model.Script(
			reinstest.Delegate(reinstest.Task{Prompt: "the-task", Harness: other},
				reinstest.Write(u.Path("made"), "written\n"), reinstest.Say("the-report")),
			reinstest.Say("the-answer"),
		)
		c := u.submit("--harness", about.Name, "--on-request", "wait", "the-question")
		request := await[event.RequestOpened](c)
		if request.Agent != other || request.Tool.Kind != event.Edit || u.Exists("made") {
			t.Errorf("got the request %+v, want one of %s's for an edit that is not yet made", request, other)
		}
		u.start("answer", session, request.ID, "once").exits(0)
		c.exits(0)

		sameText(t, "the child's file", u.ReadFile("made"), "written\n")
		log := u.log()
		sameText(t, "the child's answer", only[event.AgentFinished](log).Text, "the-report")
		sameText(t, "the answer", only[event.RunCompleted](log).Text, "the-answer")

		requests := model.Requests()
		if len(requests) != 4 {
			t.Fatalf("the model got %d requests, want two of each harness", len(requests))
		}
		child, parent := requests[1], requests[3]
		if child.System == parent.System || child.Count("the-question") > 0 {
			t.Errorf("the child is no conversation of its own on another harness: it sent %+v by %s", child.Messages, child.API)
		}
		mentions(t, parent.Results()[0].Text, "the-report")
	})
}
