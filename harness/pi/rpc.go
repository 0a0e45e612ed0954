package pi

import (
	"context"
	"maps"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// An rpc exchanges commands and responses with one Pi process.
type rpc struct {
	*wire.Stream
	process driver.Process
	lastID  atomic.Int64
	waiting sync.Map // a command's id to its chan *message
	outcome atomic.Pointer[outcome]
}

// serve passes all but responses to handle, in order, until Pi ends.
func (r *rpc) serve(host driver.Host, handle func(*rpc, *message)) {
	r.Serve(host, func(line []byte) error {
		m := new(message)
		if err := wire.Unmarshal(line, m); err != nil {
			return err
		}
		if o := outcomeIn(m); o != nil {
			r.outcome.Store(o)
		} else if m.Type != "response" {
			handle(r, m)
		} else if caller, ok := r.waiting.LoadAndDelete(m.ID); ok {
			caller.(chan *message) <- m
		}
		return nil
	})
}

// call sends a command and decodes its data into result, unless that is nil.
func (r *rpc) call(ctx context.Context, command string, params object, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id, response := strconv.FormatInt(r.lastID.Add(1), 10), make(chan *message, 1)
	r.waiting.Store(id, response)
	defer r.waiting.Delete(id)
	request := object{"id": id, "type": command}
	maps.Copy(request, params)
	if err := r.Send(request); err != nil {
		return err
	}

	var m *message
	select {
	case m = <-response:
	case <-ctx.Done():
		return ctx.Err()
	case <-r.Done():
		if len(response) == 0 {
			return r.Err()
		}
		m = <-response
	}
	if !m.Success {
		return classify(m.Error)
	}
	if result == nil || m.Data == nil {
		return nil
	}
	return wire.Unmarshal(m.Data, result)
}

// abort drops the queued messages and stops whatever Pi is doing, without waiting.
func (r *rpc) abort() {
	// If these fail, Pi is gone.
	_ = r.Send(object{"type": "clear_queue"})
	_ = r.Send(object{"type": "abort"})
}

// stop ends the process, by closing its input.
func (r *rpc) stop(ctx context.Context) error {
	_ = r.process.Close() // it may be gone already
	select {
	case <-r.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
