//go:build unix

package api

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/reins/reins"
	"github.com/reins/reins/event"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/api/access"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/backstage"
	"github.com/reins/reins/internal/compare"
	"github.com/reins/reins/internal/probe"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	token         = "the-token"
	allowedOrigin = "http://localhost:5173"
)

// A rig is a server on loopback whose default harness is loadagent.
type rig struct {
	*testbed.Bed
	*Server
	t      testing.TB
	url    string
	client *http.Client
	// shut stops the server, and returns its log.
	shut func() string
}

func newRig(t testing.TB, adjust ...func(*Options)) *rig {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	bed := testbed.New(t)
	bed.WriteFile(filepath.Join(bed.ReinsHome, "config.toml"), fmt.Sprintf(`
default_harness = "load"
limits.grace = "2m" # so that only a kill ends a hung agent
harness.load = { driver = "acp", command = [%q] }
harness.other = { driver = "acp", command = [%[1]q] }
`, testbed.Loadagent(t)[0]))
	return serveBed(t, bed, adjust...)
}

// serveBed starts a server with a runtime of its own, as another process would.
func serveBed(t testing.TB, bed *testbed.Bed, adjust ...func(*Options)) *rig {
	var log bytes.Buffer
	opts := Options{
		Version: "v0", Logger: slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		App: fstest.MapFS{"index.html": {Data: []byte("<p>the app")}, "assets/a-1.js": {Data: []byte("script()")}},
	}
	var err error
	opts.Runtime, err = reins.Open(t.Context(), reins.Options{Drivers: harness.All(), Env: bed.Env, Logger: opts.Logger})
	must(t, err)
	opts.Arena = compare.NewArena(opts.Runtime, bed.ReinsHome, bed.Env)
	opts.Bench, err = probe.Open(harness.All(), harness.Evidence(), bed.Env)
	must(t, err)
	opts.Gate, err = access.New(access.Options{Store: backstage.Of(opts.Runtime).Store, Token: token, Origins: []string{allowedOrigin}})
	must(t, err)
	for _, f := range adjust {
		f(&opts)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	if _, test := t.(*testing.T); test {
		l = narrow{l}
	}
	r := &rig{Bed: bed, Server: New(opts), t: t, url: "http://" + l.Addr().String(), client: &http.Client{
		Transport:     &http.Transport{},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- r.Serve(ctx, l) }()
	r.shut = sync.OnceValue(func() string {
		cancel()
		must(t, <-served)
		must(t, opts.Runtime.Close())
		r.client.CloseIdleConnections()
		return log.String()
	})
	t.Cleanup(func() {
		if log := r.shut(); strings.Contains(log, `"level":"ERROR"`) {
			t.Errorf("the server logged an error:\n%s", log)
		}
	})
	return r
}

// narrow connections soon block a writer whose reader has stalled.
type narrow struct{ net.Listener }

func (l narrow) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		_ = conn.(*net.TCPConn).SetWriteBuffer(128 << 10)
	}
	return conn, err
}

// request takes "METHOD /path", and headers as names and values. It has no token.
func (r *rig) request(line, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	must(r.t, err)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	return req
}

func withToken(req *http.Request) *http.Request {
	req.Header.Set("Authorization", "Bearer "+token)
	return req
}

// A reply is a whole response.
type reply struct {
	t      testing.TB
	to     string
	status int
	header http.Header
	body   string
}

func (r *rig) send(req *http.Request) reply {
	r.t.Helper()
	resp, err := r.client.Do(req)
	must(r.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(r.t, err)
	return reply{r.t, req.Method + " " + req.URL.Path, resp.StatusCode, resp.Header, string(body)}
}

func (r *rig) call(line, body string, headers ...string) reply {
	r.t.Helper()
	return r.send(withToken(r.request(line, body, headers...)))
}

func (p reply) is(status int) reply {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("%s: got status %d, want %d: %.500s", p.to, p.status, status, p.body)
	}
	return p
}

// fails requires a problem of that code, whose detail has the texts.
func (p reply) fails(code rest.Code, texts ...string) {
	p.t.Helper()
	p.is(code.Status())
	same(p.t, p.header.Get("Content-Type"), rest.ProblemType)
	problem := decodeAs[rest.Problem](p.t, p.body)
	same(p.t, problem.Code, code)
	holds(p.t, problem.Detail, texts...)
}

// ask makes a call that must succeed, with a body that fits the description.
func ask[T any](r *rig, line, body string, headers ...string) T {
	r.t.Helper()
	p := r.call(line, body, headers...)
	if p.status >= http.StatusMultipleChoices {
		p.is(http.StatusOK)
	}
	_, pattern := r.mux.Handler(r.request(line, ""))
	method, path, _ := strings.Cut(pattern, " ")
	response := description().Paths[path][strings.ToLower(method)].Responses[strconv.Itoa(p.status)]
	fits(r.t, p.body, strings.TrimPrefix(response.Content["application/json"].Schema.Ref, defs))
	return decodeAs[T](r.t, p.body)
}

// description is decoded once, as that is most of what a test would cost.
var description = sync.OnceValue(func() (d struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct {
				Schema struct {
					Ref string `json:"$ref"`
				}
			}
		}
	}
	Components struct{ Schemas map[string]*jsonschema.Schema }
}) {
	text, _ := New(Options{}).description()
	_ = json.Unmarshal(bytes.ReplaceAll(text, []byte(schemaPrefix), []byte(defs)), &d)
	return d
})

const defs = "#/$defs/"

// validator takes an object with one field, whose name is that of a schema.
var validator = sync.OnceValues(func() (*jsonschema.Resolved, error) {
	root := jsonschema.Schema{Defs: description().Components.Schemas, Properties: map[string]*jsonschema.Schema{}}
	for name := range root.Defs {
		root.Properties[name] = &jsonschema.Schema{Ref: defs + name}
	}
	root.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	return root.Resolve(nil)
})

// fits validates JSON against a schema of the description.
func fits(t testing.TB, text, schema string) {
	t.Helper()
	v, err := validator()
	must(t, err)
	if err := v.Validate(map[string]any{schema: decodeAs[any](t, text)}); err != nil {
		t.Errorf("%.300s does not fit %q: %v", text, schema, err)
	}
}

// session creates one, and returns its path.
func (r *rig) session(fields ...string) string {
	r.t.Helper()
	body := "{" + strings.Join(append(fields, fmt.Sprintf(`"dir":%q`, r.Dir)), ",") + "}"
	return "/v1/sessions/" + ask[rest.Session](r, "POST /v1/sessions", body).ID
}

// submit returns the path of a new run.
func (r *rig) submit(session, prompt string, fields ...string) string {
	r.t.Helper()
	body := "{" + strings.Join(append(fields, fmt.Sprintf(`"prompt":%q`, prompt)), ",") + "}"
	return session + "/runs/" + ask[rest.Run](r, "POST "+session+"/runs", body).ID
}

func (r *rig) await(run string) rest.Run {
	r.t.Helper()
	return ask[rest.Run](r, "GET "+run+"?wait=120", "")
}

type frame struct{ id, name, data string }

// open starts a stream. It is closed when a loop over its frames ends.
func (r *rig) open(line string, headers ...string) iter.Seq[frame] {
	r.t.Helper()
	resp, err := r.client.Do(withToken(r.request(line, "", headers...)))
	must(r.t, err)
	r.t.Cleanup(func() { resp.Body.Close() })
	same(r.t, resp.Header.Get("Content-Type"), "text/event-stream")
	return func(yield func(frame) bool) {
		defer resp.Body.Close()
		lines := bufio.NewScanner(resp.Body)
		lines.Buffer(nil, 1<<20)
		for f := (frame{}); lines.Scan(); {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); {
			case field == "id":
				f.id = value
			case field == "event":
				f.name = value
			case field == "data":
				f.data = value
			case f.data != "":
				if !yield(f) {
					return
				}
				f = frame{}
			}
		}
	}
}

// until reads a stream of events up to one of that type, and returns them.
func (r *rig) until(typ, line string, headers ...string) (events []event.Event) {
	r.t.Helper()
	for f := range r.open(line, headers...) {
		fits(r.t, f.data, "Event")
		if events = append(events, decodeAs[event.Event](r.t, f.data)); events[len(events)-1].Type() == typ {
			return events
		}
	}
	r.t.Fatalf("%s ended with no %s", line, typ)
	return nil
}

func decodeAs[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.300q", err, text)
	}
	return value
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

var (
	must  = expect.NoError
	holds = expect.Contains
)
