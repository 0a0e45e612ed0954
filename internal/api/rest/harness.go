package rest

import (
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/evidence"
)

// A Harness says whether an agent could run a turn now.
type Harness struct {
	Name   string `json:"name"`
	Driver string `json:"driver,omitzero"`
	Title  string `json:"title,omitzero"`
	Path   string `json:"path,omitzero" doc:"The program that would run."`
	driver.Status
	Cooldown    *Cooldown `json:"cooldown,omitzero" doc:"Set while it rests after a rate limit or an overload."`
	Installable bool      `json:"installable" doc:"Whether the server can install it."`
	Install     string    `json:"install,omitzero" doc:"How to get one that the server cannot install."`
}

// A Cooldown is a time for which runs that have a fallback skip a harness.
type Cooldown struct {
	Cause     event.Code `json:"cause"`
	Until     time.Time  `json:"until"`
	Estimated bool       `json:"estimated,omitzero" doc:"Set if the harness did not tell when it resets."`
}

// A FeatureSheet answers every feature for a harness on the server's machine.
type FeatureSheet struct {
	evidence.Sheet
	State      driver.State `json:"state"`
	Scriptable bool         `json:"scriptable" doc:"Whether it can be probed, which takes the scripted model."`
	Backstop   Backstop     `json:"backstop"`
}

// A Backstop is the OS sandbox that holds a harness to readonly.
type Backstop struct {
	Name string `json:"name,omitzero" doc:"Absent if the machine has none."`
	Note string `json:"note,omitzero"`
}

// A NativeHistory is one of the sessions that a harness itself keeps.
type NativeHistory struct {
	Messages []Message `json:"messages"`
	Notices  []string  `json:"notices" doc:"What could not be read."`
}

// A Step is one frame of the stream of a probe or an installation.
type Step struct {
	Type string `json:"type"`
	// Text is set for [Progress], and Finding for [Found].
	Text    string            `json:"text,omitzero"`
	Finding *evidence.Finding `json:"finding,omitzero"`
}

// The types of [Step].
const (
	Progress = "progress"
	Found    = "finding"
	// Done is the last, unless the work fails.
	Done = "done"
)
