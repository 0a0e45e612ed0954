package wire

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
)

// A peer is the harness's end of an RPC.
type peer struct {
	t       *testing.T
	rpc     *RPC
	in      *bufio.Scanner
	out     *io.PipeWriter
	handled []Message
}

func withPeer(t *testing.T, test func(*testing.T, *peer)) {
	synctest.Test(t, func(t *testing.T) {
		stdin, toStdin := io.Pipe()
		fromStdout, stdout := io.Pipe()
		p := &peer{t: t, in: bufio.NewScanner(stdin), out: stdout}
		p.rpc = NewRPC(&process{Reader: fromStdout, WriteCloser: toStdin, err: &driver.ExitError{Status: 9}},
			func(m Message) { p.handled = append(p.handled, m) })
		go p.rpc.Serve(nil, p.rpc.Dispatch)
		defer stdout.Close()
		test(t, p)
	})
}

func (p *peer) expect(want string) {
	p.t.Helper()
	if p.in.Scan(); p.in.Text() != want {
		p.t.Errorf("peer read %s, want %s", p.in.Text(), want)
	}
}

func (p *peer) say(lines ...string) {
	_, _ = io.WriteString(p.out, strings.Join(lines, "\n")+"\n")
	synctest.Wait()
}

func (p *peer) call(ctx context.Context, method string, result any) <-chan error {
	done := make(chan error, 1)
	go func() { done <- p.rpc.Call(ctx, method, nil, result) }()
	return done
}

func TestResponsesFindTheirCalls(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		var a, b string
		first := p.call(t.Context(), "a", &a)
		p.expect(`{"jsonrpc":"2.0","id":1,"method":"a"}`)
		second := p.call(t.Context(), "b", &b)
		p.expect(`{"jsonrpc":"2.0","id":2,"method":"b"}`)
		p.say("banner", `{"id":7,"result":"stray"}`, `{"id":1,"method":"its/own"}`,
			`{"id":2,"result":"B"}`, `{"id":2,"result":"again"}`, `{"id":1,"result":"A"}`)
		if err := errors.Join(<-first, <-second); err != nil || a != "A" || b != "B" {
			t.Errorf("results = %q, %q, %v; want A and B", a, b, err)
		}
	})
}

func TestARefusalIsAnRPCError(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		done := p.call(t.Context(), "a", nil)
		p.in.Scan()
		p.say(`{"id":1,"error":{"code":-32000,"message":"log in","data":{"x":1}}}`)
		got, ok := errors.AsType[*RPCError](<-done)
		if !ok || got.Code != -32000 || got.Error() != "log in" || string(got.Data) != `{"x":1}` {
			t.Errorf("error = %#v, want the peer's", got)
		}
	})
}

func TestServingThePeer(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		p.say(`{"id":0,"method":"ask","params":{"n":1}}`)
		p.say(`{"id":"x","method":"odd","params":{"n":2}}`, `{"method":"note"}`)
		var got []string
		for _, m := range p.handled {
			got = append(got, string(m.ID)+" "+m.Method+" "+string(m.Params))
		}
		if want := []string{`0 ask {"n":1}`, `"x" odd {"n":2}`, " note "}; !slices.Equal(got, want) {
			t.Fatalf("handled %q, want %q", got, want)
		}
		sent := make(chan error)
		go func() {
			sent <- errors.Join(p.rpc.Reply(p.handled[0].ID, nil),
				p.rpc.Refuse(p.handled[1].ID, MethodNotFound, "no"), p.rpc.Notify("cancel", []int{1}))
		}()
		p.expect(`{"jsonrpc":"2.0","id":0,"result":null}`)
		p.expect(`{"jsonrpc":"2.0","id":"x","error":{"code":-32601,"message":"no"}}`)
		p.expect(`{"jsonrpc":"2.0","method":"cancel","params":[1]}`)
		if err := <-sent; err != nil {
			t.Error(err)
		}
	})
}

func TestGoDeliversBetweenTheLinesAroundIt(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		before := -1
		go func() { _ = p.rpc.Go("a", nil, func(Message) { before = len(p.handled) }) }()
		p.in.Scan()
		p.say(`{"method":"early"}`, `{"id":1,"result":null}`, `{"method":"late"}`)
		if before != 1 || len(p.handled) != 2 {
			t.Errorf("delivered after %d of %d messages, want 1 of 2", before, len(p.handled))
		}
	})
}

func TestACancelledCallLeavesTheClientUsable(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		ctx, cancel := context.WithCancel(t.Context())
		waiting := p.call(ctx, "slow", nil)
		p.in.Scan()
		cancel()
		for _, err := range []error{<-waiting, <-p.call(ctx, "never sent", nil)} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("Call() = %v, want it cancelled", err)
			}
		}
		var got string
		next := p.call(t.Context(), "next", &got)
		p.expect(`{"jsonrpc":"2.0","id":2,"method":"next"}`)
		p.say(`{"id":1,"result":"late"}`, `{"id":2,"result":"right"}`)
		if err := <-next; err != nil || got != "right" {
			t.Errorf("Call() = %q, %v; want its own result", got, err)
		}
	})
}

func TestAnExitFailsOnlyUnansweredCalls(t *testing.T) {
	withPeer(t, func(t *testing.T, p *peer) {
		answered := p.call(t.Context(), "a", nil)
		p.in.Scan()
		unanswered := p.call(t.Context(), "b", nil)
		p.in.Scan()
		_, _ = io.WriteString(p.out, `{"id":1,"result":{}}`)
		p.out.Close()
		if err := <-answered; err != nil {
			t.Errorf("answered Call() = %v, want nil", err)
		}
		wantFailure(t, <-unanswered, event.CodeCrashed, "exit status 9")
	})
}
