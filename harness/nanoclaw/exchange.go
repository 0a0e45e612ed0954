package nanoclaw

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

// An exchange is one prompt and its replies, on a connection of its own.
type exchange struct {
	socket net.Conn
	sink   driver.Sink
	// heard is signalled at each reply, and last is the latest one.
	heard chan struct{}
	last  atomic.Pointer[string]
	// displaced is set once NanoClaw has given the socket to another client.
	displaced atomic.Bool
	done      chan struct{}
	err       error // set before done closes
}

func listen(socket net.Conn, host driver.Host, sink driver.Sink) *exchange {
	x := &exchange{socket: socket, sink: sink, heard: make(chan struct{}, 1), done: make(chan struct{})}
	x.last.Store(new(""))
	go func() {
		defer close(x.done)
		defer socket.Close()
		x.err = x.read(host)
	}()
	return x
}

// read returns why no more will come.
func (x *exchange) read(host driver.Host) error {
	replies := 0
	for line, err := range wire.Lines(x.socket) {
		if err != nil {
			return err
		}
		host.Native(line)
		var reply struct {
			Text string `json:"text"`
		}
		if wire.Unmarshal(line, &reply) != nil || reply.Text == "" {
			continue
		}
		if reply.Text == displacedReply {
			x.displaced.Store(true)
			return &driver.Error{
				Err: errors.New("gave its socket to another client, which gets the rest of the answer"),
				Fix: "It serves one client at a time: let that one finish, then ask again.",
			}
		}
		replies++
		x.sink.Emit(event.MessageCompleted{ID: fmt.Sprint(replies), Text: reply.Text})
		x.last.Store(&reply.Text)
		select {
		case x.heard <- struct{}{}:
		default:
		}
	}
	// This is no crash to the core, which would send the prompt again: NanoClaw has stored it.
	return &driver.Error{Err: errors.New("closed its socket during the turn"), Fix: "Check that its service is running, then ask for the answer again."}
}

func (x *exchange) send(ctx context.Context, text string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	line, err := encode(text)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = x.socket.SetWriteDeadline(time.Now()) })()
	if _, err = x.socket.Write(line); err != nil {
		x.close() // NanoClaw drops a line that has no end
	}
	return err
}

// await returns the last reply once none has followed it for the quiet time.
func (x *exchange) await(ctx context.Context, quiet time.Duration) (last string, err error) {
	var silence <-chan time.Time
	for {
		select {
		case <-x.heard:
			silence = time.After(quiet)
		case <-silence:
			return *x.last.Load(), nil
		case <-x.done:
			return *x.last.Load(), x.err
		case <-ctx.Done():
			text := "NanoClaw cannot be stopped, and carries on with the prompt."
			if silence == nil {
				text += " If it never replies, wire an agent to its channel cli/local."
			}
			x.sink.Emit(event.Notice{Topic: "harness", Text: text})
			return *x.last.Load(), ctx.Err()
		}
	}
}

func (x *exchange) close() {
	if x != nil {
		_ = x.socket.Close() // it may be closed already
		<-x.done
	}
}
