package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/wire"
)

var rewrite = flag.Bool("update", false, "rewrite the events in testdata")

// TestEvents plays the lines of each archive to a conn. A line with a
// "sessionUpdate" is short for a notification about session "s", and one with a
// "result" or an "error" ends the turn and begins the next.
func TestEvents(t *testing.T) {
	profiles := map[string]driver.Driver{"acp": New(), "gemini": Gemini()}
	paths, _ := filepath.Glob("testdata/*/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no archives in testdata")
	}
	for _, path := range paths {
		dialect := filepath.Base(filepath.Dir(path))
		t.Run(dialect+"/"+strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, profiles[dialect], archive.Files[0].Data)
			if *rewrite {
				archive.Files = append(archive.Files[:1], txtar.File{Name: "events", Data: got})
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(archive.Files[1].Data), string(got)); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
		})
	}
}

func idleConn(d driver.Driver) *conn {
	c := d.(*profile).newConn(driver.Config{Dir: "/work", Host: nobody{}})
	c.sessionID, c.rpc = "s", wire.NewRPC(nil, c.handle)
	return c
}

func play(t *testing.T, d driver.Driver, lines []byte) []byte {
	c := idleConn(d)
	sink := &transcript{Buffer: new(bytes.Buffer), turn: 1, messages: map[string]string{}}
	current := c.begin(t.Context(), sink)
	for line := range strings.Lines(string(lines)) {
		var m wire.Message
		switch {
		case strings.HasPrefix(line, `{"sessionUpdate"`):
			line = `{"method":"session/update","params":{"sessionId":"s","update":` + line + `}}`
		case wire.Unmarshal([]byte(line), &m) == nil && m.Method == "":
			sink.end(c.finish(t.Context(), current, m))
			sink = &transcript{Buffer: sink.Buffer, turn: sink.turn + 1, messages: sink.messages}
			current = c.begin(t.Context(), sink)
			continue
		}
		if err := c.read([]byte(line)); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
	}
	return sink.Bytes()
}

// A transcript is a Sink that writes a line for each call.
type transcript struct {
	driver.Sink
	*bytes.Buffer
	turn int
	// messages numbers the ids, which may be random.
	messages map[string]string
}

func (s *transcript) print(what string, value any) {
	text, _ := wire.Marshal(value)
	fmt.Fprintf(s, "%d %s %s\n", s.turn, what, text)
}

func (s *transcript) Emit(d event.Data) {
	if delta, ok := d.(event.MessageDelta); ok && delta.ID != "" {
		if s.messages[delta.ID] == "" {
			s.messages[delta.ID] = fmt.Sprint("#", len(s.messages)+1)
		}
		d = event.MessageDelta{ID: s.messages[delta.ID], Text: delta.Text}
	}
	s.print(d.Type(), d)
}

func (s *transcript) end(err error) {
	outcome := []any{}
	if cause, ok := errors.AsType[*driver.Error](err); ok {
		outcome = append(outcome, cause.Code)
	}
	if err != nil {
		outcome = append(outcome, err.Error())
	}
	if errors.Is(err, driver.ErrNotKept) {
		outcome = append(outcome, "not kept")
	}
	s.print("end", outcome)
}

func (s *transcript) Total(u event.Usage)          { s.print("total", u) }
func (s *transcript) Model(id string)              { s.print("model", id) }
func (s *transcript) Structured(v json.RawMessage) { s.print("structured", v) }

func (s *transcript) Artifact(call string, f driver.File) {
	s.print("artifact", []string{call, f.Name, f.MediaType, string(f.Data)})
}

func (s *transcript) Retrying(cause *driver.Error, wait time.Duration) {
	s.print("retrying", []any{cause.Code, cause.Error(), wait.String()})
}

func (s *transcript) Authorize(context.Context, driver.Action) driver.Verdict {
	return driver.Verdict{}
}

type discard struct{ driver.Sink }

func (discard) Emit(event.Data) {}

func BenchmarkChunk(b *testing.B) {
	c := idleConn(New())
	c.begin(b.Context(), discard{})
	line := []byte(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":` +
		`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"12345 xxxxxxxxxxxxxxxxxxxxxxxxx\n"}}}}`)
	b.ReportAllocs()
	for b.Loop() {
		if err := c.read(line); err != nil {
			b.Fatal(err)
		}
	}
}
