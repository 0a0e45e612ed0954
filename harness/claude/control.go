package claude

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// object is a JSON object that we send.
type object = map[string]any

// control is the control protocol over a stream: requests in both directions,
// among the other messages.
type control struct {
	*wire.Stream

	mu      sync.Mutex
	lastID  int
	pending map[string]chan<- response    // our requests
	serving map[string]context.CancelFunc // its requests
}

type response struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Response  wire.Raw `json:"response,omitzero"`
	Error     string   `json:"error,omitzero"`
}

// A responder works out the response to a request, for as long as it likes.
// Its context ends if the request is withdrawn.
type responder func(context.Context) (any, error)

func newControl(p driver.Process) *control {
	return &control{
		Stream:  wire.NewStream(p),
		pending: map[string]chan<- response{},
		serving: map[string]context.CancelFunc{},
	}
}

// serve reads until the process ends. It gives requests to accept and all other
// messages to handle, in order.
func (c *control) serve(host driver.Host, accept func(request wire.Raw) responder, handle func(*message) error) {
	alive, cancel := context.WithCancel(context.Background())
	defer cancel()
	c.Serve(host, func(line []byte) error {
		var m message
		if err := wire.Unmarshal(line, &m); err != nil {
			return err
		}
		switch m.Type {
		case "control_request":
			c.respond(alive, m.RequestID, accept(m.Request))
		case "control_cancel_request":
			c.forget(m.RequestID)
		case "control_response":
			return c.deliver(m.Response)
		default:
			return handle(&m)
		}
		return nil
	})
}

func (c *control) respond(ctx context.Context, id string, work responder) {
	ctx, cancel := context.WithCancel(ctx)
	c.mu.Lock()
	c.serving[id] = cancel
	c.mu.Unlock()
	go func() {
		defer c.forget(id)
		r := response{Subtype: "success", RequestID: id}
		result, err := work(ctx)
		if err == nil {
			r.Response, err = wire.Marshal(result)
		}
		if err != nil {
			r.Subtype, r.Error = "error", err.Error()
		}
		if ctx.Err() == nil {
			_ = c.Send(object{"type": "control_response", "response": r}) // the reader reports a lost process
		}
	}()
}

func (c *control) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.serving[id]; cancel != nil {
		cancel()
		delete(c.serving, id)
	}
}

func (c *control) deliver(raw wire.Raw) error {
	var r response
	if err := wire.Unmarshal(raw, &r); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if waiter := c.pending[r.RequestID]; waiter != nil {
		waiter <- r
		delete(c.pending, r.RequestID)
	}
	return nil
}

// request sends a request, and returns where its response will arrive.
func (c *control) request(request object) (<-chan response, error) {
	reply := make(chan response, 1)
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.pending[id] = reply
	c.mu.Unlock()
	return reply, c.Send(object{"type": "control_request", "request_id": id, "request": request})
}

// call sends a request and decodes its response, unless result is nil.
func (c *control) call(ctx context.Context, request object, result any) error {
	reply, err := c.request(request)
	if err != nil {
		return err
	}
	select {
	case r := <-reply:
		if r.Subtype != "success" {
			err = errors.New(r.Error)
		} else if result != nil {
			err = wire.Unmarshal(r.Response, result)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", request["subtype"], err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.Done():
		return c.Err()
	}
}
