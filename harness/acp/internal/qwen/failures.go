package qwen

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"strings"

	"github.com/reins/reins/driver"
	"github.com/reins/reins/internal/wire"
)

// A Failure is a request to the model that failed.
type Failure struct {
	// Status is zero if there was no response.
	Status  int    `json:"status_code"`
	Message string `json:"error_message"`
}

// A Tail follows a session's transcript, which alone shows that Qwen Code is
// repeating a request. One that cannot be read shows nothing.
type Tail struct {
	harness driver.Harness
	session string
	path    string
	offset  int64
}

// Follow starts at the transcript's present end.
func Follow(h driver.Harness, session string) *Tail {
	t := &Tail{harness: h, session: session}
	if info, err := os.Stat(t.find()); err == nil {
		t.offset = info.Size()
	}
	return t
}

// find returns nothing until the first prompt has made the file.
func (t *Tail) find() string {
	if t.path == "" {
		if paths := transcripts(t.harness, t.session); len(paths) > 0 {
			t.path = paths[0]
		}
	}
	return t.path
}

// Failure returns the latest since the last call, unless a response has followed it.
func (t *Tail) Failure() (latest *Failure) {
	f, err := os.Open(t.find())
	if err != nil {
		return nil
	}
	defer f.Close()
	if _, err := f.Seek(t.offset, io.SeekStart); err != nil {
		return nil
	}
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil { // half a line is read again
			return latest
		}
		t.offset += int64(len(line))
		var record struct {
			Payload struct {
				Event struct {
					Name string `json:"event.name"`
					Type string `json:"error_type"`
					Failure
				} `json:"uiEvent"`
			} `json:"systemPayload"`
		}
		if !bytes.Contains(line, []byte(`"qwen-code.api_`)) || wire.Unmarshal(line, &record) != nil {
			continue
		}
		switch e := record.Payload.Event; {
		case e.Name == "qwen-code.api_response":
			latest = nil
		case e.Name == "qwen-code.api_error" && !strings.Contains(e.Type, "Abort"):
			latest = &e.Failure
		}
	}
}
