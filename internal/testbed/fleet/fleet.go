//go:build postgres && unix

// Package fleet runs a cluster for a test: real servers, each with a home of its
// own, on one database. The package's TestMain must call [testbed.Main].
package fleet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
	"github.com/reins/reins/internal/testbed/expect"
	"github.com/reins/reins/internal/testbed/pgtest"
)

// Token is that of every node.
const Token = "the-token-of-a-fleet"

// patience is generous: it is there to name the request that hangs.
const patience = 2 * time.Minute

// A Fleet is a bed whose workspace all its nodes have. Its fields are for the nodes added from then on.
type Fleet struct {
	*testbed.Bed
	// Database is a fresh one, unless it is replaced.
	Database string
	// Config is each node's config.toml. It begins with loadagent as the default harness,
	// "load", and only dotted keys, so lines can be added.
	Config string
	// Lease is long, for a loaded machine. Shorten it for a node that is to die or freeze.
	Lease time.Duration
	// Client makes the requests.
	Client *http.Client

	t testing.TB
}

// New returns a fleet with no nodes.
func New(t testing.TB) *Fleet {
	t.Helper()
	return &Fleet{
		Bed: testbed.New(t), Database: pgtest.URL(t), Lease: time.Minute, t: t,
		Config: fmt.Sprintf("default_harness = 'load'\nharness.load = { driver = 'acp', command = [%q] }\n", testbed.Loadagent(t)[0]),
		Client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
}

// A Node is a `reins serve`, which is stopped after the test.
type Node struct {
	rest.Ready
	Name, Home string
	// Args follow those that make it a node.
	Args []string

	fleet *Fleet
	t     testing.TB
	env   []string
	cmd   *exec.Cmd
}

// Add starts a node.
func (f *Fleet) Add(name string, args ...string) *Node {
	f.t.Helper()
	return f.Prepare(name, args...).Start()
}

// Prepare makes a node's home, and starts nothing.
func (f *Fleet) Prepare(name string, args ...string) *Node {
	f.t.Helper()
	home, err := os.MkdirTemp(f.Mkdir("nodes"), "")
	must(f.t, err)
	f.WriteFile(filepath.Join(home, "config.toml"), fmt.Sprintf("limits.lease = %q\n%s", f.Lease, f.Config))
	n := &Node{Name: name, Home: home, Args: args, fleet: f, t: f.t}
	n.env = slices.Concat(f.Env, []string{"REINS_HOME=" + home, "REINS_DATABASE=" + f.Database, "REINS_TOKEN=" + Token})
	f.t.Cleanup(func() {
		n.Kill()
		if f.t.Failed() {
			log := n.Log()
			f.t.Logf("the end of the log of node %s:\n%s", name, log[max(0, len(log)-4000):])
		}
	})
	return n
}

// Reins returns a command with the node's home and database.
func (n *Node) Reins(args ...string) *exec.Cmd {
	cmd := n.fleet.Command(testbed.Binary(n.t), args...)
	cmd.Env = n.env
	return cmd
}

// Serve returns the command that [Node.Start] runs.
func (n *Node) Serve() *exec.Cmd {
	return n.Reins(append([]string{"serve", "--listen", "127.0.0.1:0", "--node", n.Name}, n.Args...)...)
}

// Start returns once the node has joined. After a stop it has the same home, and a new port.
func (n *Node) Start() *Node {
	n.t.Helper()
	log, err := os.OpenFile(n.logFile(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(n.t, err)
	defer log.Close()
	cmd := n.Serve()
	cmd.Stderr = log
	stdout, err := cmd.StdoutPipe()
	must(n.t, err)
	must(n.t, cmd.Start())
	n.cmd = cmd
	if err := json.NewDecoder(stdout).Decode(&n.Ready); err != nil {
		n.t.Fatalf("node %s did not start: %v", n.Name, err)
	}
	return n
}

func (n *Node) logFile() string { return filepath.Join(n.Home, "stderr.log") }

// Log returns what the node has written to stderr.
func (n *Node) Log() string {
	text, _ := os.ReadFile(n.logFile()) // it may never have started
	return string(text)
}

// Kill is kill -9, and waits for the process to end.
func (n *Node) Kill() { n.signal(syscall.SIGKILL); n.Wait() }

// Stop is [Node.Kill] with SIGTERM.
func (n *Node) Stop() { n.signal(syscall.SIGTERM); n.Wait() }

// Freeze stops the server's process, but not its harnesses, until [Node.Thaw].
func (n *Node) Freeze() { n.signal(syscall.SIGSTOP) }

// Thaw lets a frozen node go on.
func (n *Node) Thaw() { n.signal(syscall.SIGCONT) }

func (n *Node) signal(s syscall.Signal) {
	if n.cmd != nil {
		_ = n.cmd.Process.Signal(s) // it may have ended
	}
}

// Wait returns the exit code, once the process has ended.
func (n *Node) Wait() int {
	if n.cmd == nil {
		return -1
	}
	_ = n.cmd.Wait()
	return n.cmd.ProcessState.ExitCode()
}

// Send makes a request such as "POST /v1/sessions". The body is nil, a string, or a value to be JSON.
func (n *Node) Send(ctx context.Context, token, line string, body any) (*http.Response, error) {
	text, ok := body.(string)
	if !ok && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		text = string(encoded)
	}
	method, path, _ := strings.Cut(line, " ")
	r, err := http.NewRequestWithContext(ctx, method, n.URL+path, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	r.Header.Set("Authorization", "Bearer "+token)
	return n.fleet.Client.Do(r)
}

// Try returns the answer to a request, whatever its status.
func (n *Node) Try(line string, body any) (status int, answer []byte) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	response, err := n.Send(ctx, Token, line, body)
	must(n.t, err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	must(n.t, err)
	return response.StatusCode, answer
}

// Do returns the answer to a request that must succeed.
func (n *Node) Do(line string, body any) []byte {
	n.t.Helper()
	status, answer := n.Try(line, body)
	if status >= http.StatusMultipleChoices {
		n.t.Fatalf("%s on node %s: got status %d: %s", line, n.Name, status, answer)
	}
	return answer
}

// Call is [Node.Do] for an answer in JSON.
func Call[T any](n *Node, line string, body any) (value T) {
	n.t.Helper()
	must(n.t, json.Unmarshal(n.Do(line, body), &value))
	return value
}

// Events returns a session's log so far.
func (n *Node) Events(session string) (events []event.Event) {
	n.t.Helper()
	lines := bufio.NewScanner(bytes.NewReader(n.Do("GET /v1/sessions/"+session+"/events?follow=false", nil)))
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
			var e event.Event
			must(n.t, json.Unmarshal(data, &e))
			events = append(events, e)
		}
	}
	must(n.t, lines.Err())
	return events
}

// AwaitState waits until this node sees another, or itself, in a state.
func (n *Node) AwaitState(name, state string) {
	n.t.Helper()
	testbed.Await(n.t, "node "+name+" to be "+state, func() bool { return Call[rest.Node](n, "GET /v1/nodes/"+name, nil).State == state })
}

var must = expect.NoError
