package rest

import (
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/evidence"
)

// A Harness says whether an agent could run a turn now.
type Harness struct {
	Name   string `json:"name"`
	Driver string `json:"driver,omitzero"`
	Title  string `json:"title,omitzero"`
	Path   string `json:"path,omitzero" doc:"The program that would run."`
	driver.Status
	Installable bool   `json:"installable" doc:"Whether the server can install it."`
	Install     string `json:"install,omitzero" doc:"How to get one that the server cannot install."`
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
