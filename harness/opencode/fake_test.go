package opencode

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins"
	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/rig"
	"github.com/reins/reins/internal/wire"
)

// front stands for the program, and leaves the serving to a fake in the test. It
// reports there, and lives until that request is answered.
var front = testbed.Fake("opencode", func(p *testbed.Peer) {
	url := os.Getenv("FAKE_URL")
	response, err := http.Post(url+"/fake/life", "", strings.NewReader(os.Getenv("OPENCODE_REINS_GATE")))
	if err == nil {
		p.Sendf("a banner\nopencode server listening on %s", url)
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	p.Exit(1)
})

// A fake is a server whose turns a test scripts.
type fake struct {
	*rig.Rig
	t *testing.T
	// script runs a turn, by its body, and returns when that is over.
	script   func(session string, body table)
	starting func()
	noPlugin bool

	starts, sessions, ids atomic.Int64
	crash                 chan struct{}
	// calls gets the routes of aborts, replies and disposals.
	calls chan string

	mu      sync.Mutex
	gate    struct{ URL, Token string }
	stream  chan string
	store   []table
	waiting []table
}

func newFake(t *testing.T, limits reins.Limits) *fake {
	f := &fake{t: t, crash: make(chan struct{}), calls: make(chan string, 1000), starting: func() {}}
	f.script = func(session string, _ table) { f.answer(session, "done") }
	mux := http.NewServeMux()
	serve := func(route string, answer func(*http.Request) any) {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(encode(answer(r))) })
	}
	held := func(list *[]table) func(*http.Request) any {
		return func(r *http.Request) any {
			f.mu.Lock()
			defer f.mu.Unlock()
			var found []table
			for _, entry := range *list {
				if id := r.PathValue("id"); id == "" || section(entry, "info")["sessionID"] == id {
					found = append(found, entry)
				}
			}
			return wire.Raw(encode(found))
		}
	}
	about := func(id string) table { return table{"id": id, "directory": f.Bed.Dir} }
	mux.HandleFunc("POST /fake/life", f.live)
	mux.HandleFunc("GET /global/event", f.events)
	serve("GET /path", func(*http.Request) any {
		if !f.noPlugin {
			f.ask("/hello", table{"directory": f.Bed.Dir})
		}
		return table{"directory": f.Bed.Dir, "worktree": f.Bed.Dir}
	})
	serve("GET /config", func(*http.Request) any { return table{} })
	serve("GET /config/providers", func(*http.Request) any {
		return wire.Raw(`{"providers":[{"id":"reins","models":{"scripted":{}}},{"id":"opencode","models":{"gratis":{}}}],"default":{"opencode":"gratis"}}`)
	})
	serve("GET /command", func(*http.Request) any { return []table{{"name": "notes", "template": "!`cat notes`"}} })
	serve("POST /session", func(*http.Request) any { return about(fmt.Sprint("ses_", f.sessions.Add(1))) })
	serve("GET /session/{id}", func(r *http.Request) any { return about(r.PathValue("id")) })
	serve("GET /session/{id}/message", held(&f.store))
	serve("GET /permission", held(&f.waiting))
	serve("POST /session/{id}/message", func(r *http.Request) any {
		var body table
		text, _ := io.ReadAll(r.Body)
		_ = wire.Unmarshal(text, &body)
		stored := f.save(r.PathValue("id"), table{"role": "user"})
		if body["noReply"] != true {
			f.script(r.PathValue("id"), body)
		}
		return stored
	})
	serve("POST /", func(r *http.Request) any {
		if r.URL.Path == "/instance/dispose" {
			f.send(table{"directory": f.Bed.Dir, "payload": table{"type": "server.instance.disposed"}})
		}
		f.calls <- r.URL.Path
		return true
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	bed := testbed.New(t)
	bed.Setenv("FAKE_URL=" + server.URL)
	f.Rig = rig.Open(t, bed, reins.Options{
		Drivers: []driver.Driver{New()}, Limits: limits,
		// The rig gives the first an endpoint and a model, and the second neither.
		Harnesses: map[string]reins.Harness{"opencode": {Command: front}, "bare": {Driver: "opencode", Command: front}},
	})
	return f
}

func encode(v any) []byte {
	text, _ := wire.Marshal(v)
	return text
}

func (f *fake) live(w http.ResponseWriter, r *http.Request) {
	var access map[string]string
	text, _ := io.ReadAll(r.Body)
	_ = wire.Unmarshal(text, &access)
	f.mu.Lock()
	f.gate.URL, f.gate.Token = access["url"], access["token"]
	f.mu.Unlock()
	f.starts.Add(1)
	f.starting()
	_ = http.NewResponseController(w).Flush()
	select {
	case <-f.crash:
	case <-r.Context().Done():
	}
}

func (f *fake) events(w http.ResponseWriter, r *http.Request) {
	stream := make(chan string, 100)
	stream <- `{"payload":{"type":"server.connected"}}`
	f.mu.Lock()
	f.stream = stream
	f.mu.Unlock()
	for {
		select {
		case data, open := <-stream:
			if !open {
				return
			}
			fmt.Fprintf(w, ": a comment\r\ndata: %s\r\n\r\n", data)
			_ = http.NewResponseController(w).Flush()
		case <-r.Context().Done():
			return
		}
	}
}

func (f *fake) send(frame table) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stream != nil {
		f.stream <- string(encode(frame))
	}
}

func (f *fake) emit(session, kind string, properties table) {
	f.send(table{"payload": table{"type": kind, "properties": merge(properties, table{"sessionID": session})}})
}

// drop ends the stream once what was sent has gone out, and then calls gap, before
// another can begin.
func (f *fake) drop(gap func()) {
	f.mu.Lock()
	stream := f.stream
	f.stream = nil
	f.mu.Unlock()
	gap()
	close(stream)
}

// save stores a message, and tells the stream of it but not of its parts.
func (f *fake) save(session string, about table, parts ...table) table {
	id := fmt.Sprint("msg_", f.ids.Add(1))
	about = merge(table{"id": id, "sessionID": session, "role": assistant, "time": table{"created": time.Now().UnixMilli()}}, about)
	for _, p := range parts {
		p["messageID"], p["sessionID"] = id, session
	}
	m := table{"info": about, "parts": parts}
	f.mu.Lock()
	f.store = append(f.store, m)
	f.mu.Unlock()
	f.emit(session, "message.updated", table{"info": about})
	return m
}

func (f *fake) answer(session, text string) {
	f.save(session, table{"time": table{"completed": 1}}, table{"id": fmt.Sprint("prt_", f.ids.Add(1)), "type": "text", "text": text})
}

// ask does as the plugin does, and reports whether the gate agreed.
func (f *fake) ask(path string, body table) bool {
	f.mu.Lock()
	gate := f.gate
	f.mu.Unlock()
	request, _ := http.NewRequestWithContext(f.t.Context(), http.MethodPost, gate.URL+path, strings.NewReader(string(encode(body))))
	request.Header.Set("Authorization", "Bearer "+gate.Token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func (f *fake) mayRun(session string) bool {
	return f.ask("/check", table{"sessionID": session, "callID": "c", "tool": "bash", "args": table{"command": "touch x"}})
}

func (f *fake) awaitCall(route string) {
	for {
		select {
		case got := <-f.calls:
			if got == route {
				return
			}
		case <-f.Ctx.Done():
			f.t.Errorf("%s was never called", route)
			return
		}
	}
}

func (f *fake) begin(mode reins.Permission) *reins.Session {
	return f.Begin(reins.Settings{Harness: "opencode", Permission: mode})
}
