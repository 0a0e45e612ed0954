package driver

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/seal"
)

// A Turn is one prompt, and the place to report what comes of it.
type Turn struct {
	// Context is text from Reins to put before Text, such as a handover.
	Context string
	// Text is the prompt. It is data: a harness must not expand it, as some do
	// with "@file", unless Command is set.
	Text string
	// Command is set when Text has the form of a slash command. Context is then
	// empty. If the harness has no such command, Text is an ordinary prompt.
	Command bool
	// Images is empty unless the driver claims native [ImageInput], and Files
	// unless it claims native [FileInput]; the core names the rest in Context.
	Images, Files []File
	// Model and Effort are empty for the harness's default.
	Model, Effort string
	// Budgeted is set when the run has a limit on cost or tokens. Report usage
	// after each model request then, even if the harness must be asked for it.
	Budgeted bool

	// Scope is released when the run ends.
	Scope *Scope
	Sink
}

// A File is an attachment.
type File struct {
	Name, MediaType string
	// Path is a copy on disk, which the gate lets the model read.
	Path string
	Data []byte
}

// IsImage reports whether models take the file as a picture.
func (f File) IsImage() bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.MediaType)
}

// A Sink takes what one turn produces. It is safe for concurrent use, and stays
// so after the turn: report late output to the turn that it came from, where it
// is kept apart from later turns. Replayed history goes to no Sink.
//
// Only the core implements Sink and [Host], so that they can gain methods. A wrapper,
// or a test's fake, embeds the interface.
type Sink interface {
	seal.Sink

	// Emit reports a message, thought, tool, plan, usage or context event, a
	// progress line or a notice. It blocks while the log is behind.
	//
	// Report what the harness says and leave the tidying to the core. Ids may
	// be empty for text. A message may come as deltas, whole, or both. A tool
	// may be opened twice, closed unopened, or never closed.
	// [event.UsageUpdated] is this turn's usage so far.
	Emit(event.Data)

	// Authorize decides a tool call, asking a person if need be, and so may
	// block for hours: never call it from the goroutine that reads the harness.
	// Cancel ctx if the harness withdraws the question. Tell the harness "once".
	Authorize(ctx context.Context, a Action) Verdict

	// Ask puts the harness's own question or plan to the person. Give its Kind,
	// and its Fields or Plan. It blocks as Authorize does. The decision is
	// [event.Accept], with Answers that fit the Fields, or else comes with a Reason.
	Ask(ctx context.Context, r event.RequestOpened) event.RequestResolved

	// Artifact keeps an image or a file that the harness made, from its Data.
	// Call is the id of the tool call that made it, if one did.
	Artifact(call string, f File)

	// Total reports usage as the native session's running total, for a harness
	// that does not count by turn. The core works out this turn's share.
	Total(event.Usage)

	// Model reports the model that is really answering.
	Model(id string)

	// Structured reports the value that a [Shaper] was asked for, where the
	// harness gives it apart from the answer's text.
	Structured(json.RawMessage)

	// Retrying reports that the harness will repeat a failed model request,
	// after wait if that is known. When the core has had enough, it interrupts
	// the turn and fails the run with cause.
	Retrying(cause *Error, wait time.Duration)
}
