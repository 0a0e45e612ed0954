package codex

import (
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

var update = flag.Bool("update", false, "rewrite the events in testdata")

// A journal writes down what a router reports.
type journal struct {
	driver.Host
	driver.Sink
	strings.Builder
}

func (j *journal) Notify(n event.Notice) { j.Emit(n) }
func (j *journal) Model(id string)       { fmt.Fprintln(j, "model", id) }

func (j *journal) Emit(d event.Data) {
	data, _ := wire.Marshal(d)
	fmt.Fprintf(j, "%s %s\n", d.Type(), data)
}

func (j *journal) Retrying(cause *driver.Error, _ time.Duration) {
	fmt.Fprintf(j, "retrying %s: %v\n", cause.Code, cause)
}

func TestEvents(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	if len(files) == 0 {
		t.Fatal("no testdata")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var j journal
			r, turn := newRouter(&j), newTurn(t.Context(), &j)
			r.bind("main", "")
			r.expect(turn)
			for line := range strings.Lines(string(archive.Files[0].Data)) {
				var m wire.Message
				if err := wire.Unmarshal([]byte(line), &m); err != nil {
					t.Fatal(err)
				}
				r.route(m)
				if len(turn.ended) == 0 {
					continue
				}
				if failure, ok := errors.AsType[*driver.Error](<-turn.ended); ok {
					fmt.Fprintf(&j, "failed %s: %v\n", failure.Code, failure)
				} else {
					fmt.Fprintln(&j, "ended")
				}
			}
			if *update {
				archive.Files[1].Data = []byte(j.String())
				if err := os.WriteFile(file, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff(string(archive.Files[1].Data), j.String()); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
		})
	}
}

func (j *journal) Artifact(call string, f driver.File) {
	j.Emit(event.ArtifactCreated{Call: call, File: event.Attachment{Name: f.Name, MediaType: f.MediaType, Size: int64(len(f.Data))}})
}
