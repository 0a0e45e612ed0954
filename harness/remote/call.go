package remote

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// A call is one request of the API.
type call struct {
	method, path string
	// key is an idempotency key.
	key string
	// in is sent as JSON. out gets the reply: as it is if it is a *[]byte.
	in, out any
	// slow is set if the server works before it replies. Only the context bounds that.
	slow bool
}

// open makes one try, and returns the body of a reply that is no error. A read of
// that fails once it has waited for silence.
func (s *server) open(ctx context.Context, c call, silence time.Duration) (io.ReadCloser, error) {
	var body []byte
	if c.in != nil {
		var err error
		if body, err = wire.Marshal(c.in); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	req, err := http.NewRequestWithContext(ctx, c.method, s.URL+"/v1"+c.path, bytes.NewReader(body))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	if c.in != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		req.Header.Set("Idempotency-Key", c.key)
	}
	watchdog := time.AfterFunc(s.replyLimit()+time.Duration(len(body)/slowestUpload)*time.Second, func() { cancel(errSilent) })
	if c.slow {
		watchdog.Stop()
	}
	resp, err := s.client.Do(req) //nolint:bodyclose // the reply closes it
	watchdog.Stop()
	if err != nil {
		cancel(nil)
		return nil, transportError(err)
	}
	reply := &watched{resp.Body, watchdog, silence, cancel}
	if resp.StatusCode >= http.StatusMultipleChoices {
		defer reply.Close()
		return nil, s.refusal(resp, reply)
	}
	return reply, nil
}

func (s *server) replyLimit() time.Duration { return min(replyLimit, s.Patience) }

// A watched body counts only the time that its reader waits.
type watched struct {
	body     io.ReadCloser
	watchdog *time.Timer
	silence  time.Duration
	cancel   context.CancelCauseFunc
}

func (w *watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.silence)
	defer w.watchdog.Stop()
	return w.body.Read(p)
}

func (w *watched) Close() error {
	defer w.cancel(nil)
	return w.body.Close()
}

// send makes one try.
func (s *server) send(ctx context.Context, c call) error {
	reply, err := s.open(ctx, c, s.replyLimit())
	if err != nil {
		return err
	}
	defer reply.Close()
	data, err := io.ReadAll(io.LimitReader(reply, wire.MaxLine+1))
	if err != nil {
		return outage{err}
	}
	raw, wantsRaw := c.out.(*[]byte)
	switch {
	case len(data) > wire.MaxLine:
		return driver.Errorf(event.CodeTooLarge, "the server at %s sent more than %d MiB at once", s.URL, wire.MaxLine>>20)
	case wantsRaw:
		*raw = data
	case c.out != nil && wire.Unmarshal(data, c.out) != nil:
		return errStranger
	}
	return nil
}

// retry sends a call that is safe to repeat, until the link has been down for that long.
func (s *server) retry(ctx context.Context, patience time.Duration, c call) error {
	for waiting := (backoff{}); ; {
		began := time.Now()
		err := s.send(ctx, c)
		if !isOutage(err) {
			return err
		}
		if !waiting.pause(ctx, began, patience) {
			return cmp.Or(ctx.Err(), err)
		}
		s.hangUp() // the other connections are likely dead too
	}
}

// do is retry with all the harness's patience.
func (s *server) do(ctx context.Context, c call) error { return s.retry(ctx, s.Patience, c) }

// inquire asks about the harness, for which the server starts it.
func (s *server) inquire(ctx context.Context, path string, out any) error {
	return s.explain(s.send(ctx, call{method: http.MethodGet, path: path, out: out, slow: true}))
}

// A backoff paces the tries during one outage. The zero value is none.
type backoff struct {
	since time.Time
	last  time.Duration
}

// pause follows a failure, with the link down from that time at the latest, and
// reports whether to try again.
func (b *backoff) pause(ctx context.Context, down time.Time, patience time.Duration) bool {
	if b.since.IsZero() {
		b.since = down
	}
	if time.Since(b.since) >= patience {
		return false
	}
	b.last = min(max(2*b.last, shortestPause), longestPause)
	select {
	case <-time.After(b.last/2 + rand.N(b.last/2)):
		return true
	case <-ctx.Done():
		return false
	}
}
