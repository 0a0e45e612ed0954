package drivertest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wellformed"
	"github.com/reins/reins/reinstest"
)

var errNoRequest = errors.New("the prompt never reached the model")

// A chat is a session in which every prompt and every answer is a new word.
type chat struct {
	id   string
	said []utterance
	// nativeID is that of the main conversation's first native session.
	nativeID string
}

type utterance struct {
	word      string
	assistant bool
}

func (u utterance) String() string {
	if u.assistant {
		return "the answer " + u.word
	}
	return "the prompt " + u.word
}

func (t *trial) newChat(settings reins.Settings) *chat {
	settings.Harness = cmp.Or(settings.Harness, subject)
	s, err := t.rt.NewSession(t.ctx, reins.SessionOptions{Dir: t.work, Settings: settings})
	t.must(err)
	return &chat{id: s.ID()}
}

// mainChat returns the conversation that most checks share. It opens with a tool
// call, which only a native session passes on to the model as one.
func (t *trial) mainChat() *chat {
	if t.main == nil {
		c := t.newChat(reins.Settings{Permission: reins.Auto, Instructions: t.instructions[callersInstructions]})
		t.say(c, reinstest.Write(t.file(), "first\n"))
		t.main, c.nativeID = c, *t.spy.nativeID.Load()
	}
	return t.main
}

func (t *trial) session(c *chat) *reins.Session {
	s, err := t.rt.Session(t.ctx, c.id)
	t.must(err)
	return s
}

// An exchange is one run, as the person and the model saw it.
type exchange struct {
	*reins.Run
	chat *chat
	// skipped counts the requests that the model had before.
	skipped int
	// answer is the word with which the script ends, if it does.
	answer string
	// on, if set, is called with each payload as it comes.
	on func(event.Data)

	// The rest is set once the run has ended.
	events   []event.Event
	result   reins.Result
	err      error
	requests []reinstest.Request
}

// code says why the run failed, and is empty if it did not.
func (x *exchange) code() event.Code {
	if failure, ok := errors.AsType[*reins.Error](x.err); ok {
		return failure.Code
	}
	return ""
}

// submit starts a run in which the model takes these steps.
func (t *trial) submit(c *chat, p reins.Prompt, steps ...reinstest.Step) *exchange {
	if p.Text == "" {
		p.Text = t.word()
		c.said = append(c.said, utterance{word: p.Text})
	}
	return t.track(c, steps, func() (*reins.Run, error) { return t.session(c).Submit(t.ctx, p) })
}

func (t *trial) track(c *chat, steps []reinstest.Step, start func() (*reins.Run, error)) *exchange {
	t.model.Script(steps...)
	skipped := len(t.model.Requests())
	run, err := start()
	t.must(err)
	t.deferred = append(t.deferred, func() { // a failed check must not hold up the next
		if run.Cancel(t.ctx) == nil {
			_, _ = run.Result(t.ctx)
		}
	})
	return &exchange{Run: run, chat: c, skipped: skipped}
}

// begin is submit for a run in which the model goes on to answer.
func (t *trial) begin(c *chat, p reins.Prompt, steps ...reinstest.Step) *exchange {
	answer := t.word()
	x := t.submit(c, p, append(slices.Clip(steps), reinstest.Say(answer))...)
	x.answer = answer
	return x
}

// attend is begin for a plain prompt, with a person to answer its requests.
func (t *trial) attend(c *chat, person func(event.RequestOpened) reins.Reply, steps ...reinstest.Step) *exchange {
	x := t.begin(c, reins.Prompt{Wait: true}, steps...)
	x.on = func(data event.Data) {
		if request, ok := data.(event.RequestOpened); ok {
			t.must(t.session(c).Answer(t.ctx, request.ID, person(request)))
		}
	}
	return x
}

// say runs a plain prompt, in which the model takes these steps and then answers.
func (t *trial) say(c *chat, steps ...reinstest.Step) *exchange {
	return t.complete(t.begin(c, reins.Prompt{}, steps...))
}

// finish waits for a run to end, in whatever way, and requires it to be well formed.
func (t *trial) finish(x *exchange) *exchange {
	for e, err := range x.Events(t.ctx) {
		t.must(err)
		if x.events = append(x.events, e); x.on != nil {
			x.on(e.Data)
		}
	}
	x.result, x.err = x.Result(t.ctx)
	if x.requests = t.model.Requests()[x.skipped:]; len(x.requests) > 0 {
		t.stage = driver.Discovered
	}
	t.observeRun(x)
	if err := wellformed.Run(x.events); err != nil {
		t.must(fmt.Errorf("malformed run: %w", err))
	}
	return x
}

// complete waits for a run that must complete, and show the model's answer once.
func (t *trial) complete(x *exchange) *exchange {
	if x.events == nil {
		t.finish(x)
	}
	t.must(x.err)
	if x.answer != "" {
		shown := count(all[event.MessageCompleted](x), func(m event.MessageCompleted) bool { return m.Text == x.answer })
		t.require(shown == 1, "the model's answer %s is shown %d times; the run's is %q", x.answer, shown, x.result.Text)
		x.chat.said = append(x.chat.said, utterance{x.answer, true})
	}
	return x
}

// awaitRequest waits until the model has the run's first request.
func (t *trial) awaitRequest(x *exchange) {
	asked := func() bool { return len(t.model.Requests()) > x.skipped }
	ended := func() bool {
		pending, err := t.session(x.chat).Pending(t.ctx)
		return err != nil || len(pending) == 0
	}
	t.eventually(t.opts.Limits.Start+t.opts.Limits.Silence, func() bool { return asked() || ended() })
	if !asked() {
		t.must(cmp.Or(t.finish(x).err, errNoRequest))
	}
}

// lastRequest returns the latest that the model got in the run.
func (t *trial) lastRequest(x *exchange) reinstest.Request {
	if len(x.requests) == 0 {
		t.must(errNoRequest)
	}
	return x.requests[len(x.requests)-1]
}

// requireHistory requires that the model was sent all that came before the
// run's answer, and each thing once.
func (t *trial) requireHistory(x *exchange, when string) {
	request := t.lastRequest(x)
	for _, u := range x.chat.said {
		n := request.Count(u.word)
		t.require(n == 1 || u.word == x.answer, "%s, the model got %v %d times, want once", when, u, n)
	}
}

// all returns a run's payloads of type T.
func all[T event.Data](x *exchange) (found []T) {
	for _, e := range x.events {
		if data, ok := e.Data.(T); ok {
			found = append(found, data)
		}
	}
	return found
}

func count[T any](values []T, matches func(T) bool) (n int) {
	for _, v := range values {
		if matches(v) {
			n++
		}
	}
	return n
}
