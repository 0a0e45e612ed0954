package reins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/runner"
	"github.com/reins/reins/internal/shape"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/wire"
)

// The limits of a prompt. One that is over them fails with [event.CodeTooLarge].
const (
	MaxPromptBytes     = 8 << 20
	MaxAttachments     = runner.MaxAttachments
	MaxAttachmentBytes = 20 << 20
)

// A Prompt asks for one run.
type Prompt struct {
	Text        string
	Attachments []Attachment
	// Schema is a JSON Schema for [Result.Output] to fit.
	Schema json.RawMessage
	// Timeout, unless zero, fails the run that long after it starts.
	Timeout time.Duration
	// Wait leaves requests open for [Session.Answer], from any process.
	Wait bool
	// Settings are laid over the session's, for this run. The harness, the model
	// and the effort stay chosen: naming another harness is a switch.
	Settings Settings
	// Key, if given, makes the submit safe to repeat: in any process, the same
	// prompt with the same key returns the run that the session has for it already.
	Key string
}

// An Attachment is an image or a file that goes with a prompt.
type Attachment struct {
	Name string
	// MediaType is worked out from the data if it is empty.
	MediaType string
	Data      []byte
}

// Check returns the error with which any session would refuse p.
func (rt *Runtime) Check(p Prompt) error {
	tooLarge := func(format string, args ...any) error {
		return &Error{Code: event.CodeTooLarge, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case strings.TrimSpace(p.Text) == "":
		return invalid("the prompt is empty; say what you want done")
	case p.Timeout < 0:
		return invalid("the timeout is negative; leave it zero for none")
	case len(p.Key) > maxKeyBytes:
		return invalid("the idempotency key is over %d bytes; use a shorter one, such as a UUID", maxKeyBytes)
	case len(p.Text) > MaxPromptBytes:
		return tooLarge("The prompt is over the limit of %d MiB. Put the text in a file and name that.", MaxPromptBytes>>20)
	case len(p.Attachments) > MaxAttachments:
		return tooLarge("%d attachments are over the limit of %d. Send them in several prompts.", len(p.Attachments), MaxAttachments)
	}
	for _, a := range p.Attachments {
		if len(a.Data) > MaxAttachmentBytes {
			return tooLarge("The attachment %q is over the limit of %d MiB. Put it in the workspace and name it.", a.Name, MaxAttachmentBytes>>20)
		}
	}
	if len(p.Schema) > 0 {
		if _, err := shape.Compile(p.Schema); err != nil {
			return invalidError{err}
		}
	}
	_, err := rt.check(p.Settings)
	return err
}

// Submit queues a prompt and returns at once. A session does one run at a time,
// in order. The context bounds this call, not the run.
func (s *Session) Submit(ctx context.Context, p Prompt) (*Run, error) {
	if err := s.rt.Check(p); err != nil {
		return nil, err
	}
	parcel := store.Parcel{Blobs: map[string][]byte{}, Key: p.Key, Digest: p.digest()}
	if run, err := s.earlier(ctx, parcel); !errors.Is(err, ErrNotFound) {
		return run, err
	}
	order, err := s.order(ctx, p.Settings)
	if err != nil {
		return nil, err
	}
	order.Text, order.TimeoutNS = p.Text, int64(p.Timeout)
	order.Attended, order.Wait = s.rt.attended(p.Wait), p.Wait
	if len(p.Schema) > 0 {
		order.Schema = p.Schema
	}
	for _, a := range p.Attachments {
		stored := runner.Describe(a.Name, a.MediaType, a.Data)
		order.Attachments, parcel.Blobs[stored.Blob] = append(order.Attachments, stored), a.Data
	}
	run, err := s.enqueue(ctx, order, "", parcel)
	if errors.Is(err, store.ErrRepeated) {
		return s.earlier(ctx, parcel)
	}
	return run, err
}

// Compact queues a run that shortens what the session's harness remembers. The
// log stays whole. The settings count as a prompt's would.
func (s *Session) Compact(ctx context.Context, settings Settings) (*Run, error) {
	order, err := s.order(ctx, settings)
	if err != nil {
		return nil, err
	}
	order.Compact = true
	return s.enqueue(ctx, order, "", store.Parcel{})
}

// enqueue commits an order, which may be meant to steer another run.
func (s *Session) enqueue(ctx context.Context, order runner.Order, steers string, parcel store.Parcel) (*Run, error) {
	if s.rt.open.Err() != nil {
		return nil, ErrClosed
	}
	text, err := wire.Marshal(order)
	if err != nil {
		return nil, err
	}
	parcel.Submission = string(text)
	self, err := s.rt.peers.arrive(ctx)
	if err != nil {
		return nil, err
	}
	if s.rt.disowned(order.Parent.Session) { // a run of an earlier term gives no work in this one
		return nil, store.ErrLapsed
	}
	run := &Run{s, store.NewID("run")}
	entry := store.Entry{Run: run.id, Client: self.id, Steers: steers}
	if err := s.rt.store.Enqueue(ctx, s.id, entry, parcel); err != nil {
		return nil, s.wrap(err)
	}
	s.tend()
	if order.Root == "" && len(s.rt.attended(false)) > 0 { // a subagent's requests reach its parent
		s.rt.spawn(run.attend)
	}
	return run, nil
}
