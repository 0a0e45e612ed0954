package claude

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

var update = flag.Bool("update", false, "rewrite the events in testdata")

func TestMessagesBecomeEvents(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || files == nil {
		t.Fatalf("no test data: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			archive, err := txtar.ParseFile(file)
			if err != nil {
				t.Fatal(err)
			}
			r := new(recorder)
			events, turn := translator{dir: "/w"}, &report{Sink: r}
			for line := range bytes.Lines(archive.Files[0].Data) {
				var m message
				if err := wire.Unmarshal(line, &m); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
				if e, ok := errors.AsType[*driver.Error](events.failure(&m)); ok {
					r.note("failure", []string{string(e.Code), e.Error(), e.Fix})
				}
				if err := events.translate(&m, turn); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
			}
			if *update {
				archive.Files[1].Data = []byte(r.String())
				if err := os.WriteFile(file, txtar.Format(archive), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			wantEqual(t, "events", r.String(), string(archive.Files[1].Data))
		})
	}
}
