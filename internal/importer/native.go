package importer

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/store"
)

const (
	// runBytes is where a turn is split into runs, so that none must be held or read at any size.
	runBytes = 2 << 20
	// resumeBytes is the largest history that a harness is asked to load again.
	// Beyond it, a handover is much the quicker.
	resumeBytes = 32 << 20
)

var errRewritten = errors.New("the history no longer begins as it did")

// A Native is a harness's own session, to be imported.
type Native struct {
	Store *store.Store
	// Harness is read by Driver, as are the harnesses that Alike reports.
	Harness, Driver string
	Alike           func(harness string) bool
	// History reads it from its start, each time that it is ranged over.
	History iter.Seq2[event.Event, error]
	// Hold is called once there is something to read. It returns the origin
	// and the log of a session that the caller owns until the import is over.
	Hold func() (store.Origin, *store.Writer, error)
}

// Import adds to the session what its log lacks.
func (n Native) Import(ctx context.Context) (Report, error) {
	r := &reading{Native: n, began: time.Now()}
	err := r.read(ctx)
	if errors.Is(err, errRewritten) {
		r = &reading{Native: n, began: time.Now(), rewritten: true}
		err = r.read(ctx)
	}
	return Report{Runs: r.runs, Notices: r.notices}, err
}

// A reading is one pass over a history.
type reading struct {
	Native
	scribe
	began time.Time
	// rewritten is set when the place that was reached before is of no use.
	rewritten bool

	origin store.Origin
	log    *store.Writer
	// from is where the new items begin, and place where the reading is.
	from, place store.Place
	// prompt and item are the latest of each, which together mark the place.
	prompt, item string
	logged       *logged
	binding      store.Binding
	// current is set if the binding has seen every turn of the log, and
	// adoptable if the native session is all that the log has.
	current, adoptable bool
	// runStart is the size of the backlog when the latest run began, and firstSeq its first.
	runStart int
	firstSeq int64
	answered bool
	notices  []string
}

func (r *reading) read(ctx context.Context) error {
	for e, err := range r.History {
		if err != nil {
			return err
		}
		if notice, ok := e.Data.(event.Notice); ok {
			r.notices = append(r.notices, notice.Text)
			continue
		}
		if r.log == nil {
			if err := r.open(ctx); err != nil {
				return err
			}
		}
		if err := r.take(ctx, e); err != nil {
			return err
		}
	}
	switch {
	case r.log == nil:
		return nil
	case r.place.Items < r.from.Items:
		return errRewritten
	}
	return r.finish()
}

// open finds out how the session stands.
func (r *reading) open(ctx context.Context) (err error) {
	if r.origin, r.log, err = r.Hold(); err != nil {
		return err
	}
	r.Backlog = r.log.Backlog()
	if !r.rewritten {
		if r.from, err = r.Store.Place(ctx, r.origin); err != nil {
			return err
		}
	}
	periods, err := r.Store.Periods(ctx, r.origin.Session, 0)
	if err != nil {
		return err
	}
	r.adoptable = r.from.Begun && !slices.ContainsFunc(periods, func(s store.Period) bool { return !imported(s) })
	// With a place to go on from, only Reins's own runs since then can be met again.
	r.logged = newLogged(r.Store, r.origin.Session, slices.DeleteFunc(periods, func(s store.Period) bool {
		return r.from.Begun && (imported(s) || s.FirstSeq <= r.from.Seq) || !s.Moved && !r.Alike(s.Harness)
	}))

	bindings, err := r.Store.Bindings(ctx, r.origin.Session)
	if err != nil {
		return err
	}
	if r.binding = bindings[r.Harness]; r.bound() {
		missed, err := r.Store.Turns(ctx, r.origin.Session, r.binding)
		r.current = len(missed) == 0
		return err
	}
	return nil
}

func imported(s store.Period) bool { return strings.HasPrefix(s.ID, runPrefix+"_") }

func (r *reading) bound() bool { return r.binding.NativeID == r.origin.ID && r.binding.Parent == "" }

// take deals with the next item.
func (r *reading) take(ctx context.Context, e event.Event) (err error) {
	prompt, isPrompt := e.Data.(event.MessageUser)
	prompt.Text = bare(prompt.Text)
	isPrompt = isPrompt && prompt.Text != ""
	if r.place.Items < r.from.Items {
		r.advance(e, prompt.Text)
		if r.place.Logged = r.from.Logged; r.place.Items == r.from.Items && r.mark() != r.from.Mark {
			return errRewritten
		}
		return nil
	}

	if r.running() && (isPrompt || r.Size()-r.runStart > runBytes) {
		r.end(event.RunCompleted{})
	}
	if !r.running() && r.Size() > commitBytes {
		if err := r.commit(r.from.Begun); err != nil {
			return err
		}
	}
	r.advance(e, prompt.Text)
	if isPrompt {
		r.place.Logged, err = r.logged.hasPrompt(ctx, prompt.Text, e.Time)
	} else if !r.running() && !r.place.Logged {
		// What precedes the first prompt is in the log too, unless the log is new.
		r.place.Logged = r.logged.during(e.Time) || !r.from.Begun && r.prompt == ""
	}
	if err == nil && !r.place.Logged {
		r.add(e, prompt.Text)
	}
	return err
}

// advance moves the place past an item.
func (r *reading) advance(e event.Event, prompt string) {
	var size int
	switch d := e.Data.(type) {
	case event.MessageUser:
		r.item, r.prompt, size = d.ID, prompt, len(d.Text)
	case event.MessageCompleted:
		r.item, size = d.ID, len(d.Text)
	case event.ToolCompleted:
		r.item, size = d.ID, len(d.Input)+len(d.Output)
	case event.ToolFailed:
		r.item, size = d.ID, len(d.Input)+len(d.Output)
	}
	r.place.Items++
	r.place.Bytes += int64(size)
}

// mark has the prompt in it, since an id may be no more than a position.
func (r *reading) mark() string {
	return fmt.Sprintf("%s %x", r.item, crc32.ChecksumIEEE([]byte(r.prompt)))
}

// add writes an item that is new. The rest of a turn whose start is in the log
// already becomes a run with no prompt.
func (r *reading) add(e event.Event, prompt string) {
	switch e.Data.(type) {
	case event.MessageUser:
		if prompt == "" {
			return
		}
	case event.MessageCompleted, event.ToolCompleted, event.ToolFailed:
	case event.ContextCompacted:
		if !r.running() { // which is no turn
			return
		}
	default:
		return
	}
	r.when(e.Time, event.Source{Harness: r.Harness, Model: e.Source.Model})
	if !r.running() {
		r.beginRun()
	}
	switch d := e.Data.(type) {
	case event.MessageUser:
		r.ask(prompt, nil)
	case event.MessageCompleted:
		r.say(d.Text)
	case event.ToolCompleted:
		r.closeCall(r.openCall(event.Tool(d)), event.Tool(d), false)
	case event.ToolFailed:
		r.closeCall(r.openCall(event.Tool(d)), event.Tool(d), true)
	case event.ContextCompacted:
		r.write(d)
		return
	}
	_, r.answered = e.Data.(event.MessageCompleted)
}

func (r *reading) beginRun() {
	r.runStart = r.Size()
	r.begin(store.NewID(runPrefix), event.RunStarted{})
	if r.firstSeq = r.Seq(); r.current {
		r.binding.Seen, r.binding.AlsoSeen = r.firstSeq, nil
	} else if r.bound() {
		r.binding.AlsoSeen = append(slices.Clip(r.binding.AlsoSeen), r.firstSeq)
	}
}

// commit stores the runs so far, with the binding that has seen them and, if so
// asked, the place. A reading that began with no place must end before it has one.
func (r *reading) commit(withPlace bool) error {
	if r.bound() && r.runs > 0 {
		r.binding.Unmetered = true
		r.Bind(r.binding)
	}
	if withPlace {
		p := r.place
		p.Begun, p.Mark, p.Seq, p.Read = true, r.mark(), r.from.Seq, r.from.Read
		r.Mark(r.origin, p)
	}
	return r.Commit()
}

func (r *reading) finish() error {
	if r.rewritten && r.runs > 0 {
		r.notices = append(r.notices, fmt.Sprintf("%s has dropped turns that were imported before, as a rewind does. They stay in this session.", r.Harness))
	}
	if r.running() {
		for _, text := range r.notices {
			r.write(event.Notice{Topic: "import", Text: text})
		}
		if r.answered {
			r.end(event.RunCompleted{})
		} else {
			r.end(event.RunFailed{
				Code: event.CodeInterrupted, Message: fmt.Sprintf("%s had not finished this turn when it was imported. Send a prompt to carry on.", r.Harness),
			})
		}
	}
	// A turn with no answer may still be going, and two harnesses must never write one native session.
	switch safe := r.answered && r.place.Bytes <= resumeBytes; {
	case r.runs == 0:
	case r.bound() && !safe:
		r.binding = store.Binding{Harness: r.Harness, Driver: r.Driver, Window: r.binding.Window}
		r.Bind(r.binding)
	case !r.bound() && safe && r.adoptable:
		r.binding = store.Binding{Harness: r.Harness, Driver: r.Driver, NativeID: r.origin.ID, Adopted: true}
		r.binding.Seen = r.firstSeq
	}
	r.from.Seq, r.from.Read = r.Seq(), r.began
	// A history that has only become shorter may come back, as from a backup.
	return errors.Join(r.commit(!r.rewritten || r.runs > 0), r.log.Flush())
}

// bare returns a prompt without what Reins has put before it.
func bare(prompt string) string {
	for {
		rest, fenced := strings.CutPrefix(strings.TrimSpace(prompt), "<reins-")
		if !fenced {
			return strings.TrimSpace(prompt)
		}
		kind, _, _ := strings.Cut(rest, ">")
		_, after, closed := strings.Cut(rest, "</reins-"+kind+">")
		if !closed {
			return strings.TrimSpace(prompt)
		}
		prompt = after
	}
}
