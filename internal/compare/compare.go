// Package compare gives the same tasks to several harnesses and models, each in a
// worktree of its own, and ranks them.
//
// A comparison is a folder of files, so any process can read, cancel, apply or
// discard one that another has begun. Its types are also those of the HTTP API.
package compare

import (
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
)

// A Comparison is a [Plan] with what has come of it so far.
type Comparison struct {
	ID      string    `json:"id"`
	Dir     string    `json:"dir"`
	State   State     `json:"state" enum:"running,finished,cancelled,interrupted" doc:"It is interrupted if the process that ran it has died."`
	Created time.Time `json:"created"`

	Tasks      []Task           `json:"tasks"`
	Entrants   []string         `json:"entrants"`
	Repeat     int              `json:"repeat"`
	Permission reins.Permission `json:"permission"`
	Allow      []string         `json:"allow,omitzero" doc:"The allow rules beyond those of config."`

	Ranking  []Standing `json:"ranking" doc:"The entrants, the best first."`
	Attempts []Attempt  `json:"attempts,omitzero" doc:"Left out of a list."`
}

// A Task is what every entrant is asked to do.
type Task struct {
	Name   string `json:"name,omitzero" doc:"The default is its place in the list, as in \"task 1\"."`
	Prompt string `json:"prompt"`
	Check  string `json:"check,omitzero" doc:"A shell command, run as the user in the attempt's worktree, whatever the permission. Status 0 is a pass."`
}

// An Attempt is one entrant's go at one task.
type Attempt struct {
	Number  int    `json:"number" doc:"It counts from 1."`
	Entrant string `json:"entrant"`
	Task    string `json:"task" doc:"The task's name."`
	Round   int    `json:"round" doc:"It counts from 1 to the comparison's repeat."`
	State   State  `json:"state" enum:"queued,running,checking,passed,failed,broken,cancelled,interrupted" doc:"It has failed if its check did, and is broken if its run did."`
	Session string `json:"session,omitzero"`
	Model   string `json:"model,omitzero" doc:"As the harness reports it."`

	Started time.Time   `json:"started,omitzero"`
	Seconds float64     `json:"seconds,omitzero" doc:"The time of its run, without its check."`
	Usage   event.Usage `json:"usage,omitzero"`
	Answer  string      `json:"answer,omitzero" doc:"Up to 8 KiB of it. The session has it whole."`
	Error   *Breakage   `json:"error,omitzero" doc:"Set if it is broken."`
	Denied  int         `json:"denied,omitzero" doc:"The requests that were denied, as there is nobody to ask."`
	Wanted  []string    `json:"wanted,omitzero" doc:"Allow rules that would have let them go ahead."`

	Changes *DiffSize    `json:"changes,omitzero" doc:"What its run changed."`
	Tree    string       `json:"tree,omitzero" doc:"The git tree of what its run left."`
	Check   *CheckResult `json:"check,omitzero"`

	Winner  bool `json:"winner,omitzero" doc:"Set for the best pass of each task, once the comparison has ended."`
	Applied bool `json:"applied,omitzero"`
}

// A State says how far a comparison or an attempt has come.
type State string

// The states. Only a comparison is Finished; an attempt has a result instead.
const (
	Queued      State = "queued"
	Running     State = "running"
	Checking    State = "checking"
	Finished    State = "finished"
	Passed      State = "passed" // its run completed, and its check passed if it has one
	Failed      State = "failed" // its check did not pass
	Broken      State = "broken" // its run failed
	Cancelled   State = "cancelled"
	Interrupted State = "interrupted" // the process that ran it died
)

// Ended reports whether s is final.
func (s State) Ended() bool { return s != Queued && s != Running && s != Checking }

// A Breakage says why an attempt's run failed.
type Breakage struct {
	Code    event.Code `json:"code"`
	Message string     `json:"message"`
}

// A DiffSize counts files and lines.
type DiffSize struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// A CheckResult is what a task's check made of an attempt.
type CheckResult struct {
	ExitCode int     `json:"exit_code"`
	TimedOut bool    `json:"timed_out,omitzero"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output" doc:"The last 8 KiB of stdout and stderr."`
}

// Changed reports whether the attempt's run changed any file.
func (a Attempt) Changed() bool { return a.Changes != nil && a.Changes.Files > 0 }

// String names the attempt in a message.
func (a Attempt) String() string { return fmt.Sprintf("attempt %d (%s)", a.Number, a.Entrant) }

func (a Attempt) sessionName(comparison string) string {
	harness, _ := Split(a.Entrant)
	return strings.TrimSpace(fmt.Sprintf("%.50s-%d-%s", harness, a.Number, comparison))
}

// attempt returns the one with that number.
func (c *Comparison) attempt(number int) (*Attempt, error) {
	if number < 1 || number > len(c.Attempts) {
		return nil, invalid("%s has no attempt %d; they go from 1 to %d", c.ID, number, len(c.Attempts))
	}
	return &c.Attempts[number-1], nil
}

// A refusal is one of the library's errors, in words of its own.
type refusal struct {
	kind error
	text string
}

func (e refusal) Error() string { return e.text }
func (e refusal) Unwrap() error { return e.kind }

func refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(reins.ErrInvalid, format, args...) }
