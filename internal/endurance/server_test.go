//go:build linux

package endurance

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/internal/api/rest"
)

type object = map[string]any

// A server is a `reins serve`. Its requests return errors, as many are meant to fail.
type server struct {
	rest.Ready
	cmd    *exec.Cmd
	stdout *json.Decoder
	// stderr may be read once the process has ended.
	stderr bytes.Buffer
	client *http.Client
}

var serveArgs = []string{"serve", "--listen", "127.0.0.1:0", "--log-level", "warn"}

func startServer(t *testing.T, cmd *exec.Cmd) *server {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	s := &server{cmd: cmd, stdout: json.NewDecoder(stdout), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	cmd.Stderr, cmd.Cancel = &s.stderr, func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	must(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the server's log:\n%.50000s", &s.stderr)
		}
	})
	must(t, s.stdout.Decode(&s.Ready))
	return s
}

// stop returns an error unless the server ends well.
func (s *server) stop() error {
	return errors.Join(s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait())
}

// A problem is an error that the server has sent.
type problem struct{ rest.Problem }

func (p problem) Error() string { return fmt.Sprintf("%s: %s", p.Code, p.Detail) }

func readProblem(r io.Reader) error {
	var p problem
	if err := json.NewDecoder(r).Decode(&p.Problem); err != nil {
		return err
	}
	return p
}

// send makes a request such as "POST /v1/sessions", and returns the answer's body.
func (s *server) send(ctx context.Context, line string, body object, lastEventID string) (io.ReadCloser, error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) // it holds plain values
	}
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+s.Token)
	if lastEventID != "" {
		r.Header.Set("Last-Event-ID", lastEventID)
	}
	response, err := s.client.Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		return nil, fmt.Errorf("%s: %w", line, readProblem(response.Body))
	}
	return response.Body, nil
}

// call decodes the answer to a request into result, unless that is nil.
func (s *server) call(line string, body object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	answer, err := s.send(ctx, line, body, "")
	if err != nil {
		return err
	}
	defer answer.Close()
	if result == nil {
		_, err = io.Copy(io.Discard, answer)
		return err
	}
	return json.NewDecoder(answer).Decode(result)
}

// stream shows the data of each whole frame. It hangs up after as many bytes as
// allowance returns, and resumes from the last id.
func (s *server) stream(ctx context.Context, path string, allowance func() int64, show func(data string)) error {
	for lastID := ""; ; {
		body, err := s.send(ctx, "GET "+path, nil, lastID)
		if err != nil {
			return err
		}
		limited := &io.LimitedReader{R: body, N: allowance()}
		err = readFrames(limited, func(id, data string) {
			lastID = id
			show(data)
		})
		if _ = body.Close(); err != nil || limited.N > 0 {
			return err
		}
	}
}

func unlimited() int64 { return 1 << 62 }

func readFrames(r io.Reader, show func(id, data string)) error {
	frame := map[string]string{}
	err := readLines(r, func(line string) error {
		if name, value, _ := strings.Cut(line, ": "); line != "" {
			frame[name] = value
			return nil
		}
		defer clear(frame)
		if frame["event"] == "problem" {
			return readProblem(strings.NewReader(frame["data"]))
		} else if frame["data"] != "" {
			show(frame["id"], frame["data"])
		}
		return nil
	})
	return err
}

// readLines leaves out a last line that is not whole.
func readLines(r io.Reader, use func(line string) error) error {
	for lines := bufio.NewReader(r); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(strings.TrimSuffix(line, "\n"))
		}
		if err != nil {
			return err
		}
	}
}
