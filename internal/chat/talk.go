package chat

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A talk is what the chat knows of the session that it shows.
type talk struct {
	session *reins.Session
	origin  origin
	// ctx ends when the chat turns to another session.
	ctx  context.Context
	stop context.CancelFunc
	log  *log

	info     reins.SessionInfo
	queued   []reins.QueuedRun
	commands []driver.SlashCommand
	// spent is by the runs that have ended, and stale is set if another has since.
	spent             map[string]event.Usage
	stale, refreshing bool
	source            event.Source
	context           event.ContextUpdated

	// run is nil between runs.
	run      *run
	requests []event.RequestOpened
	// ask is for the first of the requests.
	ask *ask
	// overtaken is set from when a request is settled without an answer from here, until the next message.
	overtaken bool
	// steering are the messages that a harness has yet to take, and steered is
	// closed when it has taken the last.
	steering []string
	steered  chan struct{}
}

// An origin says how the chat came by a session.
type origin int

const (
	resumed origin = iota
	created
	// forked is from the session before, whose turns are on the screen already.
	forked
)

// A run is the one in progress.
type run struct {
	started    time.Time
	harness    string
	permission reins.Permission
	mode       reins.Mode
	usage      event.Usage
	// doing says what is going on, if no call is.
	doing string
	calls []call
	// stopped is set once it has been asked to stop, and outdated once the settings are no longer its own.
	stopped, outdated bool
}

// A call is a tool's that has not finished.
type call struct{ id, title, output string }

func (m *model) newTalk(s *reins.Session, from origin) *talk {
	ctx, stop := context.WithCancel(m.ctx)
	return &talk{session: s, origin: from, ctx: ctx, stop: stop, log: newLog(m.page, m.opts.Scripted != nil), stale: true}
}

// leave returns the session as it is left, or nil if it was never used and is gone.
func (t *talk) leave(ctx context.Context) *reins.SessionInfo {
	t.stop()
	info, err := t.session.Info(ctx)
	if err != nil || t.origin != resumed && info.LastSeq == 0 && t.session.Delete(ctx) == nil {
		return nil
	}
	return &info
}

// joinable reports whether there is a run that a message may become part of.
func (t *talk) joinable() bool {
	r := t.run
	return r != nil && !r.stopped && !r.outdated && r.harness == t.info.Settings.Harness
}

// take shows an event of the session or of a subagent.
func (t *talk) take(e event.Event) {
	if e.Session != t.session.ID() {
		t.log.Show(e)
		return
	}
	t.log.show(e)
	t.track(e)
}

// track notes what the live area needs of an event.
func (t *talk) track(e event.Event) {
	if e.Source.Model != "" {
		t.source = e.Source
	}
	switch d := e.Data.(type) {
	case event.RunStarted:
		t.run = &run{started: e.Time, harness: e.Source.Harness, permission: reins.Permission(d.Permission), mode: reins.Mode(d.Mode)}
	case event.ContextUpdated:
		t.context = event.ContextUpdated{Used: d.Used, Window: cmp.Or(d.Window, t.context.Window)}
	case event.ContextCompacted:
		t.context.Used = d.After
	case event.HarnessSwitched:
		if t.context = (event.ContextUpdated{}); t.run != nil {
			t.run.harness = d.To
		}
	case event.RequestOpened:
		t.requests = append(t.requests, d)
	case event.RequestResolved:
		t.requests = slices.DeleteFunc(t.requests, func(r event.RequestOpened) bool { return r.ID == d.ID })
	default:
		if e.Ends() {
			t.run, t.stale = nil, true
		} else if t.run != nil {
			t.note(t.run, d)
		}
	}
}

// outputKept is how much of a running tool's output is kept, in bytes.
const outputKept = 1 << 10

func (t *talk) note(r *run, data event.Data) {
	end := func(id string) {
		r.doing, r.calls = "", slices.DeleteFunc(r.calls, func(c call) bool { return c.id == id })
	}
	switch d := data.(type) {
	case event.Progress:
		r.doing = d.Text
	case event.ThoughtDelta:
		r.doing = "Thinking"
	case event.MessageDelta:
		r.doing = ""
	case event.UsageUpdated:
		r.usage = event.Usage(d)
	case event.ToolStarted:
		verb, object := t.log.Describe(event.Tool(d))
		r.calls = append(r.calls, call{id: d.ID, title: verb + " " + object})
	case event.ToolDelta:
		if i := slices.IndexFunc(r.calls, func(c call) bool { return c.id == d.ID }); i >= 0 {
			output := r.calls[i].output + d.Output
			r.calls[i].output = strings.ToValidUTF8(output[max(0, len(output)-outputKept):], "")
		}
	case event.ToolCompleted:
		end(d.ID)
	case event.ToolFailed:
		end(d.ID)
	}
}
