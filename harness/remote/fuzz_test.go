//go:build unix

package remote

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/mandate"
	"github.com/reins/reins/internal/testbed/rig"
)

// A replay is a far side that answers each request with what it returns.
type replay func() io.Reader

func (r replay) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(r())}, nil
}

func (r replay) server() *server {
	return &server{Remote: driver.Remote{URL: "http://localhost", Patience: time.Minute}, client: &http.Client{Transport: r}}
}

func FuzzFramesDoNotDependOnReads(f *testing.F) {
	f.Add(": heartbeat\n\nid: 1\nevent: notice\ndata: {\"a\":\"b: c\"}\n\ndata: cut")
	f.Add("data: 1\r\n\rdata: 2\r\n\r\n")
	f.Add("data: 1\r\n\r\nevent: problem\r\ndata: {\"code\":\"not_found\"}\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		frames := func(r io.Reader) (all []byte) {
			for data := range replay(func() io.Reader { return r }).server().stream(t.Context(), http.MethodGet, "") {
				if len(data) > 0 {
					all = append(append(all, data...), '\n')
				}
			}
			return all
		}
		whole := frames(strings.NewReader(text))
		if trickled := frames(iotest.OneByteReader(strings.NewReader(text))); !bytes.Equal(trickled, whole) {
			t.Errorf("got %q a byte at a time, and %q at once", trickled, whole)
		}
		for end := range min(len(text), 200) {
			if cut := frames(strings.NewReader(text[:end])); !bytes.HasPrefix(whole, cut) {
				t.Fatalf("got %q from a stream cut at %d, and %q from all of it", cut, end, whole)
			}
		}
	})
}

func FuzzMapper(f *testing.F) {
	const sample = `{"seq":1,"type":"message.user","data":{"id":"u","text":"go"}}
{"seq":2,"type":"message.delta","source":{"model":"m"},"data":{"id":"m","text":"Hel"}}
{"seq":3,"type":"message.completed","data":{"id":"m","text":"Hello"}}
{"seq":4,"type":"tool.started","data":{"id":"c","kind":"shell","name":"bash","input":{"command":"ls"}}}
{"seq":5,"type":"request.opened","data":{"id":"r","kind":"approval","tool":{"id":"c","kind":"shell","command":"ls"}}}
{"seq":6,"type":"request.resolved","data":{"id":"r","kind":"approval","decision":"deny"}}
{"seq":7,"type":"tool.failed","data":{"id":"c","output":"no","exit_code":1}}
{"seq":8,"type":"request.opened","data":{"id":"q","kind":"question","fields":[{"name":"a","options":[{"label":"b"}]}]}}
{"seq":9,"type":"usage.updated","data":{"input_tokens":5,"output_tokens":1,"cost_usd":0.5}}
{"seq":10,"type":"quota.updated","data":{"windows":[{"name":"week","used":0.5,"resets":"2100-01-01T00:00:00Z"}]}}
{"seq":11,"type":"artifact.created","data":{"call":"c","file":{"name":"f.png","media_type":"image/png","blob":"b"}}}
{"seq":12,"type":"notice","data":{"topic":"harness","text":"Note"}}
`
	samples := []string{
		sample + `{"seq":13,"type":"run.completed","data":{"text":"Hello","output":{"a":1}}}`,
		sample + `{"seq":13,"type":"run.failed","data":{"code":"rate_limited","message":"Wait.","resets":"2100-01-01T00:00:00Z"}}`,
		`{"type":"usage.updated","data":{"input_tokens":-1,"output_tokens":9223372036854775807,"cost_usd":1.7e308}}
{"type":"quota.updated","data":{"windows":[{"name":"week","used":-1,"resets":"9999-12-31T23:59:59-23:00"}]}}
{"type":"run.completed","data":{}}`,
	}
	rig.FuzzMapper(f, samples, func(ctx context.Context, cfg driver.Config, sink driver.Sink, text string) error {
		far := replay(func() io.Reader { return strings.NewReader("{}") })
		t := newTurn(&conn{cfg: cfg, server: far.server(), life: ctx}, sink.(mandate.Sink), "")
		defer t.close()
		for line := range strings.Lines(text) {
			if e := (event.Event{}); t.last == nil && e.UnmarshalJSON([]byte(line)) == nil {
				if err := t.take(e); err != nil {
					return err
				}
			}
		}
		return t.outcome(ctx)
	})
}
