package wire

import (
	"context"
	"strconv"
	"sync"

	"github.com/reins/reins/driver"
)

// MethodNotFound is the JSON-RPC code for a request that we do not serve.
const MethodNotFound = -32601

// A Message is a JSON-RPC request, notification or response.
type Message struct {
	Version string    `json:"jsonrpc,omitzero"`
	ID      Raw       `json:"id,omitzero"`
	Method  string    `json:"method,omitzero"`
	Params  Raw       `json:"params,omitzero"`
	Result  Raw       `json:"result,omitzero"`
	Error   *RPCError `json:"error,omitzero"`
}

// An RPCError is the error in a response.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    Raw    `json:"data,omitzero"`
}

func (e *RPCError) Error() string { return e.Message }

// RPC is JSON-RPC over a [Stream]. Run Serve with Dispatch as its handler, or
// with a function that deals with frequent lines itself and passes on the rest.
type RPC struct {
	*Stream
	// Withdraw, if set, is given the id of a call whose context ends before its response.
	Withdraw func(id Raw)
	handle   func(Message)

	mu      sync.Mutex
	lastID  int64
	pending map[string]func(Message)
}

// NewRPC returns a client that gives the peer's requests and notifications to
// handle, in order, on the goroutine that reads. A request has an ID.
func NewRPC(p driver.Process, handle func(Message)) *RPC {
	return &RPC{Stream: NewStream(p), handle: handle, pending: map[string]func(Message){}}
}

// Dispatch routes one line from the peer.
func (c *RPC) Dispatch(line []byte) error {
	var m Message
	if err := Unmarshal(line, &m); err != nil {
		return err
	}
	if m.Method != "" {
		c.handle(m)
		return nil
	}
	c.mu.Lock()
	deliver := c.pending[string(m.ID)]
	delete(c.pending, string(m.ID))
	c.mu.Unlock()
	if deliver != nil {
		deliver(m)
	}
	return nil
}

// Go sends a request. Its response goes to deliver on the goroutine that reads,
// before any later line is handled, or never if the stream ends first.
func (c *RPC) Go(method string, params any, deliver func(Message)) error {
	_, err := c.request(method, params, deliver)
	return err
}

func (c *RPC) request(method string, params any, deliver func(Message)) (Raw, error) {
	c.mu.Lock()
	c.lastID++
	id := strconv.FormatInt(c.lastID, 10)
	c.pending[id] = deliver
	c.mu.Unlock()
	return Raw(id), c.send(Raw(id), method, params)
}

// Call sends a request and decodes its result, unless result is nil. The peer's
// refusal is an [*RPCError].
func (c *RPC) Call(ctx context.Context, method string, params, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	response := make(chan Message, 1)
	id, err := c.request(method, params, func(m Message) { response <- m })
	if err != nil {
		return err
	}
	select {
	case m := <-response:
		return m.Decode(result)
	case <-ctx.Done():
		if c.Withdraw != nil {
			c.Withdraw(id)
		}
		return ctx.Err()
	case <-c.Done():
		if len(response) > 0 {
			return (<-response).Decode(result)
		}
		return c.Err()
	}
}

// Decode returns a response's error, or decodes its result unless v is nil.
func (m Message) Decode(v any) error {
	if m.Error != nil {
		return m.Error
	}
	if v == nil || m.Result == nil {
		return nil
	}
	return Unmarshal(m.Result, v)
}

// Notify sends a notification. Nil params are left out.
func (c *RPC) Notify(method string, params any) error { return c.send(nil, method, params) }

// Reply answers the peer's request.
func (c *RPC) Reply(id Raw, result any) error {
	raw, err := Marshal(result)
	if err != nil {
		return err
	}
	return c.Send(Message{Version: "2.0", ID: id, Result: raw})
}

// Refuse answers the peer's request with an error.
func (c *RPC) Refuse(id Raw, code int, message string) error {
	return c.Send(Message{Version: "2.0", ID: id, Error: &RPCError{Code: code, Message: message}})
}

func (c *RPC) send(id Raw, method string, params any) error {
	return c.Send(struct {
		Version string `json:"jsonrpc"`
		ID      Raw    `json:"id,omitzero"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitzero"`
	}{"2.0", id, method, params})
}
