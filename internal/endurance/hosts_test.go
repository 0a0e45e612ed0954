//go:build linux

package endurance

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/event"
	"github.com/reins/reins/internal/api/rest"
	"github.com/reins/reins/internal/testbed"
)

// session is the one that a fault is in.
const session = "chat"

// A host is a way to use Reins. Its answer and cancel are safe for concurrent use.
type host interface {
	// begin submits a turn and has it read, in the background.
	begin(*turn)
	answer(request string, decision event.Decision) error
	cancel() error
	// log returns the stored events of a session, a line each.
	log(session string) ([]string, error)
	// stop leaves no Reins running.
	stop() error
}

// A terminal has a process for each thing that it does.
type terminal struct {
	*testbed.Bed
	t      *testing.T
	binary string
}

// reins returns a command that says where it hangs, if it outlasts the test.
func (h terminal) reins(args ...string) *exec.Cmd {
	cmd := h.Command(h.binary, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	return cmd
}

func (h terminal) output(args ...string) (string, error) {
	out, err := h.reins(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("reins %s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

func (h terminal) begin(t *turn) {
	cmd := h.reins("run", "--session", session, "--format", "json", "--on-request", "wait", t.prompt)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	must(h.t, err)
	must(h.t, cmd.Start())
	t.kill, t.hangUp = func() { _ = cmd.Process.Kill() }, func() { _ = stdout.Close() }
	go func() {
		defer t.reach(over)
		_ = readLines(stdout, func(line string) error { t.show(line); return nil }) // it fails after a hang-up
		if err := cmd.Wait(); err != nil {
			t.complaint = fmt.Errorf("reins run: %w: %.50000s", err, &stderr)
		}
	}()
}

func (h terminal) answer(request string, decision event.Decision) error {
	_, err := h.output("answer", session, request, string(decision))
	return err
}

func (h terminal) cancel() error {
	_, err := h.output("cancel", session)
	return err
}

func (h terminal) log(session string) ([]string, error) {
	out, err := h.output("events", session)
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
}

func (terminal) stop() error { return nil }

// A service is one server for all that it does, until that is killed.
type service struct {
	*server
	terminal terminal
	killed   bool
}

const sessionPath = "/v1/sessions/" + session

func newService(at terminal) *service {
	h := &service{terminal: at, killed: true}
	h.revive()
	err := h.call("POST /v1/sessions", object{"name": session, "dir": at.Dir}, nil)
	if p, _ := errors.AsType[problem](err); p.Code != "name_taken" {
		must(at.t, err)
	}
	return h
}

func (h *service) revive() {
	if h.killed {
		h.server, h.killed = startServer(h.terminal.t, h.terminal.reins(serveArgs...)), false
	}
}

func (h *service) begin(t *turn) {
	h.revive()
	s := h.server
	t.kill = func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		h.killed = true
	}
	go func() {
		defer t.reach(over)
		var run rest.Run
		if t.complaint = s.call("POST "+sessionPath+"/runs", object{"prompt": t.prompt, "timeout": t.timeout}, &run); t.complaint == nil {
			t.accepted = run.ID
			t.complaint = s.stream(h.terminal.t.Context(), sessionPath+"/runs/"+run.ID+"/events", t.allowance, t.show)
		}
	}()
}

func (h *service) answer(request string, decision event.Decision) error {
	return h.call("POST "+sessionPath+"/requests/"+request, object{"decision": decision}, nil)
}

// cancel does nothing before the run has started.
func (h *service) cancel() error {
	var last event.Event
	log, err := h.log(session)
	if err != nil || len(log) == 0 {
		return err
	}
	if err := last.UnmarshalJSON([]byte(log[len(log)-1])); err != nil || last.Run == "" {
		return err
	}
	return h.call("POST "+sessionPath+"/runs/"+last.Run+"/cancel", nil, nil)
}

func (h *service) log(session string) (lines []string, err error) {
	h.revive()
	err = h.stream(h.terminal.t.Context(), "/v1/sessions/"+session+"/events?follow=false", unlimited, func(data string) {
		lines = append(lines, data)
	})
	return lines, err
}
