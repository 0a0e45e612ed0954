package mount

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/config"
	"github.com/reins/reins/internal/testbed"
)

const hello = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"f","version":"1"},"instructions":"Be kind."}`

func text(s string) any {
	return map[string]any{"content": []any{map[string]string{"type": "text", "text": s}}}
}

// unruly logs to stdout, lists in pages without end, and misbehaves on request.
var unruly = testbed.Fake("unruly", func(p *testbed.Peer) {
	if _, err := os.Stat("broken"); err == nil {
		fmt.Fprintln(os.Stderr, "bad key", os.Getenv("MY_VALUE"))
		p.Exit(3)
	}
	first := p.Read()
	if first.Kind() != "initialize" {
		p.Exit(9)
	}
	p.Sendf("Listening…\r\n\n{\"level\":30,\"msg\":\"up\"}\n[1]\ngot: %s", first)
	fmt.Fprint(p, "\uFEFF")
	p.Reply(first, hello)
	more := ""
	for {
		m := p.Expect("tools/list", "tools/call", "ping")
		switch {
		case m.Kind() == "ping":
			p.Reply(m, `{}`)
		case m.Kind() == "tools/list" && m.Text("params.cursor") == "":
			p.Reply(m, `{"tools":[{"name":"do"},null],"nextCursor":"2"}`)
		case m.Kind() == "tools/list":
			p.Reply(m, `{"tools":[{"name":"getThing"}`+more+`],"nextCursor":"2"}`)
		}
		switch m.Text("params.arguments.what") {
		case "start":
			fmt.Fprint(p, "working: ")
			p.Reply(m, text(fmt.Sprint(p.Start)))
		case "where":
			dir, _ := os.Getwd()
			p.Reply(m, text(fmt.Sprint(dir, p.Args, os.Getenv("MY_VALUE"), os.Getenv("REINS_TOKEN"))))
		case "big":
			p.Reply(m, text(strings.Repeat("x", 17<<20)))
		case "grow":
			more = `,{"name":"get_thing"}`
			p.Notify("notifications/tools/list_changed", `{}`)
			p.Reply(m, text(""))
		case "refuse":
			p.Fail(m, jsonrpc.CodeInvalidParams, "no such thing as "+os.Getenv("MY_VALUE"))
		case "babble":
			p.Reply(m, `{"content":[{"type":"hologram"}]}`)
		case "die":
			fmt.Fprintln(os.Stderr, "out of memory")
			p.Exit(7)
		case "deafen":
			p.Reply(m, text(""))
			p.Hang()
		}
	}
})

var (
	mute   = testbed.Fake("mute", func(p *testbed.Peer) { p.Sendf("Usage: tool [options]") })
	newest = testbed.Fake("newest", func(p *testbed.Peer) {
		if m := p.Read(); m.Kind() == "initialize" {
			p.Fail(m, mcp.CodeUnsupportedProtocolVersion, "unsupported protocol version")
		} else {
			p.Reply(m, `{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
			p.Reply(p.Expect("tools/list"), `{"tools":[{"name":"do"}]}`)
		}
	})
	toolless = testbed.Fake("toolless", func(p *testbed.Peer) {
		p.Reply(p.Expect("initialize"), `{"protocolVersion":"2024-11-05","capabilities":{"resources":{}}}`)
		p.Fail(p.Expect("tools/list"), jsonrpc.CodeMethodNotFound, "method not found")
	})
)

func startUnruly(t *testing.T) (*testbed.Bed, *Server) {
	bed := testbed.New(t)
	s := start(t, bed, "f", config.MCP{Command: unruly, Env: map[string]string{"MY_VALUE": "sk-own"}})
	mustList(t, s)
	return bed, s
}

func do(what string) string { return `{"what":"` + what + `"}` }

func TestUnrulyServer(t *testing.T) {
	_, s := startUnruly(t)
	l := s.Listing()
	if want := []string{"f_do", "f_get_thing"}; !slices.Equal(toolNames(l), want) || l.Instructions != "Be kind." {
		t.Errorf("listing = %+v, want %v and the instructions", l, want)
	}
	_, err := call(t.Context(), s, "do", do("refuse"))
	wantError(t, err, "no such thing as [hidden]")
	_, err = call(t.Context(), s, "do", do("babble"))
	wantError(t, err, "hologram")
	if got := len(mustCall(t, s, "do", do("big")).Text); got != 17<<20 {
		t.Errorf("got %d bytes of a large result", got)
	}
	s.Retry()
	if got := mustCall(t, s, "do", do("start")).Text; got != "1" || s.Listing() != l {
		t.Errorf("run %s answered, want the first with its listing", got)
	}
}

func TestLaunch(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("ONE=1 $x ${TWO}", "EMPTY=", "REINS_TOKEN=ours")
	script := bed.WriteFile("sub/run", "#!/bin/sh\nexec \"$@\"\n")
	if err := os.Chmod(script, 0o755); err != nil {
		t.Fatal(err)
	}
	s := start(t, bed, "f", config.MCP{
		Command: slices.Concat([]string{"./run"}, unruly, []string{"${ONE}", "${EMPTY:-b}${EMPTY}", "$ONE"}),
		Env:     map[string]string{"MY_VALUE": "${UNSET:-c}"}, Dir: "${UNSET:-sub}",
	})
	if got, want := mustCall(t, s, "do", do("where")).Text, bed.Path("sub")+"[1 $x ${TWO} b $ONE]c"; got != want {
		t.Errorf("launched as %q, want %q", got, want)
	}
}

func TestNewToolTakesNoOldName(t *testing.T) {
	bed, s := startUnruly(t)
	old := s.Listing()
	mustCall(t, s, "do", do("grow"))
	testbed.Await(t, "the server", func() bool { return s.Listing() != old })
	mustCall(t, s, "get_thing", do("start"))
	if got := bed.Received("tools/call")[1].Text("params.name"); got != "getThing" || len(s.Listing().Tools) != 3 {
		t.Errorf("f_get_thing reached %s among %v, want getThing among three", got, toolNames(s.Listing()))
	}
}

func TestDeadServerRestartsAtTheNextCall(t *testing.T) {
	bed, s := startUnruly(t)
	_, err := call(t.Context(), s, "do", do("die"))
	wantError(t, err, `"f"`, "status 7", "out of memory", "not repeated")
	runs := make(chan string)
	for range 4 {
		go func() {
			result, _ := call(t.Context(), s, "do", do("start"))
			runs <- result.Text
		}()
	}
	for range 4 {
		if run := <-runs; run != "2" {
			t.Errorf("run %q answered, want 2", run)
		}
	}
	if calls := bed.Received("tools/call"); len(calls) != 5 {
		t.Errorf("%d calls arrived, want 5", len(calls))
	}
}

func TestFailedRestartKeepsTheTools(t *testing.T) {
	bed, s := startUnruly(t)
	broken := bed.WriteFile("broken", "")
	_, err := call(t.Context(), s, "do", do("die"))
	wantError(t, err, "status 7")
	_, err = call(t.Context(), s, "do", do("start"))
	wantError(t, err, "status 3", "bad key [hidden]")
	failed := s.Listing()
	wantError(t, failed.Err, "status 3")
	if _, err = call(t.Context(), s, "do", do("start")); err == nil || s.Listing() != failed {
		t.Errorf("the same failure again gave error %v and listing %+v, want an error and the same listing", err, s.Listing())
	}
	if err := os.Remove(broken); err != nil {
		t.Fatal(err)
	}
	s.Retry()
	testbed.Await(t, "the server", func() bool { return s.Listing().Err == nil })
}

func TestCancel(t *testing.T) {
	bed, s := startUnruly(t)
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	callInBackground := func(ctx context.Context, nth int) {
		go func() {
			_, err := call(ctx, s, "do", do("nothing"))
			failed <- err
		}()
		testbed.Await(t, "the server", func() bool { return len(bed.Received("tools/call")) == nth })
	}
	callInBackground(ctx, 1)
	cancel()
	wantError(t, <-failed, "context canceled")
	testbed.Await(t, "the server", func() bool { return len(bed.Received("notifications/cancelled")) == 1 })

	callInBackground(t.Context(), 2)
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantError(t, <-failed, "closed")
	_, err := call(t.Context(), s, "do", do("start"))
	wantError(t, err, "closed")
}

func TestSafetyDeafServerIsKilled(t *testing.T) {
	bed, s := startUnruly(t)
	mustCall(t, s, "do", do("deafen"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := call(ctx, s, "do", do(strings.Repeat("x", 1<<20)))
	wantError(t, err, "deadline")
	if err := s.Close(ctx); err != nil || len(bed.Processes()) > 0 {
		t.Errorf("Close() = %v and left %v", err, bed.Processes())
	}
}

func TestCloseWhileStarting(t *testing.T) {
	s := start(t, testbed.New(t), "f", config.MCP{Command: mute})
	if l := s.Listing(); l != nil {
		t.Errorf("Listing() = %+v before Ready", l)
	}
	if err := s.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantError(t, listing(s).Err, "closed")
}

func TestOtherKindsOfServer(t *testing.T) {
	bed := testbed.New(t)
	for want, command := range map[string][]string{"f_do": newest, "f_resource_list f_resource_read": toolless} {
		if got := strings.Join(toolNames(mustList(t, start(t, bed, "f", config.MCP{Command: command}))), " "); got != want {
			t.Errorf("tools = %s, want %s", got, want)
		}
	}
}

func TestSafetyStartErrors(t *testing.T) {
	bed := testbed.New(t)
	bed.Setenv("MY_TOKEN=sk-base", "PLAIN=sk-named", "EMPTY=")
	for want, def := range map[string]config.MCP{
		"no-such-server was not found":    {Command: []string{"no-such-server"}},
		"no program is named":             {Command: []string{"${EMPTY}"}},
		"does not exist":                  {Command: mute, Dir: "absent"},
		"has no A and no B; set it":       {Command: mute, Env: map[string]string{"X": "${B}${A}", "Y": "${B}"}},
		"has no C":                        {URL: "http://127.0.0.1:1", Headers: map[string]string{"X": "${C}"}},
		"not an http or https URL":        {URL: "${PLAIN}"},
		"It wrote: ${MY_TOKEN} ${PLAIN}":  {Command: []string{"sh", "-c", "echo $MY_TOKEN ${PLAIN} >&2; exit 1"}},
		"to see why. It wrote: version 1": {Command: []string{"echo", "version 1"}},
	} {
		wantError(t, listing(start(t, bed, "f", def)).Err, want)
	}
	s := startWith(t, "f", config.MCP{Command: mute}, Options{Env: bed.Env, Start: 100 * time.Millisecond})
	wantError(t, listing(s).Err, "not ready within 100ms", "[limits]")
}
