//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"

	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// A server is a command that serves the API.
type server struct {
	*command
	rest.Ready
}

func serving(c *command) *server {
	c.t.Helper()
	line, err := c.stdout.ReadBytes('\n')
	if err != nil {
		c.t.Fatalf("%v\n%s", err, c.wait())
	}
	s := &server{command: c}
	must(c.t, json.Unmarshal(line, &s.Ready))
	return s
}

// call sends a request, such as "GET /v1/sessions", which must get that status.
func (s *server) call(route string, body io.Reader, status int) testbed.Message {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, body)
	must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.Token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != status {
		s.t.Fatalf("%s: got %s, want %d (%v)\n%.1000s", route, response.Status, status, err, text)
	}
	return text
}

func asJSON(v any) io.Reader {
	text, _ := json.Marshal(v) // tests give nothing that fails
	return strings.NewReader(string(text))
}

// begin creates a session, and returns its path.
func (s *server) begin(session object) string {
	s.t.Helper()
	return "/v1/sessions/" + s.call("POST /v1/sessions", asJSON(session), http.StatusCreated).Text("id")
}

// run returns the stream of a run's events, to its end.
func (s *server) run(session string, run object) string {
	s.t.Helper()
	id := s.call("POST "+session+"/runs", asJSON(run), http.StatusAccepted).Text("id")
	return s.call(fmt.Sprintf("GET %s/runs/%s/events", session, id), nil, http.StatusOK).String()
}

func (s *server) stop() outcome {
	s.t.Helper()
	must(s.t, s.Process.Signal(syscall.SIGTERM))
	return s.exits(0)
}

type object = map[string]any
