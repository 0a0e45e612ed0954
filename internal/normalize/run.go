// Package normalize turns whatever a driver reports into a well-formed run.
//
// A run begins with run.started and has exactly one ending. Every message, tool
// call, request and subagent that opens in it also closes in it. Text appears
// once, and a message's deltas add up to its final text.
package normalize

import (
	"cmp"
	"strconv"
	"sync"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

// A Run writes one run's events. It is safe for concurrent use.
type Run struct {
	log    *store.Writer
	id     string
	parent event.Parent

	mu       sync.Mutex
	source   event.Source
	ended    bool
	lastID   int
	speech   speech
	thought  struct{ id, nativeID string }
	tools    []*call // in the order they opened
	requests []event.RequestOpened
	denied   int
	agents   []event.AgentStarted
	// turn is the usage of the present turn, and earlier all the rest.
	earlier, turn event.Usage
	// held is all that was written, if there is no log.
	held []event.Data
}

// New returns a Run that has written nothing.
func New(log *store.Writer, id string, source event.Source) *Run {
	return &Run{log: log, id: id, source: source}
}

// Unlogged returns a Run with no log, for a harness that starts ahead of a run.
// It only holds what it is given, for [Run.Inherit].
func Unlogged() *Run { return &Run{} }

// Inherit emits what an unlogged Run holds.
func (r *Run) Inherit(unlogged *Run) {
	unlogged.mu.Lock()
	held := unlogged.held
	unlogged.held = nil
	unlogged.mu.Unlock()
	for _, data := range held {
		r.Emit(data)
	}
}

// Start writes the first event, and returns its Seq.
func (r *Run) Start(started event.RunStarted, parent event.Parent) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.parent = parent
	return r.write(started, "")
}

// Emit takes what a driver reports. What only the core may say is dropped, and
// so is all but text and notices once the run has ended.
func (r *Run) Emit(data event.Data) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch d := data.(type) {
	case event.MessageDelta:
		r.delta(d.ID, d.Text)
	case event.MessageCompleted:
		r.complete(d.ID, d.Text)
	case event.Notice:
		r.write(d, "")
	default:
		if !r.ended {
			r.emitLive(data)
		}
	}
}

func (r *Run) emitLive(data event.Data) {
	switch d := data.(type) {
	case event.ThoughtDelta:
		r.think(d)
	case event.ToolStarted:
		r.openTool(event.Tool(d))
	case event.ToolDelta:
		r.toolDelta(d)
	case event.ToolCompleted:
		r.finishTool(event.Tool(d), d.ExitCode == nil || *d.ExitCode == 0)
	case event.ToolFailed:
		r.finishTool(event.Tool(d), false)
	case event.UsageUpdated:
		r.turn = event.Usage(d)
		r.write(event.UsageUpdated(r.earlier.Add(r.turn)), "")
	case event.PlanUpdated, event.ContextUpdated, event.ContextCompacted, event.QuotaUpdated, event.Progress, event.Native:
		r.write(data, "")
	}
}

func (r *Run) think(d event.ThoughtDelta) {
	if d.Text == "" {
		return
	}
	if r.thought.id == "" || r.thought.nativeID != d.ID {
		r.thought.id, r.thought.nativeID = r.newID("t"), d.ID
	}
	r.write(event.ThoughtDelta{ID: r.thought.id, Text: valid(d.Text)}, "")
}

// Record writes what the core has to say, and reports whether it was in time.
func (r *Run) Record(data event.Data) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return false
	}
	switch d := data.(type) {
	case event.MessageUser:
		r.closeMessage()
		d.ID = r.newID("u")
		data = d
	case event.ToolStarted:
		r.openTool(event.Tool(d)).ours = true
		return true
	case event.ToolCompleted, event.ToolFailed:
		r.emitLive(data)
		return true
	case event.FilesChanged:
		r.closeMessage()
	case event.AgentStarted:
		r.agents = append(r.agents, d)
	case event.AgentFinished:
		if !r.finishAgent(d) {
			return false
		}
	case event.RequestOpened:
		if d.Agent == "" { // a subagent may ask while its parent speaks
			r.closeMessage()
		}
		d.Tool.Input = validJSON(d.Tool.Input)
		r.requests, data = append(r.requests, d), d
	case event.RequestResolved:
		if !r.resolve(d) {
			return false
		}
	}
	r.write(data, "")
	return true
}

func (r *Run) resolve(d event.RequestResolved) bool {
	for i, open := range r.requests {
		if open.ID == d.ID {
			r.requests = append(r.requests[:i], r.requests[i+1:]...)
			if d.Unattended {
				r.denied++
			}
			return true
		}
	}
	return false
}

// SetModel names the model in the source of the events to come.
func (r *Run) SetModel(model string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.source.Model = cmp.Or(model, r.source.Model)
}

// Move ends the turn, and makes another harness the source of the events to come.
// Its text and the ids of its calls are not taken for repeats of the last one's.
func (r *Run) Move(to event.Source) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endTurn()
	r.source, r.speech.passages, r.thought.id = to, nil, ""
	for _, c := range r.tools {
		c.former = true
	}
}

// EndTurn closes what the harness left open after one prompt, and returns the
// run's answer so far. The run may go on with another prompt.
func (r *Run) EndTurn() event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endTurn()
	return event.Event{Data: event.MessageCompleted{Text: r.speech.answer}, Blob: r.speech.answerBlob}
}

func (r *Run) endTurn() {
	r.closeMessage()
	r.closeTools(false)
	r.earlier, r.turn = r.earlier.Add(r.turn), event.Usage{}
}

// End closes what is open and writes the last event, with the answer and the
// usage filled in. Only the first call counts.
func (r *Run) End(ending event.Data) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		return
	}
	r.closeMessage()
	for _, open := range r.requests {
		r.write(event.RequestResolved{ID: open.ID, Kind: open.Kind, Decision: event.Expired}, "")
	}
	r.closeAgents()
	r.closeTools(true)
	r.endTurn()
	switch d := ending.(type) {
	case event.RunCompleted:
		d.Text, d.Usage, d.Denied = r.speech.answer, r.earlier, r.denied
		r.write(d, r.speech.answerBlob)
	case event.RunFailed:
		d.Usage = r.earlier
		r.write(d, "")
	case event.RunCancelled:
		d.Usage = r.earlier
		r.write(d, "")
	default:
		panic("normalize: " + ending.Type() + " does not end a run")
	}
	r.ended = true
}

func (r *Run) write(data event.Data, blob string) int64 {
	if r.log == nil {
		r.held = append(r.held, data)
		return 0
	}
	e := event.Event{Run: r.id, Source: r.source, Parent: r.parent, Data: data, Blob: blob}
	if r.ended {
		e.Run = ""
	}
	return r.log.Append(e)
}

func (r *Run) newID(kind string) string {
	r.lastID++
	return r.id + "." + kind + strconv.Itoa(r.lastID)
}
